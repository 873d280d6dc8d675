package publish

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"image/png"
	"io"
	"maps"
	"path"
	"slices"
	"time"

	"github.com/flow/flow/internal/plainjson"
	"github.com/flow/flow/internal/preview"
	"github.com/flow/flow/sdk"
)

// Changes is the JSON artifact of a diff.
type Changes struct {
	Changed bool   `json:"changed"`
	Before  string `json:"before"` // the bundles' ids
	After   string `json:"after"`
	Pixels  Pixels `json:"pixels"`
	// Values are the facts, and the values in the producer's metadata, that differ.
	Values          []Change `json:"values"`
	WarningsAdded   []string `json:"warnings_added"`
	WarningsRemoved []string `json:"warnings_removed"`
}

// A Change is one value that differs. It is null on the side that lacks it.
type Change struct {
	Path   string          `json:"path"`
	Before json.RawMessage `json:"before"`
	After  json.RawMessage `json:"after"`
}

// Diff publishes how a project differs from another project, a bundle, or the head of a session.
func (p *Publisher) Diff(ctx context.Context, r Request, against string) (*preview.Bundle, Changes, error) {
	started := time.Now()
	r, err := r.resolve()
	if err != nil {
		return nil, Changes{}, err
	}
	before, err := p.baseline(ctx, r, against)
	if err != nil {
		return nil, Changes{}, err
	}
	// Both sides are rendered alike, or the pictures would differ for that alone.
	if m := before.Manifest; m.Generator.EntryPoint == "flow" && cmp.Or(r.Producer, m.Software) == m.Software {
		r.Recipe = cmp.Or(r.Recipe, m.Recipe)
		if r.Options == nil {
			r.Options = m.Generator.Options
		}
	}
	after, err := p.Capture(ctx, r)
	if err != nil {
		return nil, Changes{}, err
	}
	d, changes, err := compare(before, after.Bundle)
	if err != nil {
		return nil, Changes{}, err
	}
	w, err := newWorkbench(r)
	if err != nil {
		return nil, Changes{}, err
	}
	defer w.close()
	key := map[string]string{"before": before.Manifest.CacheKey, "after": after.Manifest.CacheKey}
	bundle, err := d.publish(w, r, key, started)
	return bundle, changes, err
}

func (p *Publisher) baseline(ctx context.Context, r Request, against string) (*preview.Bundle, error) {
	dir, isSession, err := preview.Resolve(against)
	switch {
	case err == nil && isSession:
		session, err := preview.OpenSession(dir)
		if err != nil {
			return nil, err
		}
		return session.Current()
	case err == nil:
		return preview.OpenBundle(dir)
	case sdk.Scheme(against) == "" && checkProject(against) != nil:
		return nil, fmt.Errorf("%w file, bundle or session %s to compare with", ErrNotFound, against)
	}
	r.Project = against
	captured, err := p.Capture(ctx, r)
	if err != nil {
		return nil, err
	}
	return captured.Bundle, nil
}

// A side is what a diff takes from one bundle.
type side struct {
	hero    preview.Artifact
	picture []byte
	values  map[string]json.RawMessage // "facts", and each metadata artifact by id
}

func readSide(bundle *preview.Bundle) (side, error) {
	s := side{values: map[string]json.RawMessage{"facts": bundle.Summary.Facts}}
	for _, a := range bundle.Manifest.Artifacts {
		if a.Role != sdk.Hero && (a.Role != sdk.Metadata || a.MediaType != "application/json") {
			continue
		}
		file, err := bundle.Open(a)
		if err != nil {
			return s, err
		}
		content, err := io.ReadAll(file)
		if file.Close(); err != nil {
			return s, err
		}
		if a.Role == sdk.Hero {
			s.hero, s.picture = a, content
		} else {
			s.values[a.ID] = content
		}
	}
	if s.picture == nil {
		return s, fmt.Errorf("%s has no hero picture to compare", bundle.Dir)
	}
	return s, nil
}

func compare(beforeBundle, afterBundle *preview.Bundle) (*draft, Changes, error) {
	before, beforeErr := readSide(beforeBundle)
	after, afterErr := readSide(afterBundle)
	if err := cmp.Or(beforeErr, afterErr); err != nil {
		return nil, Changes{}, err
	}
	difference, pixels, err := comparePictures(before.picture, after.picture)
	if err != nil {
		return nil, Changes{}, err
	}
	was, is := beforeBundle.Summary.Warnings, afterBundle.Summary.Warnings
	changes := Changes{
		Before: beforeBundle.Manifest.BundleID, After: afterBundle.Manifest.BundleID, Pixels: pixels,
		Values: compareFields("", before.values, after.values), WarningsAdded: without(is, was),
		WarningsRemoved: without(was, is),
	}
	changes.Changed = pixels.Changed+len(changes.Values)+len(changes.WarningsAdded)+len(changes.WarningsRemoved) > 0

	m := afterBundle.Manifest
	d := &draft{
		manifest: preview.Manifest{
			BundleKind: preview.Diff, Software: m.Software, Recipe: m.Recipe, Generator: m.Generator, Source: m.Source,
		},
		summary: changes.summary(is),
	}
	var picture bytes.Buffer
	pictureErr := png.Encode(&picture, difference)
	listing, listingErr := plainjson.Document(changes, "  ")
	d.manifest.SourceBundles, err = json.Marshal([]string{changes.Before, changes.After})

	d.add(renamed(before.hero, preview.Before, "Before"), before.picture)
	d.add(renamed(after.hero, preview.After, "After"), after.picture)
	d.add(preview.Artifact{
		ID: preview.DiffImage, Role: preview.DiffImage, Label: "Changed pixels", MediaType: "image/png", Path: "diff.png",
		Width: difference.Rect.Dx(), Height: difference.Rect.Dy(),
	}, picture.Bytes())
	d.add(preview.Artifact{
		ID: "changes", Role: preview.DiffJSON, Label: "What changed", MediaType: "application/json", Path: "changes.json",
	}, listing)
	return d, changes, cmp.Or(err, pictureErr, listingErr)
}

func renamed(hero preview.Artifact, role, label string) preview.Artifact {
	hero.ID, hero.Role, hero.Label, hero.Path = role, role, label, role+path.Ext(hero.Path)
	return hero
}

func (c Changes) summary(warnings []string) preview.Summary {
	summary := preview.Summary{Headline: "Nothing has changed", Warnings: warnings}
	if c.Changed {
		summary.Headline = fmt.Sprintf("Changed: %.2f%% of the picture, and %d of the values",
			100*c.Pixels.Fraction, len(c.Values))
	}
	summary.Facts = fmt.Appendf(nil, `{"changed":%t,"changed_pixels":%d,"changed_values":%d}`,
		c.Changed, c.Pixels.Changed, len(c.Values))
	return summary
}

// compareFields descends into the objects that both sides have.
func compareFields(prefix string, before, after map[string]json.RawMessage) []Change {
	changes := []Change{}
	names := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		var was, is map[string]json.RawMessage
		if json.Unmarshal(before[name], &was) == nil && json.Unmarshal(after[name], &is) == nil && was != nil && is != nil {
			changes = append(changes, compareFields(prefix+name+".", was, is)...)
		} else if was, is := compact(before[name]), compact(after[name]); !bytes.Equal(was, is) {
			changes = append(changes, Change{Path: prefix + name, Before: was, After: is})
		}
	}
	return changes
}

func compact(data json.RawMessage) json.RawMessage {
	var out bytes.Buffer
	if json.Compact(&out, data) != nil {
		return json.RawMessage("null")
	}
	return out.Bytes()
}

func without(all, some []string) []string {
	return slices.DeleteFunc(append([]string{}, all...), func(s string) bool { return slices.Contains(some, s) })
}
