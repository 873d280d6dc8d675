package journal

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/host/workflow"
)

// StoreSource copies a workflow and its files into the run's folder.
func (j *Journal) StoreSource(snapshot *workflow.Snapshot) (event.Source, error) {
	source := event.Source{Path: snapshot.Path, Dir: "workflow", Listings: snapshot.Listings}
	for _, path := range slices.Sorted(maps.Keys(snapshot.Files)) {
		file, name := snapshot.Files[path], snapshot.CopyName(path)
		mode := os.FileMode(0o400)
		if file.Executable {
			mode = 0o500
		}
		if err := os.MkdirAll(j.Join(source.Dir, filepath.Dir(name)), 0o700); err != nil {
			return source, writeError(err)
		}
		if err := j.writeDurably(filepath.Join(source.Dir, name), file.Data, mode); err != nil {
			return source, err
		}
		source.Files = append(source.Files, event.SourceFile{Path: path, Copy: name, SHA256: digest(file.Data)})
	}
	return source, nil
}

func digest(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }
