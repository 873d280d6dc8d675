package lang_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/hashicorp/hcl/v2"

	"github.com/flow/flow/internal/lang"
	"github.com/flow/flow/internal/lang/config"
)

// overlay lays an editor's unsaved texts, by absolute path, over the disk.
type overlay map[string]string

func (o overlay) Open(path string) (fs.File, error) {
	if text, unsaved := o[path]; unsaved {
		return fstest.MapFS{"file": {Data: []byte(text)}}.Open("file")
	}
	return config.Disk.Open(path)
}

func (o overlay) Stat(path string) (fs.FileInfo, error) {
	file, err := o.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return file.Stat()
}

// Folder shows the unsaved files alone.
func (o overlay) Folder(dir string) fs.FS {
	below := fstest.MapFS{}
	for path := range o {
		if name, inside := strings.CutPrefix(path, dir+"/"); inside {
			below[name] = &fstest.MapFile{}
		}
	}
	return below
}

func TestUnsavedFilesAreReadInPlaceOfTheDisk(t *testing.T) {
	dir := workDir(t, map[string]string{"w.hcl": "not saved yet", "a.md": "old", "b.md": "saved"})
	path, inner := filepath.Join(dir, "w.hcl"), filepath.Join(dir, "inner.hcl")
	unsaved := overlay{
		path: `workflow "w" {}
data "x" { default = [file("a.md"), file("b.md"), fileexists("inner.hcl"), fileset(".", "i*.hcl")] }
subflow "s" { source = "inner.hcl" }`,
		inner:                      "workflow \"inner\" {}\ncode \"c\" {}",
		filepath.Join(dir, "a.md"): "new",
	}
	w, err := lang.Read(unsaved, path)
	if err != nil {
		t.Fatal(err)
	}
	binding, err := w.Bind(nil)
	if got, want := string(binding.Data["x"]), `["new","saved",true,["inner.hcl"]]`; err != nil || got != want {
		t.Errorf("got %s, want %s (%v)", got, want, err)
	}

	unsaved[inner] = "workflow \"inner\" {}\ncode \"c\" { rnu = 1 }"
	if _, err := lang.Read(unsaved, path); err == nil || !strings.Contains(err.Error(), "rnu = 1") {
		t.Errorf("a mistake in an unsaved subflow gave %v", err)
	}
}

func TestAHalfWrittenFileGivesItsOtherStages(t *testing.T) {
	for half, want := range map[string]string{
		"agent \"half\" {\n  prompt =\n}":                "Invalid expression",
		"agent \"half\" {\n  prom\n}":                    "Argument or block definition required",
		"agent \"half\" {\n  prompt = stage.first.\n}":   "Invalid attribute name",
		"agent \"half\" {}":                              "Missing attribute",
		"code \"half\" { run = [stage.last.stdout] }":    "Stage may not have run",
		"workflow \"new\" { flow_version = \">= 999\" }": "Another version of flow is needed",
	} {
		text := "workflow \"w\" {}\ncode \"first\" {}\n" + half + "\ngate \"last\" { run = [\"make\"] }"
		w, err := lang.Read(overlay{"/w.hcl": text}, "/w.hcl")
		if !slices.ContainsFunc(config.DiagnosticsOf(err), func(d *hcl.Diagnostic) bool { return d.Summary == want }) {
			t.Errorf("%s: want %q, got %v", half, want, err)
		}
		if w == nil || w.Stage("first") == nil || w.Stage("last") == nil || w.Stage("last").Command == nil {
			t.Errorf("%s: the other stages are lost", half)
		}
		if w, _ := load(t, text); w != nil {
			t.Errorf("%s: Load gave a workflow that could be run", half)
		}
	}
}

// An editor reads a file after each key, so no point at which the typing may have stopped can make reading panic.
func TestAFileCanBeReadAsItIsTyped(t *testing.T) {
	for _, path := range files(t, "testdata/sound/*.hcl") {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for end := range text {
			if w, err := lang.Read(overlay{"/w.hcl": string(text[:end])}, "/w.hcl"); w == nil {
				t.Fatalf("%s up to byte %d gave nothing but %v", path, end, err)
			}
		}
	}
}
