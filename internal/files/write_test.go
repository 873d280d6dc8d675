package files_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/flow/flow/internal/files"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantNames(t *testing.T, dir string, want ...string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	must(t, err)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	if !slices.Equal(names, want) {
		t.Errorf("the folder holds %q, want %q", names, want)
	}
}

func wantContent(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("%s holds %q (%v), want %q", path, got, err, want)
	}
}

func TestAReaderNeverSeesAPartOfAFile(t *testing.T) {
	const size = 64 << 10
	dir := t.TempDir()
	path := filepath.Join(dir, "file")
	must(t, files.Write(path, make([]byte, size), 0o600, files.Unsynced))
	var writers sync.WaitGroup
	for i, durability := range []files.Durability{files.Unsynced, files.SyncContent, files.SyncContentAndName} {
		writers.Go(func() {
			for range 20 {
				err := files.Write(path, bytes.Repeat([]byte{byte(i)}, size), 0o600, durability)
				if got, _ := os.ReadFile(path); err != nil || len(got) != size || bytes.Count(got, got[:1]) != size {
					t.Errorf("read %d bytes that are not one writer's (%v)", len(got), err)
				}
			}
		})
	}
	writers.Wait()
	wantNames(t, dir, "file")
}

func TestWriteReplacesALinkAndLeavesItsTarget(t *testing.T) {
	dir := t.TempDir()
	link, target := filepath.Join(dir, "link"), filepath.Join(dir, "target")
	must(t, os.WriteFile(target, []byte("old"), 0o600))
	must(t, os.Symlink(target, link))
	must(t, files.Write(link, []byte("new"), 0o500, files.SyncContent))
	wantContent(t, link, "new")
	wantContent(t, target, "old")
	if info, err := os.Lstat(link); err != nil || info.Mode() != 0o500 {
		t.Errorf("the new file is %v (%v), want the mode 0500", info, err)
	}
}

func TestAFailedWriteLeavesNothing(t *testing.T) {
	dir := t.TempDir()
	must(t, os.Mkdir(filepath.Join(dir, "taken"), 0o700))
	if files.Write(filepath.Join(dir, "taken"), nil, 0o600, files.SyncContent) == nil {
		t.Error("a file replaced a folder")
	}
	wantNames(t, dir, "taken")
}

func TestWhatACrashLeftIsClearedAway(t *testing.T) {
	dir := t.TempDir()
	abandoned, err := files.Create(dir, 0o600)
	must(t, err)
	must(t, abandoned.Close())
	partial, path := filepath.Join(dir, ".file"), filepath.Join(dir, "file")
	must(t, os.WriteFile(partial, []byte("a longer text"), 0o600))

	must(t, files.WriteVia(partial, path, []byte("new"), 0o600, files.Unsynced))
	files.RemovePartials(dir)
	wantContent(t, path, "new")
	wantNames(t, dir, "file")
}
