package publish

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/flow/flow/internal/preview"
	"github.com/flow/flow/sdk"
)

// A draft is a bundle in memory.
type draft struct {
	manifest preview.Manifest
	summary  preview.Summary
	files    map[string][]byte // by path in the bundle
}

func bundleDir(root, software, recipe, id string) string {
	return filepath.Join(root, preview.Slug(software), preview.Slug(recipe), filepath.Base(id))
}

// add takes an artifact whose Path is its name among the artifacts.
func (d *draft) add(a preview.Artifact, content []byte) {
	a.Path, a.Bytes = path.Join("artifacts", a.Path), int64(len(content))
	switch general, _, _ := strings.Cut(a.MediaType, "/"); {
	case general == "video":
		a.Kind = "clip"
	case a.MediaType == "application/json":
		a.Kind = "json"
	case general == "image" || general == "text" || general == "model":
		a.Kind = general
	default:
		a.Kind = "capture"
	}
	if d.files == nil {
		d.files = map[string][]byte{}
	}
	d.files[a.Path] = content
	d.manifest.Artifacts = append(d.manifest.Artifacts, a)
}

// publish completes the manifest, and makes the bundle appear whole.
func (d *draft) publish(w workbench, r Request, key map[string]string, started time.Time) (*preview.Bundle, error) {
	m := &d.manifest
	key["protocol_version"], key["bundle_kind"] = preview.BundleProtocol, m.BundleKind
	m.ProtocolVersion, m.CacheKey, m.SummaryPath = preview.BundleProtocol, digest(key), preview.SummaryFile
	m.Generator.EntryPoint, m.Generator.Command = "flow", r.hide(r.Command)
	m.CreatedAt, m.Warnings, m.Status = preview.Now(), d.summary.Warnings, preview.OK
	if len(m.Warnings) > 0 {
		m.Status = preview.Partial
	}
	// Other readers of the format fail on null.
	d.summary.Warnings = append([]string{}, d.summary.Warnings...)
	d.summary.NextActions = append([]string{}, d.summary.NextActions...)

	partial := filepath.Join(w.dir, "bundle")
	for name, content := range d.files {
		file := filepath.Join(partial, name)
		if err := cmp.Or(os.MkdirAll(filepath.Dir(file), 0o755), w.replace(file, content)); err != nil {
			return nil, err
		}
	}
	if err := replaceJSON(w, filepath.Join(partial, preview.SummaryFile), d.summary); err != nil {
		return nil, err
	}
	// An id has whole seconds, so another bundle of the same state may have taken this one.
	for at := started.UTC(); ; at = at.Add(time.Second) {
		m.BundleID = fmt.Sprintf("%s_%s_%s", at.Format("20060102T150405Z"), short(m.CacheKey, 8), preview.Slug(m.Recipe))
		dir := bundleDir(r.RootDir, m.Software, m.Recipe, m.BundleID)
		err := errors.Join(replaceJSON(w, filepath.Join(partial, preview.ManifestFile), m),
			os.MkdirAll(filepath.Dir(dir), 0o755))
		if err != nil {
			return nil, err
		}
		if err := os.Rename(partial, dir); err == nil {
			return preview.OpenBundle(dir)
		} else if !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
	}
}

// Pictures returns the paths of a bundle's images, the hero first. A long picture is given as its tiles.
func Pictures(bundle *preview.Bundle) []string {
	paths := []string{}
	for _, a := range bundle.Manifest.Artifacts {
		if a.Kind != "image" || a.TileOf != "" {
			continue
		}
		parts, place := bundle.Tiles(a), len(paths)
		if len(parts) == 0 {
			parts = []preview.Artifact{a}
		}
		if a.Role == sdk.Hero {
			place = 0
		}
		for i, part := range parts {
			paths = slices.Insert(paths, place+i, filepath.Join(bundle.Dir, part.Path))
		}
	}
	return paths
}
