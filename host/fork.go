package host

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/host/workflow"
	"github.com/flow/flow/internal/engine/checkpoint"
	"github.com/flow/flow/internal/engine/fork"
	"github.com/flow/flow/internal/engine/stage"
	"github.com/flow/flow/internal/engine/state"
	"github.com/flow/flow/internal/lang/suggest"
)

// ForkOptions say where a new run branches off from another, and what it does differently.
// It has the other's labels and limits, unless the Options give others.
type ForkOptions struct {
	Options

	// ID names the new run. The default is random.
	ID string
	// Stage and Visit are those of an [event.ForkPoint]. A Visit of zero is the first.
	Stage string
	Visit int
	// Input replaces the values of the named inputs.
	Input map[string]workflow.Given
	// Changes says what to do if the workflow's files differ from the run's copy.
	Changes Changes
	// Feedback, unless empty, is a message for the first agent, as from [Tell]. Via says how it came.
	Feedback string
	Via      event.Via
}

// ForkPoints returns the points from which a run can be forked, in the order in which it came to them.
func (h History) ForkPoints(id string) ([]event.ForkPoint, error) {
	folder, err := h.folder(id)
	if err != nil {
		return nil, err
	}
	timeline, err := checkpoint.ReadTimeline(folder)
	if err != nil {
		return nil, unreadable(folder, err)
	}
	return slices.DeleteFunc(timeline.Points(), func(point event.ForkPoint) bool { return !timeline.Has(point) }), nil
}

// A NoCheckpointError is a point at which a run's files were not recorded, so that it cannot be forked there.
type NoCheckpointError struct {
	Point event.ForkPoint
	// Nearest has the last point before it and the first after it that can be forked, as far as there are any.
	Nearest []event.ForkPoint
}

func (e *NoCheckpointError) Error() string {
	var names []string
	for _, point := range e.Nearest {
		names = append(names, point.String())
	}
	return fmt.Sprintf("no checkpoint has the files as they were at %s; the run can be forked from %s",
		e.Point, strings.Join(names, " or "))
}

// Fork starts a new run at a point of another, which may have any status and stays as it is. The new run has the
// results, the data and the conversations from before that point, and has spent nothing. It works in worktrees that
// are made from the checkpoints. After an error nothing has been created.
func Fork(ctx context.Context, id string, options ForkOptions) (_ *Run, err error) {
	from, err := options.folder(id)
	if err = cmp.Or(options.CheckBudget(), err); err != nil {
		return nil, err
	}
	message, err := feedbackMessage(options.Feedback, options.Via)
	if err != nil {
		return nil, err
	}
	timeline, err := checkpoint.ReadTimeline(from)
	if err != nil {
		return nil, unreadable(from, err)
	}
	point, err := findPoint(timeline, id, options.Stage, cmp.Or(options.Visit, 1))
	if err != nil {
		return nil, err
	}
	l, err := options.newRun(options.ID)
	if err != nil {
		return nil, err
	}
	defer l.AbandonOn(&err)
	defer func() {
		if err != nil && l.Journal != nil {
			err = errors.Join(err, l.Journal.DiscardFork())
		}
	}()
	f, err := l.Inherit(ctx, from, point, timeline.Origins(point))
	if err != nil {
		return nil, err
	}

	// The results so far fit the workflow as it was then, but the input and the limits are the run's latest.
	r := newReopened(l)
	then, latest := r.last, *timeline.Launch
	latest.Source = then.Source
	r.last, r.newInput = &latest, options.Input
	r.keepLimits(options.Options)
	r.resume = event.Resume{
		After: event.Running, Reason: event.ToFork, Fork: f.Record, Message: message,
		Note: "The run was forked while this work was under way.",
	}
	if err := r.loadWorkflow(options.Changes); err != nil {
		return nil, err
	}
	r.followInput(f, then)
	if err := f.MakeWorktrees(ctx); err != nil {
		return nil, err
	}
	l.LearnSecrets(l.Journal.Folder)
	dir := f.Record.Dirs[""]
	if err := cmp.Or(stage.CheckDir(dir), l.CheckRepository(ctx, dir)); err != nil {
		return nil, err
	}
	if err := l.CheckPlugins(ctx, dir); err != nil {
		return nil, err
	}
	if err := from.NoteFork(l.Journal.ID()); err != nil {
		return nil, err
	}
	if err := l.LaunchAgain(r.resume, r.data); err != nil {
		return nil, err
	}
	return &Run{l.Journal.ID(), l.Proceed(ctx)}, nil
}

// findPoint returns a visit to a stage, if the run can be forked there.
func findPoint(timeline *checkpoint.Timeline, id, path string, visit int) (event.ForkPoint, error) {
	points, visits := timeline.Points(), map[string]int{}
	for _, point := range points {
		visits[point.Stage] = point.Visit
	}
	i := slices.IndexFunc(points, func(p event.ForkPoint) bool { return p.Stage == path && p.Visit == visit })
	switch {
	case i < 0 && visits[path] == 0:
		return event.ForkPoint{}, fmt.Errorf("run %s has not reached a stage %q before its end.%s",
			id, path, suggest.Hint(path, slices.Sorted(maps.Keys(visits))))
	case i < 0:
		return event.ForkPoint{}, fmt.Errorf("the stage %q has no visit %d; its last is %s",
			path, visit, event.ForkPoint{Stage: path, Visit: visits[path]})
	case timeline.Has(points[i]):
		return points[i], nil
	}
	missing, earlier := &NoCheckpointError{Point: points[i]}, slices.Clone(points[:i])
	slices.Reverse(earlier)
	for _, others := range [][]event.ForkPoint{earlier, points[i+1:]} {
		if nearest := slices.IndexFunc(others, timeline.Has); nearest >= 0 {
			missing.Nearest = append(missing.Nearest, others[nearest])
		}
	}
	if len(missing.Nearest) == 0 {
		return event.ForkPoint{}, noCheckpoints("run " + id)
	}
	return event.ForkPoint{}, missing
}

// followInput notes the inputs that differ from an earlier launch's, and the results that were made with those.
// Data that nothing has set yet takes the default that follows from the new ones.
func (r *reopened) followInput(f *fork.Fork, then *event.Launch) {
	binding := r.launcher.Binding
	for _, name := range slices.Sorted(maps.Keys(binding.Input)) {
		earlier, err := r.journal.Recall(then.Input[name], then.Redacted)
		if err != nil || !bytes.Equal(earlier, binding.Input[name]) {
			f.Record.Input = append(f.Record.Input, name)
		}
	}
	w := binding.Workflow
	for _, declared := range w.Data {
		if !f.SetData[declared.Name] && w.ReadsInput(declared.Default, f.Record.Input) {
			r.data[declared.Name] = event.Value{JSON: binding.Data[declared.Name]}
		}
	}
	r.journal.View(func(s *state.State) {
		for _, e := range w.Exprs {
			if e.Stage == nil || slices.Contains(f.Record.Stale, e.Stage.Name) || !w.ReadsInput(e, f.Record.Input) {
				continue
			}
			if s.Stage(e.Stage.Name).Visits > 0 || s.HasOpenSubflow(e.Stage.Name) {
				f.Record.Stale = append(f.Record.Stale, e.Stage.Name)
			}
		}
	})
	slices.Sort(f.Record.Stale)
}
