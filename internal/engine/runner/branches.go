package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/flow/flow/internal/engine/state"
	"github.com/flow/flow/internal/lang/config"
	"github.com/flow/flow/internal/lang/eval"
)

// A branch is a stage in a parallel block, or one item of a for_each.
type branch struct {
	path   string
	parent string // the path of the stage that it is in
	stage  *config.Stage
	item   *eval.Item // nil in a parallel block
	index  int        // of the item
}

func (a attempt) runParallel(ctx context.Context) error {
	var branches []branch
	for _, s := range a.site.Block.Branches {
		branches = append(branches, branch{path: state.Path(a.site.Subflow, s.Name), stage: s})
	}
	return a.runBranches(ctx, branches)
}

func (a attempt) runItems(ctx context.Context) error {
	items, err := a.items()
	if err != nil {
		return err
	}
	branches := make([]branch, len(items))
	for i := range items {
		branches[i] = branch{path: a.site.Path + items[i].Suffix, stage: a.site.Block, item: &items[i], index: i}
	}
	return a.runBranches(ctx, branches)
}

// runBranches starts those that are not done, in order. After a failure the running
// ones finish, and no more start, unless the stage says to continue and the failure does not end the run.
func (a attempt) runBranches(ctx context.Context, branches []branch) error {
	width, widthErr := a.site.Scope.Width(a.site.Block)
	onFailure, err := a.site.Scope.Text(a.site.Block.OnFailure)
	if err = cmp.Or(widthErr, err); err != nil {
		return err
	}
	branches = slices.DeleteFunc(branches, func(b branch) bool { return a.runner.stage(b.path).Done })

	var (
		running  sync.WaitGroup
		slots    = make(chan struct{}, max(1, min(width, len(branches))))
		mu       sync.Mutex
		failures []error
		givenUp  bool
		stop     error
	)
	for _, b := range branches {
		slots <- struct{}{}
		mu.Lock()
		failed := givenUp
		mu.Unlock()
		if failed && a.runner.unwinding == nil {
			break
		}
		if cause := a.runner.stopBefore(ctx, b.path); cause != nil {
			if stop = stoppedBefore(b.path, cause); a.runner.unwinding == nil {
				break
			}
			<-slots
			continue // a later branch may have a subflow to close
		}
		running.Go(func() {
			defer func() { <-slots }()
			b.parent = a.site.Path
			if err := a.runner.newAttempt(b.stage, b.path, &b).run(ctx); err != nil {
				mu.Lock()
				defer mu.Unlock()
				failures = append(failures, err)
				givenUp = givenUp || onFailure != "continue" || a.runner.halts(err) || errors.Is(err, errWaiting)
			}
		})
	}
	running.Wait()
	if len(failures) == 0 {
		return stop
	}
	if slices.ContainsFunc(failures, func(err error) bool { return errors.Is(err, errWaiting) }) {
		return errWaiting // the others run again after the answer
	}
	if stop != nil {
		failures = append(failures, stop)
	}
	return &branchesError{failures}
}

// A branchesError holds the failures of a stage's branches, and tells of the first few.
type branchesError struct{ failures []error }

func (e *branchesError) Unwrap() []error { return e.failures }

func (e *branchesError) Error() string {
	const most = 3
	text := errors.Join(e.failures[:min(most, len(e.failures))]...).Error()
	if len(e.failures) > most {
		text += fmt.Sprintf("\nand %d more", len(e.failures)-most)
	}
	return text
}
