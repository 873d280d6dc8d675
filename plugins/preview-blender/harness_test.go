package blender

import (
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/flow/flow/internal/testing/blendertest"
	"github.com/flow/flow/sdk"
)

// The tests share one Blender, which is quick, and also shows that no render affects the next.
var (
	shared  = New()
	tempDir string
)

func TestMain(m *testing.M) {
	var err error
	if tempDir, err = os.MkdirTemp("", "preview-blender-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(tempDir)
	defer shared.Close()
	m.Run()
}

var makeScenes = sync.OnceValue(func() error {
	script, err := os.ReadFile("testdata/scenes.py")
	if err != nil {
		return err
	}
	must(os.Mkdir(filepath.Join(tempDir, "scenes"), 0o755))
	return blendertest.Run(filepath.Join(tempDir, "scenes"), string(script))
})

func must(err error) {
	if err != nil {
		panic(err)
	}
}

// scene returns the path of something that testdata/scenes.py has made.
func scene(t testing.TB, name string) string {
	t.Helper()
	blendertest.Require(t)
	if err := makeScenes(); err != nil {
		t.Fatal(err)
	}
	return filepath.Join(tempDir, "scenes", name)
}

// copyOf returns a copy of a folder of scenes, for a test to change.
func copyOf(t *testing.T, folder string) string {
	t.Helper()
	dir := t.TempDir()
	must(os.CopyFS(dir, os.DirFS(scene(t, folder))))
	return dir
}

func replace(path, with string) {
	content, err := os.ReadFile(with)
	must(err)
	must(os.WriteFile(path, content, 0o644))
}

const small = `{"width": 96, "samples": 2}`

func newJob(t testing.TB, project, recipe, options string) sdk.Job {
	return sdk.Job{
		Settings: sdk.Settings{TempDir: tempDir, Options: json.RawMessage(options)},
		Project:  project, Recipe: recipe, OutDir: t.TempDir(),
	}
}

type preview struct {
	sdk.Rendering
	t   testing.TB
	dir string
}

func render(t testing.TB, project, recipe, options string) preview {
	t.Helper()
	return renderWith(t, shared, newJob(t, project, recipe, options))
}

func renderWith(t testing.TB, p *Producer, job sdk.Job) preview {
	t.Helper()
	rendering, err := p.Render(t.Context(), job)
	if err != nil {
		t.Fatal(err)
	}
	return preview{rendering, t, job.OutDir}
}

func (p preview) artifact(id string) (sdk.Artifact, string) {
	p.t.Helper()
	i := slices.IndexFunc(p.Artifacts, func(a sdk.Artifact) bool { return a.ID == id })
	if i < 0 {
		p.t.Fatalf("no artifact %s among %v", id, p.Artifacts)
	}
	return p.Artifacts[i], filepath.Join(p.dir, p.Artifacts[i].Path)
}

func (p preview) picture(id string) image.Image {
	p.t.Helper()
	artifact, path := p.artifact(id)
	picture := readPNG(path)
	if size := picture.Bounds().Size(); size != image.Pt(artifact.Width, artifact.Height) {
		p.t.Errorf("%s is %v, but is declared as %dx%d", id, size, artifact.Width, artifact.Height)
	}
	return picture
}

func readPNG(path string) image.Image {
	file, err := os.Open(path)
	must(err)
	defer file.Close()
	picture, err := png.Decode(file)
	must(err)
	return picture
}

// extent returns the rectangle around the pixels of a color: red, green or blue.
func extent(picture image.Image, color string) image.Rectangle {
	var found image.Rectangle
	for y := range picture.Bounds().Dy() {
		for x := range picture.Bounds().Dx() {
			if colorAt(picture, x, y) == color {
				found = found.Union(image.Rect(x, y, x+1, y+1))
			}
		}
	}
	return found
}

func colorAt(picture image.Image, x, y int) string {
	const lead = 0x2000
	switch r, g, b, _ := picture.At(x, y).RGBA(); {
	case r > max(g, b)+lead:
		return "red"
	case g > max(r, b)+lead:
		return "green"
	case b > max(r, g)+lead:
		return "blue"
	}
	return "other"
}

// wantColor checks the middle of pictures, a little above which the cube's top is lit.
func (p preview) wantColor(want string, ids ...string) {
	p.t.Helper()
	for _, id := range ids {
		picture := p.picture(id)
		x, y := picture.Bounds().Dx()/2, picture.Bounds().Dy()*2/5
		if got := colorAt(picture, x, y); got != want {
			p.t.Errorf("%s is %s (%v), want %s", id, got, picture.At(x, y), want)
		}
	}
}

// wantFramed checks that the red cube is whole and large.
func (p preview) wantFramed(ids ...string) {
	p.t.Helper()
	for _, id := range ids {
		picture := p.picture(id)
		if cube := extent(picture, "red"); !cube.In(picture.Bounds().Inset(1)) || cube.Dy() < picture.Bounds().Dy()*2/3 {
			p.t.Errorf("in %s the cube takes %v of %v", id, cube, picture.Bounds())
		}
	}
}

// wantWarnings checks that there is exactly one warning for each part of a text.
func (p preview) wantWarnings(parts ...string) {
	p.t.Helper()
	all := strings.Join(p.Warnings, "\n")
	lacking := slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(all, part) })
	if lacking || len(p.Warnings) != len(parts) {
		p.t.Errorf("the warnings are:\n%s\nwant %q", all, parts)
	}
}

func (p preview) wantDependencies(dir string, names ...string) {
	p.t.Helper()
	var want []string
	for _, name := range names {
		want = append(want, filepath.Join(dir, name))
	}
	if !slices.Equal(p.Dependencies, want) {
		p.t.Errorf("the dependencies are %q, want %q", p.Dependencies, want)
	}
}

func (p preview) wantFact(name, want string) {
	p.t.Helper()
	var facts map[string]any
	must(json.Unmarshal(p.Facts, &facts))
	if got := fmt.Sprint(facts[name]); got != want {
		p.t.Errorf("the fact %s is %s, want %s", name, got, want)
	}
}

func (p preview) wantObject(name, want string) {
	p.t.Helper()
	_, path := p.artifact("scene")
	content, err := os.ReadFile(path)
	must(err)
	var objects map[string]map[string]any
	must(json.Unmarshal(content, &objects))
	if got := fmt.Sprint(objects[name]); !strings.Contains(got, want) {
		p.t.Errorf("%s is %s, want %s", name, got, want)
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got the error %v, want one with %q", err, part)
	}
}
