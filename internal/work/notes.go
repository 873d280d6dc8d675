package work

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/flow/flow/internal/files"
)

// notesDir holds the parts of snapshots that are not Git's objects, in files that are named by their content.
const notesDir = "indexes"

func (t *Tracker) writeNote(content []byte) (name string, isNew bool, err error) {
	name = fmt.Sprintf("%x", sha256.Sum256(content))[:32]
	path := filepath.Join(t.dir, notesDir, name)
	if exists(path) {
		return name, false, nil
	}
	return name, true, files.Write(path, content, 0o600, files.SyncContentAndName)
}

func (t *Tracker) readNote(name string) ([]byte, error) {
	return os.ReadFile(filepath.Join(t.dir, notesDir, name))
}

// writeMap stores a map as a note. An empty one has the empty name.
func writeMap[V any](t *Tracker, values map[string]V) (string, error) {
	if len(values) == 0 {
		return "", nil
	}
	content, err := json.Marshal(values)
	if err != nil {
		return "", err
	}
	name, _, err := t.writeNote(content)
	return name, err
}

func readMap[V any](t *Tracker, name string) (values map[string]V, err error) {
	if name == "" {
		return map[string]V{}, nil
	}
	content, err := t.readNote(name)
	if err == nil {
		err = json.Unmarshal(content, &values)
	}
	return values, err
}
