package journal

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path"
	"unicode/utf8"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/files"
	"github.com/flow/flow/internal/plainjson"
)

// maxInline is the size of the largest value that stays in its record.
const maxInline = 16 << 10

// valueName names a file by its content, so that a value is stored once.
func valueName(sum [sha256.Size]byte, extension string) string {
	return path.Join(valuesDir, fmt.Sprintf("%x%s", sum[:16], extension))
}

// StoreText returns a value for any text, without its secrets. If that takes a file, the file is on disk.
func (j *Journal) StoreText(text string) (event.Value, error) {
	return j.storeRedactedText(j.secrets.Text(text))
}

func (j *Journal) storeRedactedText(text string) (event.Value, error) {
	if len(text) <= maxInline && utf8.ValidString(text) {
		encoded, err := plainjson.Marshal(text)
		return event.Value{JSON: encoded}, err
	}
	name, err := j.StoreFile([]byte(text), ".txt")
	return event.Value{File: name}, err
}

// StoreJSON is StoreText for compact JSON.
func (j *Journal) StoreJSON(data json.RawMessage) (event.Value, error) {
	return j.storeRedactedJSON(j.secrets.JSON(data))
}

func (j *Journal) storeRedactedJSON(data json.RawMessage) (event.Value, error) {
	if len(data) <= maxInline && !event.LooksLikeReference(data) {
		return event.Value{JSON: data}, nil
	}
	name, err := j.StoreFile(data, ".json")
	return event.Value{File: name}, err
}

// StoreAll returns the values as a record can hold them. Those that have a file already stay as they are.
func (j *Journal) StoreAll(values map[string]event.Value) (stored map[string]event.Value, err error) {
	stored = make(map[string]event.Value, len(values))
	for name, v := range values {
		if v.Parts != nil {
			if v, err = j.Inline(v); err != nil {
				return nil, err
			}
		}
		if stored[name] = v; v.JSON != nil {
			if stored[name], err = j.StoreJSON(v.JSON); err != nil {
				return nil, err
			}
		}
	}
	return stored, nil
}

// Keep is StoreJSON for a value that the run will need whole again. It names
// the secrets that it has taken out, so that [Journal.Recall] can put them back.
func (j *Journal) Keep(data json.RawMessage) (stored event.Value, redacted []string, err error) {
	stored, err = j.StoreJSON(data)
	return stored, j.secrets.NamesIn(data), err
}

// Recall returns kept JSON with the named secrets put back, with the values that they have now.
func (j *Journal) Recall(v event.Value, redacted []string) (json.RawMessage, error) {
	content, _, err := j.Read(v)
	if err != nil {
		return nil, err
	}
	return j.secrets.RestoreJSON(content, redacted)
}

// StoreFile puts content on disk beside the journal, and returns its path in the folder.
func (j *Journal) StoreFile(content []byte, extension string) (string, error) {
	name := valueName(sha256.Sum256(content), extension)
	if _, _, err := j.Read(event.Value{File: name}); err == nil { // a damaged file is written again
		return name, nil
	}
	return name, j.writeDurably(name, content, 0o600)
}

// writeDurably puts a file in the folder, where it appears whole and outlasts a power failure.
func (f Folder) writeDurably(name string, content []byte, mode os.FileMode) error {
	return writeError(files.Write(f.Join(name), content, mode, files.SyncContentAndName))
}
