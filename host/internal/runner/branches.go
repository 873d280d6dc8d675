package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/host/internal/state"
	"github.com/flow/flow/host/workflow"
)

// A branch is a stage in a parallel block, or one item of a for_each.
type branch struct {
	path  string
	stage *workflow.Stage
	item  *workflow.Item
	index int
}

// mayCall is true of a stage that can spend the budget.
func mayCall(s *workflow.Stage) bool { return s.Agent != nil || s.Subflow != nil }

func (v *visit) runParallel(ctx context.Context) error {
	var branches []branch
	for _, s := range v.Stage.Branches {
		branches = append(branches, branch{path: state.Path(v.Subflow, s.Name), stage: s})
	}
	return v.runBranches(ctx, branches)
}

func (v *visit) runItems(ctx context.Context) error {
	items, err := v.items()
	if err != nil {
		return err
	}
	branches := make([]branch, len(items))
	for i := range items {
		branches[i] = branch{path: v.Path + items[i].Suffix, stage: v.Stage, item: &items[i], index: i}
	}
	return v.runBranches(ctx, branches)
}

// runBranches starts those that are not done, in order. After a failure the running ones finish, and no more start.
func (v *visit) runBranches(ctx context.Context, branches []branch) error {
	width, err := v.Width(v.Stage)
	if err != nil {
		return err
	}
	callers := 0
	v.Journal.View(func(s *state.State) {
		branches = slices.DeleteFunc(branches, func(b branch) bool { return s.Stage(b.path).Done })
	})
	for _, b := range branches {
		if mayCall(b.stage) {
			callers++
		}
	}
	concurrency := v.Concurrency * max(1, min(width, callers))

	var (
		running  sync.WaitGroup
		slots    = make(chan struct{}, max(1, min(width, len(branches))))
		mu       sync.Mutex
		failures []error
		stop     error
	)
	for _, b := range branches {
		slots <- struct{}{}
		mu.Lock()
		failed := len(failures) > 0
		mu.Unlock()
		if failed && v.runner.unwinding == nil {
			break
		}
		if cause := v.runner.stopBefore(ctx, b.path); cause != nil {
			if stop = stoppedBefore(b.path, cause); v.runner.unwinding == nil {
				break
			}
			<-slots
			continue // a later branch may have a subflow to close
		}
		running.Go(func() {
			defer func() { <-slots }()
			if err := v.newBranch(b, concurrency).run(ctx); err != nil {
				mu.Lock()
				defer mu.Unlock()
				failures = append(failures, err)
			}
		})
	}
	running.Wait()
	if len(failures) == 0 {
		return stop
	}
	if stop != nil {
		failures = append(failures, stop)
	}
	return &branchesError{failures}
}

func (v *visit) newBranch(b branch, concurrency int) *visit {
	inner := v.runner.newVisit(b.stage)
	inner.Path, inner.Concurrency, inner.end.Next = b.path, concurrency, ""
	inner.start.Parent, inner.start.Branch = v.Path, true
	if b.item != nil {
		inner.Item, inner.start.Item = b.item, &event.Item{Index: b.index, Key: b.item.Key}
		if b.item.Key == nil {
			inner.Items += "-" + b.item.Digest()[:8]
		}
	}
	return inner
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
