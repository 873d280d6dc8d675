package agent

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestEveryChangeToAFolderChangesItsStamps(t *testing.T) {
	dir, elsewhere := t.TempDir(), filepath.Join(t.TempDir(), "target")
	file, seen := filepath.Join(dir, "sub", "file"), map[string]bool{}
	for i, change := range []func() error{
		func() error { return nil },
		func() error { return errors.Join(os.Mkdir(filepath.Dir(file), 0o700), os.WriteFile(file, nil, 0o600)) },
		func() error { return os.WriteFile(file, []byte("more"), 0o600) },
		func() error { return errors.Join(os.Remove(file), os.Symlink(elsewhere, file)) },
		func() error { return os.WriteFile(elsewhere, nil, 0o600) },
	} {
		var stamps strings.Builder
		if err := change(); err != nil {
			t.Fatal(err)
		}
		if !(&stamper{to: &stamps, left: mostStamps}).add(dir) || seen[stamps.String()] {
			t.Errorf("change %d was not seen in %q", i, &stamps)
		}
		seen[stamps.String()] = true
	}
	if (&stamper{to: &strings.Builder{}, left: 2}).add(dir) {
		t.Error("a folder with too many files was taken for seen")
	}
}
