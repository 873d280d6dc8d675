package publish

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flow/flow/internal/preview"
)

// A pick is a bundle that a capture has returned. After an edit is undone that is
// an old one, so the latest cannot be told from the bundles alone.
type pick struct {
	Producer string `json:"producer"`
	Recipe   string `json:"recipe"`
	BundleID string `json:"bundle_id"`
}

// picksPath is the file with a project's latest pick for each recipe, newest first.
func picksPath(r Request) string {
	return filepath.Join(r.RootDir, privateDir, "latest", short(digest(contents{r.source(): ""}), 32)+".json")
}

func noteLatest(r Request, bundle *preview.Bundle) error {
	latest := pick{bundle.Manifest.Software, bundle.Manifest.Recipe, bundle.Manifest.BundleID}
	picks, _ := readJSON[[]pick](picksPath(r))
	if len(picks) > 0 && picks[0] == latest {
		return nil
	}
	return editList(r, picksPath(r), func(picks []pick) []pick {
		picks = slices.DeleteFunc(picks, func(p pick) bool {
			return p.Producer == latest.Producer && p.Recipe == latest.Recipe
		})
		return slices.Insert(picks, 0, latest)
	})
}

// Latest returns the bundle that was last captured of a project, with the request's producer and recipe if it names
// them. It never renders, so the project may have changed since. An older bundle never stands in for a damaged one.
func Latest(r Request) (*preview.Bundle, error) {
	r, err := r.resolve()
	if err != nil {
		return nil, err
	}
	picks, _ := readJSON[[]pick](picksPath(r))
	for _, p := range picks {
		if r.fits(p.Producer, p.Recipe) {
			dir := bundleDir(r.RootDir, p.Producer, p.Recipe, p.BundleID)
			bundle, err := openWhole(dir)
			return bundle, r.damaged(dir, err)
		}
	}

	// Other tools note no picks. An id starts with its time.
	dirs, _ := fs.Glob(os.DirFS(r.RootDir), "[^.]*/*/*Z_*")
	slices.SortFunc(dirs, func(a, b string) int { return strings.Compare(filepath.Base(b), filepath.Base(a)) })
	for _, dir := range dirs {
		dir = filepath.Join(r.RootDir, dir)
		// Their failed renders leave folders without a manifest. One that cannot be read may be of this project.
		if !exists(filepath.Join(dir, preview.ManifestFile)) {
			continue
		}
		if bundle, err := preview.OpenBundle(dir); err != nil || r.isCapturedIn(bundle.Manifest) {
			bundle, err := openWhole(dir)
			return bundle, r.damaged(dir, err)
		}
	}
	return nil, fmt.Errorf("%w preview of %s yet", ErrNotFound, r.source())
}

// damaged words why the latest bundle cannot be opened. It returns nil for nil.
func (r Request) damaged(dir string, cause error) error {
	if cause == nil {
		return nil
	}
	return fmt.Errorf("%w whole preview of %s, since the latest bundle, %s, is damaged: %w",
		ErrNotFound, r.source(), filepath.Base(dir), cause)
}

func (r Request) isCapturedIn(m preview.Manifest) bool {
	return m.Source.ProjectPath == r.source() && m.BundleKind == preview.Capture &&
		(m.Status == preview.OK || m.Status == preview.Partial) && r.fits(m.Software, m.Recipe)
}

// fits is true of whatever the request leaves open.
func (r Request) fits(producer, recipe string) bool {
	return cmp.Or(r.Producer, producer) == producer && cmp.Or(r.Recipe, recipe) == recipe
}
