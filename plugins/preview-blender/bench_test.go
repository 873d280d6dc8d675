package blender

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"github.com/flow/flow/internal/testing/blendertest"
)

// BenchmarkWarmDraft takes turns between a warm draft and a fresh Blender that renders
// the same pixels with no script. The target for warm/fresh is at most 0.25.
func BenchmarkWarmDraft(b *testing.B) {
	blendertest.Require(b)
	dir := b.TempDir()
	project := filepath.Join(dir, "scene.blend")
	worker, err := filepath.Abs("worker")
	must(err)
	must(blendertest.Run(dir, fmt.Sprintf(`
import bpy, sys
sys.dont_write_bytecode = True
sys.path.insert(0, %q)
import engines, output, survey
scene = bpy.context.scene
bpy.ops.mesh.primitive_plane_add(size=10, location=(0, 0, -1))
bpy.ops.mesh.primitive_monkey_add(location=(0, 0, 1.5))
output.resize(scene, (640, 360))
output.set_format(scene, "PNG")
engines.use_solid(scene, survey.take(scene), has_gl=True)
bpy.ops.wm.save_as_mainfile(filepath=%q)`, worker, project)))
	draft := render(b, project, "draft", "")

	var warm, fresh time.Duration
	for b.Loop() {
		job := newJob(b, project, "draft", "")
		start := time.Now()
		renderWith(b, shared, job)
		warm += time.Since(start)

		cmd := exec.Command("blender", "-b", "--factory-startup", "-noaudio", project, "-o", "//fresh#", "-f", "1")
		cmd.Env = append(cmd.Environ(), "PATH=/usr/bin:"+os.Getenv("PATH"), "TMPDIR="+dir)
		start = time.Now()
		must(cmd.Run())
		fresh += time.Since(start)
	}
	if !reflect.DeepEqual(draft.picture("hero"), readPNG(filepath.Join(dir, "fresh1.png"))) {
		b.Error("the two pictures differ")
	}
	b.ReportMetric(float64(warm.Nanoseconds())/float64(b.N), "ns/op")
	b.ReportMetric(float64(fresh.Nanoseconds())/float64(b.N), "fresh-ns/op")
	b.ReportMetric(float64(warm)/float64(fresh), "warm/fresh")
}
