// Package stage does the work of each kind of stage. What all kinds share (set,
// move_to, edges and the journal) is the runner's.
package stage

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/host/internal/agent"
	"github.com/flow/flow/host/internal/journal"
	"github.com/flow/flow/host/internal/redact"
	"github.com/flow/flow/host/preview/publish"
	"github.com/flow/flow/host/workflow"
	"github.com/flow/flow/internal/proc"
	"github.com/flow/flow/sdk"
)

// Tools are what a run lends its stages.
type Tools struct {
	Binding   *workflow.Binding // of the run's own workflow
	Journal   *journal.Journal
	Pool      *proc.Pool
	Redactor  *redact.Redactor
	Runtimes  agent.Runtimes
	Publisher *publish.Publisher
	Env       []string  // flow's own
	Ask       Asker     // nil if no person is at hand
	Rehearsal Rehearsal // nil outside a test

	starting sync.Mutex // see [agent.Caller]
}

// A Visit is one running of a stage.
type Visit struct {
	*Tools
	*workflow.Scope
	Path    string
	Subflow string        // the path of the one that the stage is written in, if any
	Timeout time.Duration // zero is none
	// Concurrency is how many stages can be at work with this one, itself included.
	Concurrency int
	// Items has a short digest of each item of a list that the stage is in. Unlike
	// a map's key, an index can stand for another item in the next visit.
	Items string
	// Stopped returns the stage's failure if the run has been asked to stop. A gate calls it before it waits.
	Stopped func() error
}

// A Result is what a stage's work has come to. A stage that fails has one too.
type Result struct {
	Fields map[string]event.Value
	Log    string
	Ended  int // processes that it left running
	MoveTo string

	Rejected bool
	Feedback string // a gate's, unless the workflow words its own
}

// TimedOut is the failure of a stage that has passed its timeout.
func (v *Visit) TimedOut() error {
	message := fmt.Sprintf("timed out after %v; a longer timeout on the stage gives it more time", v.Timeout)
	return &sdk.Failure{Kind: sdk.Timeout, Message: message}
}

// Run does the stage's work.
func (v *Visit) Run(ctx context.Context) (*Result, error) {
	result := &Result{Fields: map[string]event.Value{}}
	if err := CheckDir(v.Dir); err != nil {
		return result, err
	}
	switch v.Stage.Kind {
	case workflow.AgentStage:
		return result, v.agent(ctx, result)
	case workflow.PreviewStage:
		return result, v.preview(ctx, result)
	case workflow.WorktreeStage:
		return result, v.worktree(ctx, result)
	case workflow.GateStage:
		return result, v.gate(ctx, result)
	default:
		return result, v.code(ctx, result)
	}
}

// CheckDir says why a run cannot work in a directory.
func CheckDir(dir string) error {
	switch info, err := os.Stat(dir); {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("the directory %s does not exist", dir)
	case err != nil:
		return err
	case !info.IsDir():
		return fmt.Errorf("%s is not a directory", dir)
	case !utf8.ValidString(dir):
		return fmt.Errorf("the name of the directory %q is not UTF-8; rename it", dir)
	}
	return nil
}

// Environment is what the stage's programs and plugins start with.
func (v *Visit) Environment() []string {
	return append(slices.Clip(v.Env), "FLOW_RUN_ID="+v.RunID, "FLOW_RUN_FILES="+v.FilesDir, "FLOW_STAGE="+v.Path)
}

// inDir resolves a path that starts at run.dir.
func (v *Visit) inDir(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(v.Dir, path)
}
