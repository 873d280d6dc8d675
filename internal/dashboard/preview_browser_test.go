package dashboard_test

import (
	"bytes"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/dashboard"
	"github.com/flow/flow/internal/preview"
)

func testMovedPage(t *testing.T, b tab) {
	s := newSession(t)
	s.bundle("b1", picture(t, "hero", 11))
	s.bundle("b2", picture(t, "hero", 12), picture(t, "gallery", 13), b.clip(),
		newFile("metadata", "application/json", "scene.json", []byte("{}")))
	s.push(preview.Step{BundleID: "b1"}, preview.Step{BundleID: "b2"})
	page, err := dashboard.WritePreview(s.dir, filepath.Join(t.TempDir(), "page.html"))
	check(t, err)
	check(t, os.RemoveAll(filepath.Join(s.dir, "../..")))

	b.visit((&url.URL{Scheme: "file", Path: page}).String())
	b.awaitWidths("main", "12,11,12,13,12,11")
	b.await(`document.querySelector("video").videoWidth`, "300")
	b.awaitAll("a[href]", `e.getAttribute("href")`, "#timeline,data:application/json;base64,e30=")
}

func TestASharedPageKeepsToItsLimit(t *testing.T) {
	// These bytes are "+" in base64, which takes the most room in a page.
	heavy := func(kilobytes int) file {
		return newFile("hero", "image/png", "hero.png", bytes.Repeat([]byte{0xfb, 0xef, 0xbe}, kilobytes*1000/3))
	}
	s := newSession(t)
	s.bundle("old", heavy(1200))
	s.bundle("new", picture(t, "hero", 12))
	s.push(append(slices.Repeat([]preview.Step{{BundleID: "old"}}, 4), preview.Step{BundleID: "new"})...)
	path, err := dashboard.WritePreview(s.dir, "")
	check(t, err)
	page, err := os.ReadFile(path)
	check(t, err)
	_, oldest, _ := strings.Cut(string(page), `id="step-2"`)
	if len(page) > 25_000_000 || bytes.Count(page, []byte("left out")) != 2 || strings.Count(oldest, "left out") != 2 {
		t.Errorf("the page has %d bytes, and must leave out the two oldest pictures", len(page))
	}

	huge := s.bundle("huge", heavy(4000))
	if _, err := dashboard.WritePreview(huge, ""); !errors.Is(err, dashboard.ErrTooLarge) {
		t.Errorf("got %v for a picture that does not fit", err)
	}
	_, err = dashboard.WriteLinkedPreview(huge, "")
	check(t, err)
}

func testLongPictures(t *testing.T, b tab) {
	whole, top, bottom := picture(t, "hero", 11), picture(t, "top", 12), picture(t, "bottom", 13)
	whole.ID, top.TileOf, bottom.TileOf = "phone", "phone", "phone"
	s := newSession(t)
	s.bundle("b1", whole, top, bottom)
	s.push(preview.Step{BundleID: "b1"})
	for _, page := range pagesOf(t, s.dir) {
		b.visit(page)
		b.awaitWidths("#bundle", "12,13")
		b.awaitWidths("#timeline", "12")
	}
}

func testClipPlaysOn(t *testing.T, b tab) {
	s, clip := newSession(t), b.clip()
	s.bundle("b1", picture(t, "hero", 11), clip)
	s.bundle("b2", picture(t, "hero", 12), clip)
	s.push(preview.Step{BundleID: "b1"})
	b.visit(watch(t, s.dir).link)
	b.await(`location.href.includes("token")`, "false")
	b.eval(`(window.clip = document.querySelector("video")).play()`)
	b.eval(`window.first = clip.currentSrc`)
	s.push(preview.Step{BundleID: "b2"})
	b.await(`[clip.isConnected, clip.currentSrc !== first, clip.paused, clip.played.length > 0]`, "true,true,false,true")
}

func testWipeClipAndFailure(t *testing.T, b tab) {
	m := newMachine(t)
	id, _ := m.spawn(`workflow "paint" {}
code "paint" { script = "printf ${self.visit < 3 ? "ff0000" : "mauve"} > wall.swatch" }
preview "look" {
  producer      = "swatch"
  project       = "wall.swatch"
  allow_failure = true
  options { size = 100 * self.visit }
}
gate "again" {
  accept   = !stage.look.ok
  feedback = "Again."
  back_to  = "paint"
  max      = 2
}`)
	m.await(id, event.Succeeded, "")
	manifests, err := filepath.Glob(filepath.Join(m.runs, id, "previews/swatch/quick/*", preview.ManifestFile))
	check(t, err)
	for _, path := range manifests {
		bundle, err := preview.OpenBundle(filepath.Dir(path))
		check(t, err)
		bundle.Manifest.Artifacts = append(bundle.Manifest.Artifacts, preview.Artifact{MediaType: "video/mp4", Duration: 3})
		write(t, path, encode(t, bundle.Manifest))
	}

	b.open(m.dashboard(), "/runs/"+id)
	b.awaitWidths(".compare", "200,100")
	const box = `document.querySelector(".%s img").getBoundingClientRect()`
	b.await(fmt.Sprintf(`((was, is) => [is.top - was.top, is.left - was.left, Math.round(10 * is.height / was.height)])(`+
		box+", "+box+")", "before", "after"), "0,0,20")
	b.awaitIn(".viewer:has(.compare)", "Out of date: visit 3", "Play the clip (3.0 s)")
	b.press("Play the clip")
	b.awaitIn("main", "look, frame 1")
}
