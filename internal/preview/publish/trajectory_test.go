package publish

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/flow/flow/internal/plainjson"
	"github.com/flow/flow/internal/preview"
)

func TestAppendingWritesWhatEncodingTheWholeTrajectoryWould(t *testing.T) {
	live, w := &Live{Dir: t.TempDir()}, workbench{t.TempDir()}
	live.ProjectName = `"steps": []`
	for range 3 {
		if err := live.append(w, preview.Step{Note: "<a> ]\n", AgentCalls: []int{1, 2}}); err != nil {
			t.Fatal(err)
		}
	}
	path := filepath.Join(live.Dir, preview.TrajectoryFile)
	written, _ := os.ReadFile(path)
	read, err := readJSON[preview.Trajectory](path)
	if want, _ := plainjson.Document(read, "  "); err != nil || len(read.Steps) != 3 || string(written) != string(want) {
		t.Errorf("the file is:\n%s\nwant:\n%s%v", written, want, err)
	}
}

func TestADamagedTrajectoryIsLeftAsItIs(t *testing.T) {
	for _, damaged := range []string{
		``, `{"steps": [{}`, `{"steps": [{}]} {}`, `{"steps": [{"a": }]}`, "{\"steps\": [{\"a\": \"\x00\"}]}", `{"steps": 1}`,
	} {
		live := &Live{Dir: t.TempDir()}
		path := filepath.Join(live.Dir, preview.TrajectoryFile)
		if err := os.WriteFile(path, []byte(damaged), 0o644); err != nil {
			t.Fatal(err)
		}
		err := live.append(workbench{t.TempDir()}, preview.Step{})
		if after, _ := os.ReadFile(path); err == nil || string(after) != damaged {
			t.Errorf("%q has become %q, %v", damaged, after, err)
		}
	}
}
