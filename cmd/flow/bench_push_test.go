package main

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/flow/flow/internal/files"
	"github.com/flow/flow/internal/plainjson"
	"github.com/flow/flow/internal/preview"
	"github.com/flow/flow/internal/testing/flowtest"
)

// BenchmarkLongTrajectory compares a cached push at 10,000 steps with one at 10, and
// with the least that the format allows: that push, and a synced copy of the long file.
func BenchmarkLongTrajectory(tb *testing.B) {
	push := []string{"preview", "live", "push", "--project", "wall.swatch", "--json"}
	session := func(steps int) (bench, string) {
		b := newBench(tb)
		b.env = append(b.env, "FLOW_PLUGIN_PATH="+flowtest.Bin(), "SWATCH_DIR="+b.dir)
		b.must(os.WriteFile(filepath.Join(b.dir, "wall.swatch"), []byte("ff0000\n"), 0o644))
		output, _ := b.flow(push...)
		var head struct {
			Path string `json:"_trajectory_path"`
		}
		b.must(json.Unmarshal(output, &head))
		var trajectory preview.Trajectory
		content, err := os.ReadFile(head.Path)
		b.must(errors.Join(err, json.Unmarshal(content, &trajectory)))
		trajectory.Steps = slices.Repeat(trajectory.Steps, steps)
		content, err = plainjson.Document(trajectory, "  ")
		b.must(errors.Join(err, os.WriteFile(head.Path, content, 0o644)))
		return b, head.Path
	}
	short, _ := session(10)
	long, path := session(10_000)
	var few, many, copying []time.Duration
	for tb.Loop() {
		_, took := short.flow(push...)
		few = append(few, took)
		_, took = long.flow(push...)
		many = append(many, took)
		started := time.Now()
		content, err := os.ReadFile(path)
		long.must(errors.Join(err, files.Write(path, content, 0o644, files.SyncContent)))
		copying = append(copying, time.Since(started))
	}
	tb.ReportMetric(0, "ns/op")
	tb.ReportMetric(1000*median(many), "ms")
	tb.ReportMetric(1000*median(copying), "ms/copy")
	tb.ReportMetric(median(many)/median(few), "x-10-steps")
	tb.ReportMetric(median(many)/(median(few)+median(copying)), "x-floor")
}
