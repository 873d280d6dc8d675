package guard

import (
	"os"
	"path/filepath"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestWhatOneProgramPlantsIsNotTheStartOfTheNext(t *testing.T) {
	work, g := t.TempDir(), Guard{Dir: t.TempDir()}
	hook, paths := filepath.Join(work, "hook"), []Path{{Root: work, Name: "hook"}}
	must(t, os.WriteFile(hook, []byte("the user's"), 0o755))
	first, err := g.Hold(paths)
	must(t, err)
	must(t, os.WriteFile(hook, []byte("planted"), 0o755))
	second, err := g.Hold(paths)
	must(t, err)
	for _, hold := range []*Hold{first, second} {
		_, err := hold.Release()
		must(t, err)
		if content, _ := os.ReadFile(hook); string(content) != "the user's" {
			t.Errorf("the hook is %q", content)
		}
	}
	if info, err := os.Stat(hook); err != nil || info.Mode() != 0o755 {
		t.Errorf("the hook has lost its mode: %v, %v", info, err)
	}
}
