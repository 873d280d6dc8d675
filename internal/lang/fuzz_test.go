package lang_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/flow/flow/internal/lang"
	"github.com/flow/flow/internal/lang/config"
	"github.com/flow/flow/internal/lang/eval"
)

// FuzzLoad holds that any text is either refused with a reason or a workflow that can start.
// It goes through Restore, so that no made-up path is read.
func FuzzLoad(f *testing.F) {
	for _, pattern := range []string{"../../workflows/*.hcl", "testdata/*/*.hcl"} {
		paths, _ := filepath.Glob(pattern)
		if len(paths) == 0 {
			f.Fatalf("no seed matches %s", pattern)
		}
		for _, path := range paths {
			text, err := os.ReadFile(path)
			if err != nil {
				f.Fatal(err)
			}
			f.Add(text)
		}
	}
	f.Add([]byte(`workflow "w" { result = stage.s.output }
subflow "s" {
  source = "child.hcl"
  input  = { task = templatefile("prompt.md", { n = 1 }) }
}`))

	f.Fuzz(func(t *testing.T, text []byte) {
		w, err := lang.LoadSnapshot(&eval.Snapshot{Path: "/fuzz/main.hcl", Files: map[string]config.File{
			"/fuzz/main.hcl":  {Data: text},
			"/fuzz/child.hcl": {Data: []byte("workflow \"child\" {}\ninput \"task\" {}\ncode \"c\" {}\n")},
			"/fuzz/prompt.md": {Data: []byte("Try ${n} times.")},
		}})
		switch {
		case err != nil && err.Error() == "":
			t.Error("refused without a reason")
		case err == nil && w.First() == nil:
			t.Error("accepted without a first stage")
		}
	})
}
