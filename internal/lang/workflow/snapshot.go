package workflow

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// A Snapshot is a workflow's file, and the files that it names by constants, as
// they were at launch. A run reads only these, so an agent cannot rewrite its judge.
type Snapshot struct {
	Path     string              // of the workflow's file
	Files    map[string]File     // by absolute path
	Listings map[string][]string // what fileset and fileexists found, by their arguments
}

// A File is one file of a [Snapshot].
type File struct {
	Data       []byte
	Executable bool
}

func newSnapshot(path string, file File) *Snapshot {
	return &Snapshot{Path: path, Files: map[string]File{path: file}, Listings: map[string][]string{}}
}

func (s *Snapshot) clone() *Snapshot {
	return &Snapshot{Path: s.Path, Files: maps.Clone(s.Files), Listings: maps.Clone(s.Listings)}
}

// CopyName returns where a file belongs in a copy of the snapshot, as a relative path.
func (s *Snapshot) CopyName(path string) string {
	if name, err := filepath.Rel(filepath.Dir(s.Path), path); err == nil && filepath.IsLocal(name) {
		return name
	}
	folder := sha256.Sum256([]byte(filepath.Dir(path)))
	return filepath.Join(fmt.Sprintf(".outside-%x", folder[:6]), filepath.Base(path))
}

// Changed says whether one of the snapshot's files is now different, or gone.
func (s *Snapshot) Changed(path string) bool {
	then := s.Files[path]
	now, err := readFile(path, int64(len(then.Data)))
	return err != nil || now.Executable != then.Executable || !bytes.Equal(now.Data, then.Data)
}

// Changes describes each file that is now different, or gone.
func (s *Snapshot) Changes() []string {
	var changes []string
	for _, path := range slices.Sorted(maps.Keys(s.Files)) {
		if _, err := os.Stat(path); err != nil {
			changes = append(changes, "gone: "+path)
		} else if s.Changed(path) {
			changes = append(changes, "changed: "+path)
		}
	}
	return changes
}

// readFile refuses a file of more than limit bytes without reading the rest.
func readFile(path string, limit int64) (File, error) {
	f, err := os.Open(path)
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
