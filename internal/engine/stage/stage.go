// Package stage has the work of each kind of stage, in a file for each.
//
// A kind turns its block and a scope into a [Job], and the job runs and returns
// a [Result]. It neither records events nor changes the scope. What all kinds
// share, from the timeout to the edges, is the runner's.
package stage

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"unicode/utf8"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/fault"
	"github.com/flow/flow/internal/lang/config"
	"github.com/flow/flow/internal/plainjson"
)

// A Job is a stage's work. It returns a result even when it fails, with what it had come to by then.
type Job func(ctx context.Context) (Result, error)

// kinds evaluate a block into its job, and start nothing. A parallel block and
// a subflow are not among them, since their work is to run other stages.
var kinds = map[config.Kind]func(Site) (Job, error){
	config.AgentStage:    planAgent,
	config.CodeStage:     planCode,
	config.CommitStage:   planCommit,
	config.GateStage:     planGate,
	config.MergeStage:    planMerge,
	config.PreviewStage:  planPreview,
	config.WaitStage:     planPoll,
	config.WorktreeStage: planWorktree,
}

// Run evaluates a stage and does its work.
func Run(ctx context.Context, site Site) (Result, error) {
	if err := CheckDir(site.Scope.Dir); err != nil {
		return Result{}, err
	}
	if err := site.Tools.Confiner.Enforce(site.Path); err != nil {
		return Result{}, fault.Mark(err)
	}
	job, err := kinds[site.Block.Kind](site)
	if err != nil {
		return Result{}, err
	}
	return job(ctx)
}

// A Result is what a stage's work has come to.
type Result struct {
	Fields Fields
	Log    string // the path of its command's log, if it has one
	MoveTo string // the directory in which later stages work, if that changes

	LeftoverProcesses int // that it left running, and flow has ended

	Rejected bool   // a gate's verdict
	Feedback string // what a rejecting gate says, unless the workflow has words of its own

	NotYet string // why a wait goes on after this poll; empty if it is done
}

// Fields are what expressions read as stage.NAME. They may be of any size, and the runner stores them.
type Fields map[string]event.Value

// Field returns a Go value as a field.
func Field[T any](v T) event.Value {
	encoded, _ := plainjson.Marshal(v) // amounts are checked to be finite where they come in
	return event.Value{JSON: encoded}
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
