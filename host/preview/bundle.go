package preview

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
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
