package journal

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/flow/flow/internal/engine/state"
)

func TestALongJournalIsReadUpToItsDamage(t *testing.T) {
	const records = 3000 // some batches of them
	var whole strings.Builder
	whole.WriteString(`{"seq":1,"type":"launch","format":1}` + "\n")
	for seq := 2; seq <= records; seq++ {
		fmt.Fprintf(&whole, `{"seq":%d,"type":"stage_start","stage":"a","description":"%1000s"}`+"\n", seq, "")
	}
	folder := Folder(t.TempDir())
	for ending, damaged := range map[string]bool{
		"": false, `{"seq":`: false, "{\x00}\n": false, "{}\n": true, "{\x00}\n{": true,
	} {
		if err := os.WriteFile(folder.Join(eventsFile), []byte(whole.String()+ending), 0o600); err != nil {
			t.Fatal(err)
		}
		var s state.State
		size, err := folder.fold(&s)
		if s.Seq != records || size != int64(whole.Len()) || (err != nil) != damaged ||
			damaged && !strings.Contains(err.Error(), "line 3001") {
			t.Errorf("ending in %q: read %d records, %d bytes: %v", ending, s.Seq, size, err)
		}
	}
}
