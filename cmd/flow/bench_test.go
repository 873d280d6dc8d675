package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/testing/agenttest"
	"github.com/flow/flow/internal/testing/standin"
)

// bareCalls are how a script would put a prompt on stdin to each CLI.
var bareCalls = map[string]string{
	"claude": "claude -p --output-format stream-json --verbose",
	"codex":  "codex exec --json -s danger-full-access -",
	"pi":     "pi --mode json",
}

// BenchmarkAgentCall compares a text turn through flow with the bare CLI, by turns, against the instant stand-in.
// It works in a repository under access "write", so checkpoints and the sandbox count. stage/bare is from the launch
// to the run's end, run/bare adds flow's start and a check that it remembers, and first-run/bare one that it does not.
func BenchmarkAgentCall(b *testing.B) {
	for _, runtime := range slices.Sorted(maps.Keys(bareCalls)) {
		b.Run(runtime, func(b *testing.B) {
			timed := timer(b, runtime)
			var bare, stage, run, unchecked []time.Duration
			for range 2 { // A CLI makes some of its files as it first runs.
				timed("flow run w.hcl")
			}
			for b.Loop() {
				took, _ := timed(bareCalls[runtime])
				bare = append(bare, took)

				took, output := timed("flow run w.hcl --json")
				var summary event.Summary
				if err := json.Unmarshal(output, &summary); err != nil {
					b.Fatal(err)
				}
				run, stage = append(run, took), append(stage, time.Duration(summary.ElapsedMS)*time.Millisecond)

				took, _ = timed(fmt.Sprintf("ROUND=%d flow run w.hcl", len(run))) // a new variable calls for a new check
				unchecked = append(unchecked, took)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(1000*median(bare), "bare-ms")
			b.ReportMetric(median(stage)/median(bare), "stage/bare")
			b.ReportMetric(median(run)/median(bare), "run/bare")
			b.ReportMetric(median(unchecked)/median(bare), "first-run/bare")
		})
	}
}

// timer returns a function that runs a command where a runtime works, and checks that the model's answer comes out.
func timer(b *testing.B, runtime string) func(command string) (time.Duration, []byte) {
	agenttest.Require(b, runtime)
	model := standin.Start(standin.Reply{Text: "instant answer", Times: -1})
	b.Cleanup(model.Close)
	dir := b.TempDir()
	env, err := userEnv(b.TempDir(), model.URL, strings.Fields(runtime)...)
	workflow := fmt.Sprintf(`workflow "w" { result = stage.a.text }
agent "a" {
  runtime = %q
  access  = "write"
  prompt  = "Answer."
}`, runtime)
	err = errors.Join(err, os.WriteFile(filepath.Join(dir, "w.hcl"), []byte(workflow), 0o644))
	commit := exec.Command("sh", "-c", "git init -q && git add . && git commit -qm first")
	commit.Dir, commit.Env = dir, env
	err = errors.Join(err, commit.Run())
	if err != nil {
		b.Fatal(err)
	}
	return func(command string) (time.Duration, []byte) {
		cmd := exec.Command("/usr/bin/env", strings.Fields(command)...)
		cmd.Dir, cmd.Env, cmd.Stdin = dir, env, strings.NewReader("Answer.")
		start := time.Now()
		output, err := cmd.Output()
		if err != nil || !strings.Contains(string(output), "instant answer") {
			b.Fatalf("%s: %v\n%s", command, err, output)
		}
		return time.Since(start), output
	}
}

func median(times []time.Duration) float64 {
	return slices.Sorted(slices.Values(times))[len(times)/2].Seconds()
}
