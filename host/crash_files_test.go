package host_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/flow/flow/host"
	"github.com/flow/flow/host/event"
)

// guarded has an agent that deletes a protected test, a check that leaves litter, and a hook that refuses once.
const guarded = `
workflow "guarded" { result = [stage.save.committed, stage.work.all_changes.files, run.changes.files] }
agent "work" {
  runtime = "command"
  access  = "full"
  prompt  = "Work."
  protect = ["test"]
  env     = { VISIT = self.visit }
  options { run = ["sh", "-c", "grep -q '# Protected files' || rm test; echo $VISIT >code"] }
}
gate "check" {
  script          = "test -e test; echo off >config; touch litter"
  discard_changes = true
}
commit "save" {
  message = "The work"
  back_to = "work"
  max     = 1
}
`

func sh(t *testing.T, dir, script string) string {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Errorf("%s: %v\n%s", script, err, output)
	}
	return string(output)
}

// Unlike the other crashes, these have the repository and the run's folder as they really were at each record.
func TestACrashAnywhereKeepsTheFilesRight(t *testing.T) {
	t.Parallel()
	w, options := load(t, guarded)
	root, copies := options.Dir, t.TempDir()
	options.Dir, options.ID = filepath.Join(root, "repo"), "one"
	sh(t, root, `git init -q --template= -b main repo; cd repo; mkdir .git/hooks
		git config user.name test; git config user.email test@example.com; git config commit.gpgsign false
		git config core.hooksPath .git/hooks
		echo 1 >test; echo on >config; git add -A; git commit -qm first; echo 1 >mine
		printf '#!/bin/sh\ngrep -q 2 code\n' >.git/hooks/pre-commit; chmod +x .git/hooks/pre-commit`)
	const look = "git log --name-only --format=%s; git status --short; cat config test; cat code 2>&1 || true"
	before := sh(t, options.Dir, look)

	var records int64
	options.OnEvent = func(e event.Event) {
		records = e.Seq
		// state.json is only a copy, which another goroutine may be replacing.
		sh(t, root, fmt.Sprintf("tar --exclude '*state.json' --exclude '.partial-*' -cf %s/%d.tar repo runs || test $? = 1",
			copies, e.Seq))
	}
	whole := wait(t, start(t, w, options))
	after := sh(t, options.Dir, look)
	if string(whole.Result.JSON) != `[true,["code"],["code"]]` ||
		after != "The work\n\ncode\nfirst\n\nconfig\ntest\n?? mine\non\n1\n2\n" {
		t.Fatalf("without a crash: %s %s\n%s", whole.Result.JSON, whole.Error, after)
	}
	journal, err := os.ReadFile(filepath.Join(whole.Folder, "events.jsonl"))
	must(t, err)
	lines := bytes.SplitAfter(journal, []byte("\n"))

	// The files are those of the last record that was written, or of the one that was about to be.
	for kept := int64(1); kept < records; kept++ {
		for _, files := range []int64{kept, kept + 1} {
			sh(t, root, fmt.Sprintf("rm -rf repo runs; tar -xf %s/%d.tar; touch -c runs/one/checkpoints/lease", copies, files))
			must(t, os.WriteFile(filepath.Join(whole.Folder, "events.jsonl"), bytes.Join(lines[:kept], nil), 0o600))
			resumed := host.Options{RunsDir: options.RunsDir}
			run, err := host.Resume(t.Context(), "one", host.ResumeOptions{Options: resumed})
			must(t, err)
			summary := wait(t, run)
			got := sh(t, options.Dir, look)
			_, err = host.Undo("one", host.UndoOptions{Options: resumed})
			if undone := sh(t, options.Dir, look); ending(summary) != ending(whole) || got != after || undone != before {
				t.Fatalf("with the files of record %d, after %s\ngot %s\n%s\nand after an undo, %v\n%s",
					files, strings.TrimSpace(string(lines[kept-1])), ending(summary), got, err, undone)
			}
		}
	}
}
