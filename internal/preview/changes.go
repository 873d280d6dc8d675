package preview

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/flow/flow/internal/words"
)

// Changes is the JSON artifact of a diff that flow has published.
type Changes struct {
	Changed bool   `json:"changed"`
	Before  string `json:"before"` // the bundles' ids
	After   string `json:"after"`
	// BeforeName and AfterName say what the two sides are, for people.
	BeforeName string `json:"before_name"`
	AfterName  string `json:"after_name"`
	// Pixels are those of the picture that has changed most.
	Pixels Pixels `json:"pixels"`
	// Pictures has every picture and clip of either side, whether it has changed or not.
	Pictures []PictureChange `json:"pictures"`
	// Values are the facts, and the values in the producer's metadata, that differ.
	Values          []Change `json:"values"`
	WarningsAdded   []string `json:"warnings_added"`
	WarningsRemoved []string `json:"warnings_removed"`
}

// Pixels says how much of a picture has changed.
type Pixels struct {
	Changed  int     `json:"changed"`
	Fraction float64 `json:"fraction"`
	Region   [4]int  `json:"region"` // left, top, right and bottom of all changes
}

// A PictureChange says how one picture or clip differs between the sides.
type PictureChange struct {
	ID      string `json:"id"`
	Changed bool   `json:"changed"`
	// OnlyIn is [Before] or [After] if the other side lacks the picture.
	OnlyIn string `json:"only_in,omitempty"`
	// These are left out for a file that is compared only as a whole, as a clip is.
	Pixels     Pixels `json:"pixels,omitzero"`
	BeforeSize [2]int `json:"before_size,omitzero"`
	AfterSize  [2]int `json:"after_size,omitzero"`
}

// A Change is one value that differs. It is null on the side that lacks it.
type Change struct {
	Path   string          `json:"path"`
	Before json.RawMessage `json:"before"`
	After  json.RawMessage `json:"after"`
}

// Changes returns those of a diff that flow has published, and nil for any other bundle.
func (b *Bundle) Changes() *Changes {
	i := slices.IndexFunc(b.Manifest.Artifacts, func(a Artifact) bool { return a.Role == DiffJSON })
	if i < 0 || b.Manifest.Generator.EntryPoint != "flow" {
		return nil
	}
	changes, _, err := readJSON[Changes](b.Dir, b.Manifest.Artifacts[i].Path)
	if err != nil {
		return nil
	}
	if changes.Pictures == nil { // a stored diff may be of the heroes alone
		changes.Pictures = []PictureChange{{ID: "hero", Changed: changes.Pixels.Changed > 0, Pixels: changes.Pixels}}
	}
	return &changes
}

// Headline says in one line what has changed.
func (c Changes) Headline() string {
	var pictures, parts []string
	for _, p := range c.Pictures {
		if p.Changed && p.Pixels.Changed > 0 {
			pictures = append(pictures, fmt.Sprintf("%s (%s)", p.ID, p.Pixels.share()))
		} else if p.Changed {
			pictures = append(pictures, p.ID)
		}
	}
	switch {
	case len(pictures) > 0 && len(c.Pictures) == 1 && c.Pixels.Changed > 0:
		parts = append(parts, c.Pixels.share()+" of the picture")
	case len(pictures) > 0:
		parts = append(parts, strings.Join(pictures, ", "))
	}
	if n := len(c.Values); n > 0 {
		parts = append(parts, words.Plural(n, "value"))
	}
	if n := len(c.WarningsAdded) + len(c.WarningsRemoved); n > 0 {
		parts = append(parts, words.Plural(n, "warning"))
	}
	if len(parts) == 0 {
		return "Nothing has changed"
	}
	return "Changed: " + strings.Join(parts, ", ")
}

// share is rounded so that a little is never none, and nearly all is never all.
func (p Pixels) share() string {
	if p.Fraction < 0.001 {
		return words.Plural(p.Changed, "pixel")
	}
	return fmt.Sprintf("%g%%", math.Floor(1000*p.Fraction)/10)
}

// Lines names the two sides, and then says what has changed, with a line for each picture, warning and value.
func (c Changes) Lines() []string {
	lines := []string{"Before: " + cmp.Or(c.BeforeName, c.Before), "After: " + cmp.Or(c.AfterName, c.After)}
	for _, p := range c.Pictures {
		lines = append(lines, p.ID+": "+p.describe())
	}
	for _, warning := range c.WarningsAdded {
		lines = append(lines, "New warning: "+warning)
	}
	for _, warning := range c.WarningsRemoved {
		lines = append(lines, "No longer a warning: "+warning)
	}
	for _, value := range c.Values {
		lines = append(lines, strings.TrimPrefix(value.Path, "facts.")+": "+value.describe())
	}
	return lines
}

func (p PictureChange) describe() string {
	switch {
	case p.OnlyIn != "":
		return "there only " + p.OnlyIn
	case !p.Changed:
		return "looks the same"
	case p.Pixels.Changed == 0:
		return "the file differs"
	}
	r := p.Pixels.Region
	text := fmt.Sprintf("%s changed, between (%d, %d) and (%d, %d)", p.Pixels.share(), r[0], r[1], r[2], r[3])
	if was, is := p.BeforeSize, p.AfterSize; was != is {
		text += fmt.Sprintf("; it was %d × %d, and is %d × %d", was[0], was[1], is[0], is[1])
	}
	return text
}

func (c Change) describe() string {
	switch was, is := valueText(c.Before), valueText(c.After); {
	case was == "null":
		return "added, " + is
	case is == "null":
		return "removed, was " + was
	default:
		return was + " → " + is
	}
}

// valueText keeps a string's quotes, without which an empty one could not be seen.
func valueText(value json.RawMessage) string {
	if len(value) == 0 {
		return "null"
	} else if value[0] == '"' {
		return string(value)
	}
	return factText(value)
}
