package lsp

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/flow/flow/internal/lang/config"
)

// A workspace holds the editor's documents by path. As a [config.FileSystem] it lays them over the disk.
// A change makes a new workspace, so that a check in the background sees one state throughout.
type workspace map[string]*document

func (w workspace) with(d *document) workspace {
	next := workspace{}
	maps.Copy(next, w)
	next[d.path] = d
	return next
}

func (w workspace) without(path string) workspace {
	next := maps.Clone(w)
	delete(next, path)
	return next
}

func (w workspace) paths() []string { return slices.Sorted(maps.Keys(w)) }

// document returns what the editor has at a path, or else what the disk has, or else nil.
func (w workspace) document(path string) *document {
	if w[path] != nil {
		return w[path]
	}
	file, err := config.ReadFile(w, path, config.MaxFileBytes)
	if err != nil {
		return nil
	}
	return newDocument(uriOf(path), 0, file.Data)
}

var errNotAFile = errors.New("an editor reads only ordinary files, and this is a pipe, a socket or a device")

// Open refuses a pipe or a device, which could block for ever. /dev/stdin would even swallow the editor's messages.
func (w workspace) Open(path string) (fs.File, error) {
	if d := w[path]; d != nil {
		return unsaved{bytes.NewReader(d.content), path}, nil
	}
	if info, err := config.Disk.Stat(path); err == nil && !info.Mode().IsRegular() && !info.IsDir() && path != os.DevNull {
		return nil, &fs.PathError{Op: "open", Path: path, Err: errNotAFile}
	}
	return config.Disk.Open(path)
}

func (w workspace) Stat(path string) (fs.FileInfo, error) {
	if d := w[path]; d != nil {
		return unsaved{bytes.NewReader(d.content), path}, nil
	}
	return config.Disk.Stat(path)
}

// Folder lists only the files that have been saved.
func (w workspace) Folder(path string) fs.FS { return config.Disk.Folder(path) }

// unsaved is a document as an [fs.File], and as that file's [fs.FileInfo].
type unsaved struct {
	*bytes.Reader
	path string
}

func (u unsaved) Stat() (fs.FileInfo, error) { return u, nil }
func (u unsaved) Name() string               { return filepath.Base(u.path) }
func (unsaved) Close() error                 { return nil }
func (unsaved) Mode() fs.FileMode            { return 0o644 }
func (unsaved) ModTime() time.Time           { return time.Time{} }
func (unsaved) IsDir() bool                  { return false }
func (unsaved) Sys() any                     { return nil }
