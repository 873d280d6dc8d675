package blender

import (
	"bytes"
	"fmt"
	"image"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/flow/flow/internal/testing/blendertest"
)

func TestQuickShowsARedCube(t *testing.T) {
	p := render(t, scene(t, "red.blend"), "quick", small)
	p.wantColor("red", "hero", "solid")
	p.wantWarnings()
	p.wantDependencies("")
	p.wantFact("bounds_min", "-1, -1, -1")
	p.wantFact("lights", "1")
	p.wantObject("Cube", "map[colors:[#e70000] dimensions:[2 2 2] location:[0 0 0] materials:[Material] "+
		"rotation:[0 0 0] triangles:12 type:MESH visible:true]")
	if want := "red.blend: 3 objects, 12 triangles"; p.Headline != want {
		t.Errorf("the headline is %q, want %q", p.Headline, want)
	}
	if hero, _ := p.artifact("hero"); hero.Method != "eevee" {
		t.Errorf("%s made the hero", hero.Method)
	}
}

func TestSizes(t *testing.T) {
	for options, want := range map[string]image.Point{
		``:                            {640, 360},
		`{"height": 90}`:              {160, 90},
		`{"height": 1280}`:            {1280, 720},
		`{"width": 33, "height": 77}`: {33, 77},
	} {
		if got := render(t, scene(t, "red.blend"), "draft", options).picture("hero").Bounds().Size(); got != want {
			t.Errorf("%s gave %v, want %v", options, got, want)
		}
	}
}

func TestQuadFramesWhatStandsOnAFloor(t *testing.T) {
	p := render(t, scene(t, "floor.blend"), "quad", small)
	p.wantFramed("hero", "front", "right", "top")
	p.wantWarnings()
}

func TestTurntableTurns(t *testing.T) {
	const options = `{"width": 97, "height": 65, "steps": 9}`
	p := render(t, scene(t, "bare.blend"), "turntable", options)
	p.wantFramed("hero")
	p.wantWarnings()
	clip, path := p.artifact("turntable")
	if clip.Width != 96 || clip.Height != 64 || clip.DurationSeconds != 0.75 || clip.MediaType != "video/mp4" {
		t.Errorf("the clip is %+v", clip)
	}

	frames := t.TempDir()
	must(blendertest.Run(frames, fmt.Sprintf(`
import bpy, os
scene = bpy.context.scene
editor = scene.sequence_editor_create()
strip = (editor.strips if bpy.app.version >= (5, 0) else editor.sequences).new_movie("Clip", %q, 1, 1)
assert strip.frame_duration == 9, strip.frame_duration
scene.render.resolution_x, scene.render.resolution_y, scene.frame_end = 96, 64, 2
scene.render.filepath = os.path.abspath("#")
bpy.ops.render.render(animation=True)`, path)))
	first := extent(readPNG(filepath.Join(frames, "1.png")), "red")
	second := extent(readPNG(filepath.Join(frames, "2.png")), "red")
	if first.Empty() || second.Empty() || first == second {
		t.Errorf("the cube takes %v and then %v", first, second)
	}

	// A diff compares clips as files.
	_, again := render(t, scene(t, "bare.blend"), "turntable", options).artifact("turntable")
	was, err := os.ReadFile(path)
	must(err)
	if is, _ := os.ReadFile(again); !bytes.Equal(was, is) {
		t.Error("the same scene gave another file")
	}
}

func TestACameraAndLightsAreAddedAndNamed(t *testing.T) {
	p := render(t, scene(t, "bare.blend"), "quick", small)
	p.wantFramed("hero", "solid")
	p.wantWarnings("no camera", "no light")
	p.wantFact("objects", "1")
	render(t, scene(t, "hidden.blend"), "draft", small).wantWarnings("nothing to render")
}

func TestFactsAreThoseOfTheRender(t *testing.T) {
	p := render(t, scene(t, "subdivided.blend"), "draft", small)
	p.wantFact("triangles", "48")
	p.wantFact("size", "2, 2, 2")
	p.wantObject("Suzanne", "visible:false")
	render(t, scene(t, "editing.blend"), "draft", small).wantFact("triangles", "12")
}

func TestFrameAndCamera(t *testing.T) {
	project := scene(t, "animated.blend")
	p := render(t, project, "draft", `{"width": 96, "frame": 9}`)
	p.wantColor("green", "hero")
	p.wantObject("Cube", "location:[0 0 0.5]")

	p = render(t, project, "draft", `{"width": 96, "frame": 20}`)
	p.wantFact("camera", "Blind")
	p.wantColor("other", "hero")
	render(t, project, "draft", `{"width": 96, "frame": 20, "camera": "Camera"}`).wantColor("green", "hero")

	_, err := shared.Render(t.Context(), newJob(t, project, "draft", `{"camera": "Crane"}`))
	wantError(t, err, `"Crane", but the scene's cameras are: Blind, Camera`)
}

func TestSolidShowsTheBaseColorThroughAGroup(t *testing.T) {
	render(t, scene(t, "grouped.blend"), "draft", small).wantColor("green", "hero")
}

func TestTexturesAreReadAnew(t *testing.T) {
	dir := copyOf(t, "textured")
	project, skin := filepath.Join(dir, "scene.blend"), filepath.Join(dir, "skin.png")
	const cycles = `{"width": 96, "samples": 2, "engine": "cycles"}`
	render(t, project, "quick", cycles).wantColor("green", "hero", "solid")
	replace(skin, scene(t, "blue.png"))
	render(t, project, "quick", cycles).wantColor("blue", "hero", "solid")

	must(os.WriteFile(skin, []byte("junk"), 0o644))
	render(t, project, "draft", small).wantWarnings(skin + " cannot be read")

	must(os.Remove(skin))
	p := render(t, project, "draft", small)
	p.wantWarnings(skin + " is missing")
	p.wantDependencies(dir, "skin.png")
	p.wantFact("missing_files", "1")
}

func TestLibrariesAreReadAnew(t *testing.T) {
	dir := copyOf(t, "linked")
	project, model := filepath.Join(dir, "scene.blend"), filepath.Join(dir, "lib/model.blend")
	p := render(t, project, "draft", small)
	p.wantColor("green", "hero")
	p.wantWarnings()
	p.wantDependencies(dir, "lib/deep/paint.blend", "lib/deep/skin.png", "lib/model.blend")

	replace(model, scene(t, "red.blend"))
	render(t, project, "draft", small).wantColor("red", "hero")

	replace(model, scene(t, "renamed.blend"))
	render(t, project, "draft", small).wantWarnings(`"Cube" is missing from the library`, "nothing to render")

	must(os.Remove(model))
	render(t, project, "draft", small).wantWarnings(model+" is missing", "nothing to render")
}

func TestTilesAndSequencesAreExpanded(t *testing.T) {
	p := render(t, scene(t, "series/scene.blend"), "draft", small)
	p.wantDependencies(scene(t, "series"),
		"frames", "frames/f01.png", "frames/f02.png", "tiles", "tiles/t.1001.png", "tiles/t.1002.png")
	p.wantWarnings("t.1002.png is missing")
}

func TestImports(t *testing.T) {
	for name, want := range map[string]struct {
		color        string
		dependencies []string
	}{
		"cube.glb":  {"red", nil},
		"cube.gltf": {"green", []string{"cube.bin", "my skin.png"}},
		"cube.obj":  {"green", []string{"cube.mtl", "my skin.png"}},
		"cube.fbx":  {"green", []string{"my skin.png"}},
		"cube.ply":  {"blue", nil},
		"cube.stl":  {"other", nil},
	} {
		t.Run(name, func(t *testing.T) {
			dir := copyOf(t, "models")
			p := render(t, filepath.Join(dir, name), "draft", small)
			p.wantColor(want.color, "hero")
			p.wantFact("triangles", "12")
			p.wantWarnings("no camera")
			p.wantDependencies(dir, want.dependencies...)

			if slices.Contains(want.dependencies, "my skin.png") {
				must(os.Remove(filepath.Join(dir, "my skin.png")))
				p = render(t, filepath.Join(dir, name), "draft", small)
				p.wantWarnings("no camera", "my skin.png is missing")
				p.wantDependencies(dir, want.dependencies...)
			}
		})
	}
}

func TestAScenesTrapsDoNothing(t *testing.T) {
	project := filepath.Join(t.TempDir(), "scene.blend")
	replace(project, scene(t, "traps/scene.blend"))
	snapshot := func() (files []string) {
		must(filepath.WalkDir(filepath.Dir(project), func(path string, entry fs.DirEntry, err error) error {
			must(err)
			info, err := entry.Info()
			files = append(files, fmt.Sprint(path, info.ModTime()))
			return err
		}))
		return files
	}
	before := snapshot()
	plain := render(t, scene(t, "red.blend"), "draft", small).picture("hero")

	p := render(t, project, "quick", small)
	p.wantColor("red", "hero", "solid")
	p.wantWarnings("sequencer", "Freestyle", `script "setup.py"`, `driver of location[0] on "Cube"`, `simulation "Cloth"`)
	p.wantObject("Cube", "location:[0 0.25 0]")
	if after := snapshot(); !slices.Equal(before, after) {
		t.Errorf("the project's folder went from %q to %q", before, after)
	}
	if written, _ := os.ReadDir(p.dir); len(written) != len(p.Artifacts) {
		t.Errorf("wrote %v", written)
	}
	_, hero := p.artifact("hero")
	if content, _ := os.ReadFile(hero); bytes.Contains(content, []byte("scene.blend")) {
		t.Error("the picture holds the project's path")
	}

	next := render(t, scene(t, "red.blend"), "draft", small)
	next.wantWarnings()
	if !reflect.DeepEqual(next.picture("hero"), plain) {
		t.Error("one scene changed the picture of the next")
	}
}
