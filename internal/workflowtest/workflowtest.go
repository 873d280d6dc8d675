// Package workflowtest runs the tests of workflows, for flow test.
package workflowtest

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/engine"
	"github.com/flow/flow/internal/engine/journal"
	"github.com/flow/flow/internal/files"
	"github.com/flow/flow/internal/lang/config"
	"github.com/flow/flow/internal/lang/eval"
	"github.com/flow/flow/internal/proc"
	"github.com/flow/flow/internal/tail"
)

// A Tester runs workflows' tests. It starts no plugin, so a test spends nothing.
type Tester struct {
	Executable string // It is the absolute path of the flow program.
	Coverage   Coverage
}

// A TestResult is how one test went.
type TestResult struct {
	File      string   `json:"file"`
	Name      string   `json:"name"`
	Passed    bool     `json:"passed"`
	Failure   string   `json:"failure,omitempty"`
	Route     []string `json:"route"` // It has each stage's path as it ended, and any outcome but ok.
	ElapsedMS int64    `json:"elapsed_ms"`
}

// Run runs a test on the real engine, in a Git repository that it then removes.
func (t *Tester) Run(ctx context.Context, test *Test) TestResult {
	started := time.Now()
	result := TestResult{File: test.File, Name: test.Name, Route: []string{}}
	err := t.run(ctx, test, func(e event.Event) {
		switch body := e.Body.(type) {
		case *event.StageEnd:
			result.Route = append(result.Route, strings.TrimSuffix(e.Stage+" "+body.Outcome, " "+config.OK))
		case *event.StageFail:
			result.Route = append(result.Route, e.Stage+" failed")
		}
	})
	if result.Passed = err == nil; err != nil {
		result.Failure = err.Error()
	}
	result.ElapsedMS = time.Since(started).Milliseconds()
	return result
}

func (t *Tester) run(ctx context.Context, test *Test, onEvent func(event.Event)) (err error) {
	root, err := os.MkdirTemp("", "flow-test-")
	if err != nil {
		return err
	}
	defer files.RemoveAll(root) //nolint:errcheck // What is left is in the temporary folder.
	folder, dir := journal.Folder(filepath.Join(root, "runs", "test")), filepath.Join(root, "repo")
	mocks, env := &mocks{test: test, coverage: &t.Coverage, visits: map[string]int{}}, testEnvironment(os.Environ())
	l := engine.NewLauncher(folder, engine.Options{Executable: t.Executable, OnEvent: onEvent, Test: mocks, Env: env})
	defer l.AbandonOn(&err)
	if err := l.Bind(test.Workflow, test.Input); err != nil {
		return err
	}
	t.Coverage.add(l.Binding.Workflows())
	if err := test.CheckMocks(l.Binding); err != nil {
		return err
	}
	if err := makeRepository(ctx, l.Pool(), env, dir, test.Files); err != nil {
		return err
	}
	if err := l.Launch(dir); err != nil {
		return err
	}
	summary, err := l.Proceed(ctx).Wait()
	if err := cmp.Or(err, context.Cause(ctx), errors.Join(mocks.faults...)); err != nil {
		return err
	}
	return judge(test, l.EndScope(), summary)
}

func judge(test *Test, end *eval.Scope, summary event.Summary) error {
	var failure error
	if summary.Status != event.Succeeded {
		if failure = fmt.Errorf("the run failed: %s", summary.Error); !test.ReadsStatus() {
			return failure
		}
	}
	encoded, err := json.Marshal(summary)
	if err != nil {
		return err
	}
	if err := test.Assert(end, encoded); err != nil {
		return errors.Join(err, failure)
	}
	return nil
}

// testEnvironment keeps the user's Git settings, and any repository that they are in, away from a test.
func testEnvironment(env []string) []string {
	env = slices.DeleteFunc(env, func(entry string) bool { return strings.HasPrefix(entry, "GIT_") })
	return append(env, "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=flow test", "GIT_AUTHOR_EMAIL=test@flow.invalid",
		"GIT_COMMITTER_NAME=flow test", "GIT_COMMITTER_EMAIL=test@flow.invalid")
}

func makeRepository(ctx context.Context, pool *proc.Pool, env []string, dir string, files map[string]string) error {
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	for name, text := range files {
		path, mode := filepath.Join(dir, name), os.FileMode(0o644)
		if strings.HasPrefix(text, "#!") {
			mode = 0o755
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(text), mode); err != nil {
			return err
		}
	}
	const script = "git init -q -b main && git add --all && git commit -q --allow-empty -m 'The test'"
	output := &tail.Buffer{Size: 2 << 10}
	exit, err := pool.Run(ctx, proc.Command{
		Args: []string{"sh", "-c", script}, Env: env, Dir: dir, Stdout: output, Stderr: output,
	})
	if err == nil && exit.Code != 0 {
		err = fmt.Errorf("cannot make the test's repository, which needs Git: %s", output)
	}
	return err
}
