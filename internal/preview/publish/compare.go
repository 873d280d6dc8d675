package publish

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"image"
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/flow/flow/internal/plainjson"
	"github.com/flow/flow/internal/preview"
	"github.com/flow/flow/sdk"
)

// A side is what a diff takes from one bundle.
type side struct {
	*preview.Bundle
	moment   string                     // at which the bundle shows its project
	pictures []*picture                 // and clips, the hero first
	values   map[string]json.RawMessage // "facts", and each metadata artifact by id
}

type picture struct {
	preview.Artifact
	content []byte
}

func readSide(bundle *preview.Bundle, moment string) (side, error) {
	s := side{Bundle: bundle, moment: moment, values: map[string]json.RawMessage{"facts": bundle.Summary.Facts}}
	if bundle.SummaryErr != nil {
		return s, bundle.SummaryErr
	}
	for _, a := range bundle.Manifest.Artifacts {
		isPicture := strings.HasPrefix(a.MediaType, "image/") || strings.HasPrefix(a.MediaType, "video/")
		if a.Role == preview.Tile || !isPicture && (a.Role != sdk.Metadata || a.MediaType != "application/json") {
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
		a.ID = cmp.Or(a.ID, a.Role)
		switch {
		case !isPicture:
			s.values[a.ID] = content
		case a.Role == sdk.Hero:
			s.pictures = slices.Insert(s.pictures, 0, &picture{a, content})
		default:
			s.pictures = append(s.pictures, &picture{a, content})
		}
	}
	if len(s.pictures) == 0 || s.pictures[0].Role != sdk.Hero {
		return s, fmt.Errorf("%s has no hero picture to compare; name a bundle that a capture has made", bundle.Dir)
	}
	return s, nil
}

// name says what a side is. It has the project's whole path if the other side is another project of the same name.
func (s side) name(other side) string {
	ours, theirs := s.Manifest.Source, other.Manifest.Source
	project := ours.ProjectName
	if project == "" || project == theirs.ProjectName && ours.ProjectPath != theirs.ProjectPath {
		project = cmp.Or(ours.ProjectPath, ours.CapturePath, "the project")
	}
	return project + ", " + s.moment
}

// A pair is one picture on both sides. One of the two is nil if that side lacks it.
type pair struct {
	before, after *picture
	isHero        bool
}

// pairUp matches the heroes, whatever they are called, and the other pictures by their ids.
func pairUp(before, after []*picture) []pair {
	pairs := []pair{{before: before[0], after: after[0], isHero: true}}
	unmatched := slices.Clone(before[1:])
	for _, is := range after[1:] {
		p := pair{after: is}
		if i := slices.IndexFunc(unmatched, func(was *picture) bool { return was.ID == is.ID }); i >= 0 {
			p.before = unmatched[i]
			unmatched = slices.Delete(unmatched, i, i+1)
		}
		pairs = append(pairs, p)
	}
	for _, was := range unmatched {
		pairs = append(pairs, pair{before: was})
	}
	return pairs
}

// compare drafts the bundle of a diff.
func compare(before, after side) (*draft, preview.Changes, error) {
	was, is := before.Warnings(), after.Warnings()
	changes := preview.Changes{
		Before: before.Manifest.BundleID, After: after.Manifest.BundleID,
		BeforeName: before.name(after), AfterName: after.name(before),
		Values:        compareFields("", before.values, after.values),
		WarningsAdded: without(is, was), WarningsRemoved: without(was, is),
	}
	m := after.Manifest
	d := &draft{manifest: preview.Manifest{
		BundleKind: preview.Diff, Software: m.Software, Recipe: m.Recipe, Generator: m.Generator, Source: m.Source,
	}}
	var changedPictures, changedPixels, heroArtifacts int
	for _, p := range pairUp(before.pictures, after.pictures) {
		change, err := d.addPair(p)
		if err != nil {
			return nil, changes, fmt.Errorf("cannot compare the pictures %q: %w", change.ID, err)
		}
		changes.Pictures = append(changes.Pictures, change)
		if change.Changed {
			changedPictures, changedPixels = changedPictures+1, changedPixels+change.Pixels.Changed
		} else if p.isHero {
			heroArtifacts = len(d.manifest.Artifacts)
		}
		if change.Pixels.Fraction > changes.Pixels.Fraction {
			changes.Pixels = change.Pixels
		}
	}
	// Whoever looks only at the first pictures must see a change, so a hero that has none goes last.
	d.manifest.Artifacts = slices.Concat(d.manifest.Artifacts[heroArtifacts:], d.manifest.Artifacts[:heroArtifacts])

	changes.Changed = changedPictures+len(changes.Values)+len(changes.WarningsAdded)+len(changes.WarningsRemoved) > 0
	d.summary = preview.Summary{Headline: changes.Headline(), Warnings: is}
	d.summary.Facts = fmt.Appendf(nil, `{"changed":%t,"changed_pictures":%d,"changed_pixels":%d,"changed_values":%d}`,
		changes.Changed, changedPictures, changedPixels, len(changes.Values))
	listing, err := plainjson.Document(changes, "  ")
	d.add(preview.Artifact{
		ID: "changes", Role: preview.DiffJSON, Label: "What changed", MediaType: "application/json", Path: "changes.json",
	}, listing)
	d.manifest.SourceBundles, _ = json.Marshal([]string{changes.Before, changes.After}) // strings always encode
	return d, changes, err
}

// addPair compares a pair, and adds its pictures if they differ or are the heroes.
func (d *draft) addPair(p pair) (preview.PictureChange, error) {
	change := preview.PictureChange{ID: cmp.Or(p.after, p.before).ID, Changed: true}
	switch {
	case p.before == nil:
		change.OnlyIn = preview.After
		return change, d.addTiled(p.artifact(preview.After, p.after.Artifact), p.after.content)
	case p.after == nil:
		change.OnlyIn = preview.Before
		return change, d.addTiled(p.artifact(preview.Before, p.before.Artifact), p.before.content)
	case isDecodable(p.before.Artifact) && isDecodable(p.after.Artifact):
		return d.addByPixels(p)
	}
	if change.Changed = !bytes.Equal(p.before.content, p.after.content); change.Changed || p.isHero {
		d.add(p.artifact(preview.Before, p.before.Artifact), p.before.content)
		d.add(p.artifact(preview.After, p.after.Artifact), p.after.content)
	}
	return change, nil
}

func (d *draft) addByPixels(p pair) (preview.PictureChange, error) {
	change := preview.PictureChange{ID: p.after.ID}
	before, beforeErr := decode(p.before.content)
	after, afterErr := decode(p.after.content)
	if err := cmp.Or(beforeErr, afterErr); err != nil {
		return change, err
	}
	diff := comparePixels(before, after)
	change.Changed, change.Pixels = diff.pixels.Changed > 0, diff.pixels
	change.BeforeSize, change.AfterSize = sizeOf(before), sizeOf(after)
	if !change.Changed && !p.isHero {
		return change, nil
	}
	content, err := encodePNG(diff.picture)
	if err != nil {
		return change, err
	}
	size := sizeOf(diff.picture)
	marks := preview.Artifact{ID: change.ID, MediaType: "image/png", Path: "diff.png", Width: size[0], Height: size[1]}

	// All three are cut at the same rows, and only where there is something to see.
	all := bandsOf(size[0], size[1])
	bands := slices.DeleteFunc(slices.Clone(all), func(b band) bool {
		return !slices.Contains(diff.changedRows[b.top:b.bottom], true)
	})
	if len(bands) == 0 {
		bands = all[:min(len(all), 1)]
	}
	add := func(role string, from picture, pixels *image.NRGBA) error {
		a := p.artifact(role, from.Artifact)
		d.add(a, from.content)
		if bandsOf(pixels.Rect.Dx(), pixels.Rect.Dy()) == nil {
			return nil
		}
		// A page that has grown may differ only below the end of the shorter picture, whose end then stands for it.
		if height := pixels.Rect.Dy(); len(bands) > 0 && bands[0].top >= height {
			return d.addTiles(a, pixels, []band{{height - tallestTile, height}})
		}
		return d.addTiles(a, pixels, bands)
	}
	return change, cmp.Or(add(preview.Before, *p.before, before), add(preview.After, *p.after, after),
		add(preview.DiffImage, picture{marks, content}, diff.picture))
}

func sizeOf(picture *image.NRGBA) [2]int { return [2]int{picture.Rect.Dx(), picture.Rect.Dy()} }

// artifact names a picture for its role in a diff. The heroes are plainly before, after and diff.
func (p pair) artifact(role string, a preview.Artifact) preview.Artifact {
	titles := map[string]string{preview.Before: "Before", preview.After: "After", preview.DiffImage: "Changed pixels"}
	name := role
	if !p.isHero {
		name += "-" + preview.Slug(a.ID)
	}
	a.ID, a.Role, a.Label, a.Path = name, role, titles[role]+": "+a.ID, name+path.Ext(a.Path)
	return a
}

// compareFields descends into the objects that both sides have.
func compareFields(prefix string, before, after map[string]json.RawMessage) []preview.Change {
	changes := []preview.Change{}
	names := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		var was, is map[string]json.RawMessage
		if json.Unmarshal(before[name], &was) == nil && json.Unmarshal(after[name], &is) == nil && was != nil && is != nil {
			changes = append(changes, compareFields(prefix+name+".", was, is)...)
		} else if was, is := compact(before[name]), compact(after[name]); !bytes.Equal(was, is) {
			changes = append(changes, preview.Change{Path: prefix + name, Before: was, After: is})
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
