// Package starter copies a workflow with its files into the current directory, for flow init.
// The workflow is a ready one, or comes from a Git repository. Nothing of it is run.
package starter

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A Kit is a workflow and what belongs to it.
type Kit struct {
	Files    fs.FS
	Workflow string   // the path of its own file in Files
	Entries  []string // the files and whole folders to copy
}

// NewKit returns the kit of a workflow NAME.hcl: that file, NAME.test.hcl and the folder
// NAME.d if they exist, and the other files that it needs.
func NewKit(files fs.FS, workflow string, needed ...string) Kit {
	kit := Kit{Files: files, Workflow: workflow, Entries: []string{workflow}}
	folder := strings.TrimSuffix(workflow, ".hcl") + ".d"
	for _, name := range []string{kit.Tests(), folder} {
		if _, err := fs.Stat(files, name); err == nil {
			kit.Entries = append(kit.Entries, name)
		}
	}
	for _, name := range needed {
		if !slices.Contains(kit.Entries, name) && !strings.HasPrefix(name, folder+"/") {
			kit.Entries = append(kit.Entries, name)
		}
	}
	return kit
}

// Tests returns the path that the workflow's tests have, if it has any.
func (k Kit) Tests() string { return strings.TrimSuffix(k.Workflow, ".hcl") + ".test.hcl" }

// IsHere says whether the current directory has all the kit's files already, unchanged.
func (k Kit) IsHere() bool {
	for _, entry := range k.Entries {
		err := fs.WalkDir(k.Files, entry, func(name string, d fs.DirEntry, err error) error {
			if err != nil || d.IsDir() {
				return err
			}
			want, wantErr := fs.ReadFile(k.Files, name)
			if got, err := os.ReadFile(name); err != nil || !bytes.Equal(got, want) {
				return fs.ErrNotExist
			}
			return wantErr
		})
		if err != nil {
			return false
		}
	}
	return true
}

// Add takes in the kit of a workflow that this one uses, from the same files. If the
// current directory has that workflow and its folder, those are used, with the user's edits.
func (k *Kit) Add(used Kit) {
	if slices.ContainsFunc(used.Entries, func(name string) bool {
		_, err := os.Lstat(name)
		return err != nil && name != used.Tests()
	}) {
		k.Entries = append(k.Entries, used.Entries...)
	}
}

// Write copies the whole kit into the current directory, or nothing. It overwrites nothing.
func (k Kit) Write() (err error) {
	for _, name := range k.Entries {
		if _, err := os.Lstat(name); err == nil {
			return fmt.Errorf("%s exists, so nothing was written; move it, or use another directory", name)
		}
	}
	w := writer{files: k.Files}
	for _, entry := range k.Entries {
		err := fs.WalkDir(k.Files, entry, func(name string, d fs.DirEntry, err error) error {
			if err != nil || d.IsDir() {
				return err
			}
			return w.copy(name)
		})
		if err != nil {
			w.takeBack()
			return fmt.Errorf("%s cannot be copied, so nothing was written: %w", entry, err)
		}
	}
	return nil
}

// A writer remembers the files and folders that it has made.
type writer struct {
	files fs.FS
	made  []string
}

// copy follows a link, so that no link from a stranger ends up among the user's files.
func (w *writer) copy(name string) error {
	from, err := w.files.Open(name)
	if err != nil {
		return err
	}
	defer from.Close()
	info, err := from.Stat()
	if err != nil {
		return err
	}
	if err := w.makeFolder(filepath.Dir(name)); err != nil {
		return err
	}
	to, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666|info.Mode()&0o111)
	if err != nil {
		return err
	}
	w.made = append(w.made, name)
	_, err = io.Copy(to, from)
	return errors.Join(err, to.Close())
}

func (w *writer) makeFolder(name string) error {
	if _, err := os.Stat(name); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := w.makeFolder(filepath.Dir(name)); err != nil {
		return err
	}
	if err := os.Mkdir(name, 0o777); err != nil {
		return err
	}
	w.made = append(w.made, name)
	return nil
}

func (w *writer) takeBack() {
	for _, name := range slices.Backward(w.made) {
		os.Remove(name)
	}
}
