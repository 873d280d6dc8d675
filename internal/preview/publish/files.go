package publish

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/flow/flow/internal/filelock"
	"github.com/flow/flow/internal/files"
	"github.com/flow/flow/internal/plainjson"
)

// privateDir, in the root, holds what is flow's and not the protocol's: the cache's index, and unfinished files.
const privateDir = ".flow"

const partialPrefix = "partial-"

func readJSON[T any](path string) (v T, err error) {
	content, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(content, &v)
	}
	return v, err
}

// A workbench is a folder in which things are made whole, before a rename puts them in their place.
type workbench struct{ dir string }

func workDir(root string) string { return filepath.Join(root, privateDir, "work") }

// newWorkbench makes the root if need be, and clears away what killed publishers have left.
func newWorkbench(r Request) (workbench, error) {
	private := workDir(r.RootDir)
	if err := os.MkdirAll(private, 0o755); err != nil {
		return workbench{}, err
	}
	entries, _ := os.ReadDir(private)
	for _, entry := range entries {
		info, err := entry.Info()
		if err == nil && strings.HasPrefix(entry.Name(), partialPrefix) && time.Since(info.ModTime()) > 10*time.Minute {
			_ = os.RemoveAll(filepath.Join(private, entry.Name()))
		}
	}
	dir, err := os.MkdirTemp(private, partialPrefix)
	w := workbench{dir}
	// A root that somebody chose may hold files of theirs, which are not flow's to hide.
	if ignore := filepath.Join(r.RootDir, ".gitignore"); err == nil && r.hasDefaultRoot() && !exists(ignore) {
		err = w.replace(ignore, []byte("*\n"))
	}
	return w, err
}

func (w workbench) close() { _ = os.RemoveAll(w.dir) }

// replace gives a file new content in one step.
func (w workbench) replace(path string, content []byte) error {
	return files.WriteVia(filepath.Join(w.dir, "file"), path, content, 0o644, files.SyncContent)
}

func replaceJSON[T any](w workbench, path string, v T) error {
	content, err := plainjson.Document(v, "  ")
	if err != nil {
		return err
	}
	return w.replace(path, content)
}

// editList rewrites one of flow's private lists, which starts empty if it cannot be read. Several
// renders of a project may end at once, so the list's folder is locked for that moment.
func editList[T any](r Request, path string, edit func([]T) []T) error {
	w, err := newWorkbench(r)
	if err != nil {
		return err
	}
	defer w.close()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	lock, err := filelock.Wait(context.Background(), filepath.Dir(path))
	if err != nil {
		return err
	}
	defer lock.Release()
	list, _ := readJSON[[]T](path)
	return replaceJSON(w, path, edit(list))
}

// relink points a symbolic link somewhere else in one step.
func (w workbench) relink(path, target string) error {
	partial := filepath.Join(w.dir, "link")
	if err := os.Symlink(target, partial); err != nil {
		return err
	}
	return os.Rename(partial, path)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
