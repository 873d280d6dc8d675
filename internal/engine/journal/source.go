package journal

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/engine/state"
	"github.com/flow/flow/internal/lang/config"
	"github.com/flow/flow/internal/lang/eval"
)

// StoreSource copies a workflow and its files into the run's folder.
func (j *Journal) StoreSource(snapshot *eval.Snapshot) (event.Source, error) {
	source := event.Source{Path: snapshot.Path, Dir: "workflow", Listings: snapshot.Listings}
	j.View(func(s *state.State) {
		if s.Launch != nil { // the old copy counts until the launch that names the new one is on disk
			source.Dir = fmt.Sprintf("workflow-%d", s.Seq+1)
		}
	})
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
		source.Files = append(source.Files,
			event.SourceFile{Path: path, Copy: name, SHA256: digest(file.Data), Executable: file.Executable})
	}
	return source, nil
}

// ReadSource returns the run's copy of its workflow.
func (f Folder) ReadSource(source event.Source) (*eval.Snapshot, error) {
	snapshot := &eval.Snapshot{Path: source.Path, Files: map[string]config.File{}, Listings: map[string][]string{}}
	maps.Copy(snapshot.Listings, source.Listings)
	for _, file := range source.Files {
		path := f.Join(source.Dir, file.Copy)
		content, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		if digest(content) != file.SHA256 {
			return nil, fmt.Errorf("%s has been changed", path)
		}
		snapshot.Files[file.Path] = config.File{Data: content, Executable: file.Executable}
	}
	return snapshot, nil
}

func digest(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }
