package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/flow/flow/internal/preview"
	"github.com/flow/flow/internal/testing/blendertest"
	"github.com/flow/flow/internal/testing/flowtest"
)

// A bench is a user's directory and home.
type bench struct {
	*testing.B
	dir string
	env []string
}

func newBench(b *testing.B) bench {
	return bench{b, b.TempDir(), []string{"HOME=" + b.TempDir(), "PATH=" + blendertest.OnPath("/usr/bin:/bin")}}
}

func (b bench) flow(args ...string) ([]byte, time.Duration) {
	cmd := exec.Command("flow", args...)
	cmd.Dir, cmd.Env = b.dir, b.env
	start := time.Now()
	output, err := cmd.Output()
	if err != nil {
		b.Fatalf("flow %s: %v\n%s", args, err, output)
	}
	return output, time.Since(start)
}

// versus reports how long a command takes beside flow --version, run by turns.
func (b bench) versus(name string, args ...string) {
	b.Run(name, func(run *testing.B) {
		var version, command []time.Duration
		for run.Loop() {
			_, base := b.flow("--version")
			_, took := b.flow(args...)
			version, command = append(version, base), append(command, took)
		}
		run.ReportMetric(0, "ns/op")
		run.ReportMetric(1000*median(command), "ms")
		run.ReportMetric(median(command)/median(version), "x-version")
		run.ReportMetric(median(command)/median(version)-1, "x-version-after-start")
	})
}

func (b bench) must(err error) {
	if err != nil {
		b.Fatal(err)
	}
}

func BenchmarkPreview(tb *testing.B) {
	blendertest.Require(tb)
	b := newBench(tb)
	b.must(blendertest.Run(b.dir, `import bpy, os; bpy.ops.wm.save_as_mainfile(filepath=os.path.abspath("cube.blend"))`))
	project := []string{"--project", "cube.blend", "--recipe", "draft", "--json"}
	output, _ := b.flow(append([]string{"preview", "live", "push"}, project...)...)
	var head struct {
		Path string `json:"_trajectory_path"`
	}
	b.must(json.Unmarshal(output, &head))

	// The session gets 10,000 steps, and the root as many bundles.
	var trajectory preview.Trajectory
	content, err := os.ReadFile(head.Path)
	b.must(errors.Join(err, json.Unmarshal(content, &trajectory)))
	for i := range 9_998 {
		trajectory.Steps = append(trajectory.Steps, trajectory.Steps[0])
		b.must(os.Mkdir(fmt.Sprint(trajectory.Steps[0].BundleDir, i), 0o755))
	}
	content, err = json.Marshal(trajectory)
	b.must(errors.Join(err, os.WriteFile(head.Path, content, 0o644)))
	output, _ = b.flow(append([]string{"preview", "live", "push"}, project...)...)
	if !strings.Contains(string(output), "step-10000") {
		b.Fatal(string(output))
	}

	b.versus("cached capture", append([]string{"preview", "capture"}, project...)...)
	b.versus("live status", append([]string{"preview", "live", "status"}, project...)...)
	b.versus("cached push", append([]string{"preview", "live", "push"}, project...)...)
}

// BenchmarkPluginLaunch times a whole flow that starts a keeper and a plugin, with 200 others
// installed, has its first replies, and ends them again.
func BenchmarkPluginLaunch(tb *testing.B) {
	b := newBench(tb)
	for i := range 200 {
		wrapper := filepath.Join(b.dir, "wrapper")
		script := fmt.Sprintf("#!/bin/sh\nNAME=other%d exec %s/flow-plugin-faulty\n", i, flowtest.Bin())
		b.must(os.WriteFile(wrapper, []byte(script), 0o755))
		b.flow("plugin", "install", wrapper)
	}
	b.flow("plugin", "install", filepath.Join(flowtest.Bin(), "flow-plugin-penny"))
	b.versus("installed", "doctor", "penny")
	b.versus("bundled", "doctor", "command")
}
