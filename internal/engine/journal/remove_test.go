package journal

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestRemoveUnlaunchedTakesOnlyWhatAKilledStartLeft(t *testing.T) {
	dir := t.TempDir()
	for name, c := range map[string]struct {
		file string
		age  time.Duration
		kept bool
	}{
		"killed":       {lockFile, time.Hour, false},
		"starting":     {lockFile, 0, true},
		"foreign":      {"notes.txt", time.Hour, true},
		"lost-journal": {"logs/000002-a.log", time.Hour, true},
	} {
		f := Folder(filepath.Join(dir, name))
		err := errors.Join(os.MkdirAll(f.Join(logsDir), 0o700), os.WriteFile(f.Join(c.file), nil, 0o600))
		if name != "foreign" {
			err = errors.Join(err, os.WriteFile(f.Join(lockFile), nil, 0o600))
		}
		err = errors.Join(err, os.Chtimes(string(f), time.Time{}, time.Now().Add(-c.age)), RemoveUnlaunched(dir))
		if kept := f.exists(c.file); err != nil || kept != c.kept {
			t.Errorf("%s: kept is %t, want %t: %v", name, kept, c.kept, err)
		}
	}
}
