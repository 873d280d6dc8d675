package web

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flow/flow/sdk"
)

// facts name each device's measures apart, since a fact is a string, a number or a bool.
type facts struct {
	Title          string `json:"title"`
	Status         int    `json:"status"`
	Path           string `json:"path"` // after any redirects
	ConsoleErrors  int    `json:"console_errors"`
	Exceptions     int    `json:"exceptions"`
	FailedRequests int    `json:"failed_requests"`

	DesktopHeight   *int `json:"desktop_height,omitempty"`
	DesktopOverflow *int `json:"desktop_overflow,omitempty"`
	TabletHeight    *int `json:"tablet_height,omitempty"`
	TabletOverflow  *int `json:"tablet_overflow,omitempty"`
	PhoneHeight     *int `json:"phone_height,omitempty"`
	PhoneOverflow   *int `json:"phone_overflow,omitempty"`
}

// report writes the pictures, the first as the hero, and says what they show.
func report(outDir string, s *site, shots []shot) (sdk.Rendering, error) {
	r := sdk.Rendering{Dependencies: s.dependencies(), Volatile: s.usedNetwork()}
	var all problems
	for _, shot := range shots {
		artifact, err := shot.write(outDir)
		if err != nil {
			return r, err
		}
		r.Artifacts = append(r.Artifacts, artifact)
		for _, p := range shot.problems {
			all.add(p.kind, p.text)
		}
		if advice := shot.advice(); advice != "" {
			r.NextActions = append(r.NextActions, advice)
		}
	}
	r.Artifacts[0].Role = sdk.Hero
	r.Warnings = warnings(all, shots)

	f := factsOf(s, all, shots)
	r.Headline = cmp.Or(f.Title, "An untitled page") + ", on " + deviceNames(shots)
	var err error
	r.Facts, err = json.Marshal(f)
	return r, err
}

func (s shot) write(outDir string) (sdk.Artifact, error) {
	size, err := png.DecodeConfig(bytes.NewReader(s.png))
	if err != nil {
		return sdk.Artifact{}, fmt.Errorf("the browser's screenshot is damaged: %w", err)
	}
	d := s.device
	a := sdk.Artifact{
		ID: d.name, Role: sdk.Gallery, Label: fmt.Sprintf("On a %s, %d × %d", d.name, d.width, d.height),
		MediaType: "image/png", Path: d.name + ".png", Width: size.Width, Height: size.Height, Method: "chromium",
	}
	return a, os.WriteFile(filepath.Join(outDir, a.Path), s.png, 0o644)
}

// advice is for a flaw that the picture shows truly, but that is easy to miss in it.
func (s shot) advice() string {
	switch d, l := s.device, s.layout; {
	case l.overflow() > 0:
		return fmt.Sprintf("On a %s the page scrolls sideways by %d pixels: find what is too wide", d.name, l.overflow())
	case d.mobile && l.Width > d.width:
		return fmt.Sprintf(`A %s shrinks the page from %d pixels: add <meta name="viewport" content="width=device-width">`,
			d.name, l.Width)
	}
	return ""
}

func factsOf(s *site, all problems, shots []shot) facts {
	hero := shots[0]
	f := facts{
		Title: oneLine(hero.layout.Title), Status: hero.document.status, Path: oneLine(s.name(hero.document.url)),
		ConsoleErrors: all.count(consoleError), Exceptions: all.count(exception), FailedRequests: all.count(failedRequest),
	}
	for _, shot := range shots {
		switch height, overflow := new(shot.layout.ScrollHeight), new(shot.layout.overflow()); shot.device.name {
		case "desktop":
			f.DesktopHeight, f.DesktopOverflow = height, overflow
		case "tablet":
			f.TabletHeight, f.TabletOverflow = height, overflow
		case "phone":
			f.PhoneHeight, f.PhoneOverflow = height, overflow
		}
	}
	return f
}

// warnings tells each problem once, and the first few of each kind, so that a noisy kind hides no other.
func warnings(all problems, shots []shot) []string {
	const mostOfAKind = 8
	var list []string
	for _, k := range kinds() {
		var lines []string
		for _, p := range all {
			if p.kind == k {
				lines = append(lines, warning(p, shots))
			}
		}
		if len(lines) > mostOfAKind {
			lines = append(lines[:mostOfAKind], fmt.Sprintf("%s: and at least %d more", k, len(lines)-mostOfAKind))
		}
		slices.Sort(lines[:min(len(lines), mostOfAKind)]) // requests end in any order
		list = append(list, lines...)
	}
	return list
}

func warning(p problem, shots []shot) string {
	affected := slices.DeleteFunc(slices.Clone(shots), func(s shot) bool { return !slices.Contains(s.problems, p) })
	if len(affected) == len(shots) {
		return fmt.Sprintf("%s: %s", p.kind, p.text)
	}
	return fmt.Sprintf("%s on %s: %s", p.kind, deviceNames(affected), p.text)
}

func deviceNames(shots []shot) string {
	var names []string
	for _, s := range shots {
		names = append(names, s.device.name)
	}
	return strings.Join(names, ", ")
}
