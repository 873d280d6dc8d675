package journal

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/flow/flow/internal/files"
)

// trashPrefix hides a folder from readers while it is being removed.
const trashPrefix = ".removing-"

// Folders returns the runs' folders in a directory, which may not exist.
func Folders(dir string) ([]Folder, error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var folders []Folder
	for _, entry := range entries {
		if entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") {
			folders = append(folders, Folder(filepath.Join(dir, entry.Name())))
		}
	}
	return folders, err
}

// ID is the name of the folder, which is its run's.
func (f Folder) ID() string { return filepath.Base(string(f)) }

// IsRun says whether flow made the folder.
func (f Folder) IsRun() bool { return f.exists(lockFile) || f.exists(eventsFile) }

// Remove deletes the folder under its lock, if allow then agrees. The run vanishes at once, whole.
func (f Folder) Remove(allow func() error) error {
	lock, err := f.acquire()
	if err != nil {
		return err
	}
	defer lock.Release()
	if err := allow(); err != nil {
		return err
	}
	trash := filepath.Join(filepath.Dir(string(f)), trashPrefix+f.ID())
	if err := os.Rename(string(f), trash); err != nil {
		return err
	}
	return files.RemoveAll(trash)
}

// RemoveUnlaunched removes the folders of the runs in a directory that were killed before their launch was recorded.
func RemoveUnlaunched(dir string) error {
	folders, err := Folders(dir)
	for _, f := range folders {
		info, statErr := os.Stat(string(f))
		// A new folder may be about to be locked.
		if statErr != nil || time.Since(info.ModTime()) < time.Minute || !f.exists(lockFile) || f.exists(summaryFile) {
			continue
		}
		logs, _ := os.ReadDir(f.Join(logsDir))
		_, worktreesErr := os.Stat(f.WorktreesDir())
		worked := (len(logs) > 0 || worktreesErr == nil) && !f.exists(forkingFile) // and has lost its journal since
		if _, readErr := f.ReadSummary(); errors.Is(readErr, ErrNoRun) && !worked && !f.Locked() {
			err = errors.Join(err, f.Remove(f.abandonFork))
		}
	}
	return err
}

// EmptyTrash finishes the removals in a directory that were cut short.
func EmptyTrash(dir string) (err error) {
	names, _ := fs.Glob(os.DirFS(dir), trashPrefix+"*")
	for _, name := range names {
		err = errors.Join(err, files.RemoveAll(filepath.Join(dir, name)))
	}
	return err
}
