package eval

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flow/flow/internal/lang/config"
)

// A Snapshot is a workflow's file, and the files that it names by constants, as
// they were at launch. A run reads only these, so an agent cannot rewrite its judge.
type Snapshot struct {
	Path     string                 // It is the path of the workflow's file.
	Files    map[string]config.File // They are by absolute path.
	Listings map[string][]string    // These are what fileset and fileexists found, by their arguments.
}

// NewSnapshot returns a snapshot that holds only a workflow's own file.
func NewSnapshot(path string, file config.File) *Snapshot {
	return &Snapshot{Path: path, Files: map[string]config.File{path: file}, Listings: map[string][]string{}}
}

func (s *Snapshot) clone() *Snapshot {
	return &Snapshot{Path: s.Path, Files: maps.Clone(s.Files), Listings: maps.Clone(s.Listings)}
}

// NamedFiles returns the sorted paths of the workflow's file, and of all that it reads or finds without its inputs.
func (w *Workflow) NamedFiles() []string {
	snapshot := w.library.snapshot
	paths := slices.Collect(maps.Keys(snapshot.Files))
	for key, names := range snapshot.Listings {
		path, pattern, _ := strings.Cut(key, "\n")
		if pattern == "" { // fileexists
			path = filepath.Dir(path)
		}
		for _, name := range names {
			paths = append(paths, filepath.Join(path, name))
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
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
	now, err := config.ReadFile(config.Disk, path, int64(len(then.Data)))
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
