package blender

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/flow/flow/internal/testing/blendertest"
	"github.com/flow/flow/sdk"
)

func TestCheckWarmsTheWorker(t *testing.T) {
	project := scene(t, "red.blend")
	health, err := shared.Check(t.Context(), sdk.Settings{TempDir: tempDir})
	if err != nil || health.Status != sdk.Ready || strings.Count(health.ToolVersion, ".") != 2 {
		t.Fatalf("got %+v, %v", health, err)
	}
	if info, err := os.Lstat(health.ToolFiles[0]); err != nil || !info.Mode().IsRegular() {
		t.Errorf("the tool is %v, %v", info, err)
	}
	checked := shared.worker
	render(t, project, "draft", small)
	if shared.worker != checked {
		t.Error("the render started another Blender")
	}
}

func TestCheckExplains(t *testing.T) {
	broken := t.TempDir()
	must(os.WriteFile(filepath.Join(broken, "blender"), []byte("#!/bin/sh\necho no libfoo >&2; exit 127\n"), 0o755))
	for _, c := range []struct {
		path, options string
		status        sdk.Status
		problem       string
	}{
		{t.TempDir(), ``, sdk.Absent, "not on PATH"},
		{broken, ``, sdk.Unusable, "exit status 127, after printing: no libfoo"},
		{broken, `{"width": 5000}`, sdk.Unusable, "width must be a whole number from 16 to 1280, not 5000"},
		{broken, `{"samples": 1.5}`, sdk.Unusable, "samples must be a whole number"},
		{broken, `{"engine": "luxcore"}`, sdk.Unusable, "eevee or cycles"},
	} {
		settings := sdk.Settings{TempDir: t.TempDir(), Env: map[string]string{"PATH": c.path}, Options: []byte(c.options)}
		health, err := New().Check(t.Context(), settings)
		if err != nil || health.Status != c.status || !strings.Contains(health.Problem, c.problem) || health.Remedy == "" {
			t.Errorf("got %+v, %v; want %s: %s", health, err, c.status, c.problem)
		}
		if left, _ := os.ReadDir(settings.TempDir); len(left) > 0 {
			t.Errorf("left %v", left)
		}
	}
}

func TestTheApplicationIsFoundWithoutPath(t *testing.T) {
	home := t.TempDir()
	app := filepath.Join(home, "Applications/Blender.app/Contents/MacOS/Blender")
	must(os.MkdirAll(filepath.Dir(app), 0o755))
	must(os.WriteFile(app, nil, 0o755))
	settings := sdk.Settings{Env: map[string]string{"PATH": home, "HOME": home}}
	if got := command(settings, home, nil); got.Err != nil || !strings.HasSuffix(got.Path, "/MacOS/Blender") {
		t.Errorf("the command is %s (%v)", got.Path, got.Err)
	}
	must(os.Symlink(app, filepath.Join(home, "blender")))
	if got := command(settings, home, nil).Path; got != filepath.Join(home, "blender") {
		t.Errorf("%s was preferred to the blender on PATH", got)
	}
}

func TestBadProjects(t *testing.T) {
	red, err := os.ReadFile(scene(t, "red.blend"))
	must(err)
	dir := t.TempDir()
	write := func(name, content string) string {
		must(os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
		return filepath.Join(dir, name)
	}
	for project, want := range map[string]string{
		filepath.Join(dir, "absent.blend"):     "does not exist",
		write("notes.txt", "junk"):             "ends in one of .blend",
		write("empty.blend", ""):               "is empty",
		write("junk.blend", "junk"):            "it is damaged",
		write("cut.blend", string(red[:9000])): "it is damaged",
		write("junk.obj", "junk"):              "holds no objects",
		write("junk.stl", "junk"):              "STL",
		write("junk.ply", "junk"):              "PLY",
		write("junk.glb", "junk"):              "the GLB importer failed",
		write("junk.fbx", "junk"):              "the FBX importer failed",
		scene(t, "newer/plain.blend"):          "saved by Blender 9.0, which is newer",
		scene(t, "newer/gzip.blend"):           "saved by Blender 9.0, which is newer",
		scene(t, "newer/zstd.blend"):           "saved by Blender 9.0, which is newer",
	} {
		_, err := shared.Render(t.Context(), newJob(t, project, "draft", small))
		wantError(t, err, want)
		render(t, scene(t, "red.blend"), "draft", small).wantColor("red", "hero")
	}
}

func TestANewerFileThatOpensIsShown(t *testing.T) {
	p := render(t, scene(t, "newer/opens.blend"), "draft", small)
	p.wantColor("red", "hero")
	p.wantWarnings("Blender 9.9 saved the file")
}

// interrupt calls stop in the middle of a long render, and returns the render's error.
func interrupt(ctx context.Context, t *testing.T, stop func(*os.Process)) error {
	project := scene(t, "red.blend")
	render(t, project, "draft", small)
	process := shared.worker.cmd.Process
	job := newJob(t, project, "turntable", `{"steps": 96}`)
	go func() {
		for t.Context().Err() == nil {
			if _, err := os.Stat(filepath.Join(job.OutDir, "hero.png")); err == nil {
				stop(process)
				return
			}
			time.Sleep(5 * time.Millisecond)
		}
	}()
	_, err := shared.Render(ctx, job)
	if alive := process.Signal(syscall.Signal(0)); !errors.Is(alive, os.ErrProcessDone) {
		t.Errorf("Blender is still there: %v", alive)
	}
	render(t, project, "draft", small).wantColor("red", "hero")
	return err
}

func TestACrashIsReported(t *testing.T) {
	err := interrupt(t.Context(), t, func(p *os.Process) { _ = p.Signal(syscall.SIGSEGV) })
	wantError(t, err, "cannot render "+scene(t, "red.blend")+": blender crashed with signal: segmentation fault")
}

func TestCancellingEndsBlender(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if err := interrupt(ctx, t, func(*os.Process) { cancel() }); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

// renderIn renders with a Blender of its own, which has one more variable.
func renderIn(t *testing.T, variable, value, project, recipe string) preview {
	p := New()
	defer p.Close()
	job := newJob(t, project, recipe, small)
	job.Env = map[string]string{variable: value}
	return renderWith(t, p, job)
}

func TestCyclesStandsInWithoutOpenGL(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux draws through EGL")
	}
	noDriver := filepath.Join(t.TempDir(), "absent.json")
	p := renderIn(t, "__EGL_VENDOR_LIBRARY_FILENAMES", noDriver, scene(t, "red.blend"), "quick")
	p.wantColor("red", "hero", "solid")
	p.wantWarnings("Cycles stood in for Eevee")
}

func TestAnotherPythonOnPathIsIgnored(t *testing.T) {
	blendertest.Require(t)
	prefix := t.TempDir()
	for _, version := range []string{"3.10", "3.11", "3.12", "3.13", "3.14"} {
		for _, name := range []string{"bin/python" + version, "lib/python" + version + "/os.py"} {
			must(os.MkdirAll(filepath.Dir(filepath.Join(prefix, name)), 0o755))
			must(os.WriteFile(filepath.Join(prefix, name), nil, 0o755))
		}
	}
	path := filepath.Join(prefix, "bin") + ":" + os.Getenv("PATH")
	renderIn(t, "PATH", path, scene(t, "models/cube.glb"), "draft").wantColor("red", "hero")
}

func TestAFailureNamesTheFileThatWouldCureIt(t *testing.T) {
	project := filepath.Join(copyOf(t, "textured"), "lost.gltf")
	must(os.WriteFile(project, []byte(`{"asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}], "nodes": [{"mesh": 0}],
		"meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
		"accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"}],
		"bufferViews": [{"buffer": 0, "byteLength": 36}], "buffers": [{"uri": "lost.bin", "byteLength": 36}]}`), 0o644))
	rendering, err := shared.Render(t.Context(), newJob(t, project, "draft", small))
	wantError(t, err, "lost.gltf")
	if want := filepath.Join(filepath.Dir(project), "lost.bin"); !slices.Contains(rendering.Dependencies, want) {
		t.Errorf("the dependencies are %q, without %s", rendering.Dependencies, want)
	}
}
