package publish

import (
	"image"
	"image/color"
	"slices"
	"strings"
	"testing"

	"github.com/flow/flow/internal/preview"
	"github.com/flow/flow/sdk"
)

// drawn returns a transparent picture with white dots.
func drawn(t *testing.T, id string, width, height int, dots ...image.Point) *picture {
	pixels := image.NewNRGBA(image.Rect(0, 0, width, height))
	for _, dot := range dots {
		pixels.Set(dot.X, dot.Y, color.White)
	}
	content, err := encodePNG(pixels)
	if err != nil {
		t.Fatal(err)
	}
	a := preview.Artifact{ID: id, Role: id, MediaType: "image/png", Path: id + ".png", Width: width, Height: height}
	return &picture{a, content}
}

func TestEveryChangeIsTold(t *testing.T) {
	hero := drawn(t, sdk.Hero, 400, 400)
	clip := func(content string) *picture {
		return &picture{preview.Artifact{ID: "turntable", MediaType: "video/mp4", Path: "a.mp4"}, []byte(content)}
	}
	for _, c := range []struct {
		before, after  []*picture
		headline, line string
		first          string // the artifact
	}{
		{
			[]*picture{hero, clip("a")}, []*picture{hero, clip("a")},
			"Nothing has changed", "turntable: looks the same", "before",
		},
		{
			[]*picture{hero}, []*picture{drawn(t, sdk.Hero, 400, 400, image.Pt(3, 4))},
			"Changed: 1 pixel of the picture", "hero: 1 pixel changed, between (3, 4) and (4, 5)", "before",
		},
		{
			[]*picture{hero}, []*picture{drawn(t, sdk.Hero, 400, 500)},
			"Changed: 20% of the picture", "it was 400 × 400, and is 400 × 500", "before",
		},
		{
			[]*picture{hero, drawn(t, "top", 2, 2)}, []*picture{hero, drawn(t, "top", 2, 2, image.Pt(0, 0))},
			"Changed: top (25%)", "hero: looks the same", "before-top",
		},
		{
			[]*picture{hero, drawn(t, "top", 2, 2)}, []*picture{hero, drawn(t, "left", 2, 2)},
			"Changed: left, top", "left: there only after\ntop: there only before", "after-left",
		},
		{
			[]*picture{hero, clip("a")}, []*picture{hero, clip("b")},
			"Changed: turntable", "turntable: the file differs", "before-turntable",
		},
	} {
		d, changes, err := compare(side{Bundle: &preview.Bundle{}, pictures: c.before},
			side{Bundle: &preview.Bundle{}, pictures: c.after})
		if err != nil {
			t.Fatal(err)
		}
		lines, first := strings.Join(changes.Lines(), "\n"), d.manifest.Artifacts[0].ID
		if d.summary.Headline != c.headline || !strings.Contains(lines, c.line) || first != c.first ||
			changes.Changed != strings.HasPrefix(c.headline, "Changed") {
			t.Errorf("got %q, with %s first, and:\n%s\nwant %q, %s and %q",
				d.summary.Headline, first, lines, c.headline, c.first, c.line)
		}
	}
}

func TestAPageThatHasGrownIsComparedInTiles(t *testing.T) {
	d, _, err := compare(side{Bundle: &preview.Bundle{}, pictures: []*picture{drawn(t, sdk.Hero, 8, 2100)}},
		side{Bundle: &preview.Bundle{}, pictures: []*picture{drawn(t, sdk.Hero, 8, 4560)}})
	if err != nil {
		t.Fatal(err)
	}
	got := Pictures(&preview.Bundle{Manifest: d.manifest})
	want := []string{
		"artifacts/before-rows-1500-2100.png", "artifacts/after-rows-1500-3060.png", "artifacts/after-rows-3000-4560.png",
		"artifacts/diff-rows-1500-3060.png", "artifacts/diff-rows-3000-4560.png",
	}
	if !slices.Equal(got, want) {
		t.Errorf("the pictures are %q, want %q", got, want)
	}
}

func TestTilesCoverALongPictureAndOverlap(t *testing.T) {
	for height := tallestWhole + 1; height <= longestSide; height++ {
		covered := tileOverlap
		for _, b := range bandsOf(390, height) {
			if b.top != covered-tileOverlap || b.bottom-b.top > tallestTile || b.bottom-b.top < tallestTile/2 {
				t.Fatalf("after row %d comes %+v", covered, b)
			}
			covered = b.bottom
		}
		if covered != height {
			t.Fatalf("the tiles end at row %d of %d", covered, height)
		}
	}
}
