package config

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// A FileSystem is where a workflow's files are read from, by the operating system's paths.
// An editor passes one that lays its unsaved files over [Disk].
type FileSystem interface {
	fs.StatFS
	// Folder returns the files below a folder.
	Folder(path string) fs.FS
}

// Disk is the machine's own file system.
var Disk FileSystem = disk{}

type disk struct{}

func (disk) Open(path string) (fs.File, error)     { return os.Open(path) }
func (disk) Stat(path string) (fs.FileInfo, error) { return os.Stat(path) }
func (disk) Folder(path string) fs.FS              { return os.DirFS(path) }

// A File is what is kept of one file.
type File struct {
	Data       []byte
	Executable bool
}

// ReadFile refuses a file of more than limit bytes without reading the rest.
func ReadFile(files FileSystem, path string, limit int64) (File, error) {
	f, err := files.Open(path)
	if err != nil {
		return File{}, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return File{}, err
	}
	data, err := io.ReadAll(io.LimitReader(f, limit+1))
	if err == nil && int64(len(data)) > limit {
		err = &fs.PathError{Op: "read", Path: path, Err: fmt.Errorf("it is over the limit of %d MiB", limit>>20)}
	}
	return File{Data: data, Executable: info.Mode()&0o100 != 0}, err
}

// FindFiles returns the wanted *.hcl files below a folder, without those that are hidden or vendored.
// If it cannot read some folder, it returns the other files beside the error.
func FindFiles(dir string, wanted func(path string) bool) (paths []string, err error) {
	var unreadable error
	err = fs.WalkDir(os.DirFS(dir), ".", func(below string, entry fs.DirEntry, err error) error {
		if unreadable = errors.Join(unreadable, err); entry == nil || below == "." {
			return nil
		}
		name, path := entry.Name(), filepath.Join(dir, below)
		foreign := strings.HasPrefix(name, ".") || name == "node_modules" || name == "vendor"
		if foreign && entry.IsDir() {
			return fs.SkipDir
		}
		if !foreign && !entry.IsDir() && filepath.Ext(name) == ".hcl" && wanted(path) {
			paths = append(paths, path)
		}
		return nil
	})
	return paths, errors.Join(err, unreadable)
}
