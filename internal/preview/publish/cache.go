package publish

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/flow/flow/internal/preview"
)

// A render is what the cache knows of one bundle. Which files a project depends
// on shows only by rendering it, so the cache finds the renders of the project's
// own content, and then compares the files that each of them depended on.
type render struct {
	Producer      string            `json:"producer"`
	ClaimsProject bool              `json:"claims_project"`
	Recipe        string            `json:"recipe"`
	DefaultRecipe bool              `json:"default_recipe"`
	Options       map[string]string `json:"options"`
	Installation  installation      `json:"installation"`
	Dependencies  contents          `json:"dependencies"`
	BundleID      string            `json:"bundle_id"`
}

func (c render) answers(r Request) bool {
	return (r.Producer == c.Producer || r.Producer == "" && c.ClaimsProject) &&
		(r.Recipe == c.Recipe || r.Recipe == "" && c.DefaultRecipe) && maps.Equal(r.Options, c.Options)
}

// indexPath is the file that lists the renders of a project's content, newest first. Losing it loses no bundle.
func indexPath(r Request, content string) string {
	return filepath.Join(r.RootDir, privateDir, "cache", short(digest(contents{r.Project: content}), 32)+".json")
}

// lookUp returns nil unless a whole bundle shows the project as it is.
func (p *Publisher) lookUp(r Request, content string) *Captured {
	renders, _ := readJSON[[]render](indexPath(r, content))
	now, watched := contents{}, stamps{}
	for _, c := range renders {
		if !c.answers(r) || c.Installation.Digest != c.Installation.digestNow(p.query(c.Producer)) {
			continue
		}
		same := r.Limits.check(r.Project, slices.Collect(maps.Keys(c.Dependencies))) == nil
		for path, then := range c.Dependencies {
			if now[path] == "" {
				watched[path] = stampOf(path)
				now[path] = contentOf(path)
			}
			same = same && now[path] == then
		}
		if !same {
			continue
		}
		if bundle, err := openWhole(bundleDir(r.RootDir, c.Producer, c.Recipe, c.BundleID)); err == nil {
			return &Captured{Bundle: bundle, Cached: true, watched: watched}
		}
	}
	return nil
}

// openWhole opens a bundle that still has all its files, at their sizes.
func openWhole(dir string) (*preview.Bundle, error) {
	bundle, err := preview.OpenBundle(dir)
	if err != nil {
		return nil, err
	}
	for _, a := range bundle.Manifest.Artifacts {
		if info, err := os.Stat(filepath.Join(dir, a.Path)); err != nil {
			return nil, err
		} else if info.Size() != a.Bytes {
			return nil, fmt.Errorf("%s has %d bytes, not %d", a.Path, info.Size(), a.Bytes)
		}
	}
	_, err = os.Stat(filepath.Join(dir, bundle.Manifest.SummaryPath))
	if err = cmp.Or(err, bundle.SummaryErr); err != nil {
		return nil, err
	}
	return bundle, nil
}

func remember(r Request, content string, latest render) error {
	const most = 50
	return editList(r, indexPath(r, content), func(renders []render) []render {
		return slices.Insert(renders[:min(len(renders), most-1)], 0, latest)
	})
}
