package preview

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A Bundle is one preview that has been read.
type Bundle struct {
	Dir      string // absolute
	Manifest Manifest
	Summary  Summary
	// SummaryErr is why a summary that exists could not be read. The pictures are worth showing without it.
	SummaryErr error

	rawManifest, rawSummary json.RawMessage
}

// OpenBundle reads the manifest and the summary in dir. It does not look at the artifacts.
func OpenBundle(dir string) (*Bundle, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	b := &Bundle{Dir: dir}
	if b.Manifest, b.rawManifest, err = readJSON[Manifest](dir, ManifestFile); err != nil {
		return nil, err
	}
	if err := checkProtocol(dir, ManifestFile, b.Manifest.ProtocolVersion, BundleProtocol); err != nil {
		return nil, err
	}
	b.Summary, b.rawSummary, err = readJSON[Summary](dir, cmp.Or(b.Manifest.SummaryPath, SummaryFile))
	if !errors.Is(err, fs.ErrNotExist) {
		b.SummaryErr = err
	}
	return b, nil
}

// RawManifest is manifest.json as it was written, with the fields that [Manifest] does not have.
func (b *Bundle) RawManifest() json.RawMessage { return b.rawManifest }

// Open opens an artifact's file. No path and no link can lead it out of the bundle.
func (b *Bundle) Open(a Artifact) (*os.File, error) {
	file, _, err := openIn(b.Dir, a.Path)
	return file, err
}

// Check says why an artifact cannot be opened.
func (b *Bundle) Check(a Artifact) error {
	file, err := b.Open(a)
	if err != nil {
		return err
	}
	return file.Close()
}

// Tiles returns the parts into which a long picture is cut, from the top down. Most pictures have none.
func (b *Bundle) Tiles(whole Artifact) (tiles []Artifact) {
	for _, a := range b.Manifest.Artifacts {
		if a.TileOf != "" && a.TileOf == whole.ID {
			tiles = append(tiles, a)
		}
	}
	return tiles
}

// Warnings are those of the summary and of the manifest, each once. Producers use either place, or both.
func (b *Bundle) Warnings() []string {
	var warnings []string
	for _, warning := range slices.Concat(b.Summary.Warnings, b.Manifest.Warnings) {
		if warning != "" && !slices.Contains(warnings, warning) {
			warnings = append(warnings, warning)
		}
	}
	return warnings
}

// A Fact is one entry of a summary's facts, as text.
type Fact struct{ Name, Value string }

// Facts returns the summary's facts in their producer's order.
func (b *Bundle) Facts() []Fact {
	decoder := json.NewDecoder(bytes.NewReader(b.Summary.Facts))
	if start, err := decoder.Token(); err != nil || start != json.Delim('{') {
		return nil
	}
	var facts []Fact
	for decoder.More() {
		var value json.RawMessage
		token, err := decoder.Token()
		name, isName := token.(string)
		if err != nil || !isName || decoder.Decode(&value) != nil {
			break
		}
		facts = append(facts, Fact{name, factText(value)})
	}
	return facts
}

func factText(value json.RawMessage) string {
	var text string
	if value[0] == '"' && json.Unmarshal(value, &text) == nil {
		return text
	}
	var compact bytes.Buffer
	_ = json.Compact(&compact, value) // it has just been decoded
	return compact.String()
}

// EnclosingBundle returns the bundle, of any version, that dir is or lies in. dir is a [RealPath].
func EnclosingBundle(dir string) (bundle string, found bool) {
	for {
		// Other kinds of project have a manifest.json too.
		manifest, _, err := readJSON[Manifest](dir, ManifestFile)
		if err == nil && strings.HasPrefix(manifest.ProtocolVersion, "preview-bundle/") {
			return dir, true
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return "", false
		}
		dir = parent
	}
}
