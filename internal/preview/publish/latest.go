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

// Latest returns the bundle that was last captured of a project, with the request's
// producer and recipe if it names them. It never renders, so the project may have changed since.
func Latest(r Request) (*preview.Bundle, error) {
	r, err := r.resolve()
	if err != nil {
		return nil, err
	}
	open := func(dir string) *preview.Bundle {
		bundle, err := preview.OpenBundle(dir)
		if err != nil || !r.isCapturedIn(bundle.Manifest) || !isWhole(bundle) {
			return nil
		}
		return bundle
	}
	picks, _ := readJSON[[]pick](picksPath(r))
	for _, p := range picks {
		if bundle := open(bundleDir(r.RootDir, p.Producer, p.Recipe, p.BundleID)); bundle != nil {
			return bundle, nil
		}
	}

	// Other tools note no picks. An id starts with its time.
	dirs, _ := fs.Glob(os.DirFS(r.RootDir), "[^.]*/*/*Z_*")
	slices.SortFunc(dirs, func(a, b string) int { return strings.Compare(filepath.Base(b), filepath.Base(a)) })
	for _, dir := range dirs {
		if bundle := open(filepath.Join(r.RootDir, dir)); bundle != nil {
			return bundle, nil
		}
	}
	return nil, fmt.Errorf("%w preview of %s yet", ErrNotFound, r.source())
}

func (r Request) isCapturedIn(m preview.Manifest) bool {
	return m.Source.ProjectPath == r.source() && m.BundleKind == preview.Capture &&
		(m.Status == preview.OK || m.Status == preview.Partial) && r.fits(m.Software, m.Recipe)
}

// fits is true of whatever the request leaves open.
func (r Request) fits(producer, recipe string) bool {
	return cmp.Or(r.Producer, producer) == producer && cmp.Or(r.Recipe, recipe) == recipe
}
