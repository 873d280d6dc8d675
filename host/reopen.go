package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/engine"
	"github.com/flow/flow/internal/engine/checkpoint"
	"github.com/flow/flow/internal/engine/journal"
	"github.com/flow/flow/internal/engine/stage"
	"github.com/flow/flow/internal/engine/state"
	"github.com/flow/flow/internal/lang"
	"github.com/flow/flow/internal/lang/eval"
	"github.com/flow/flow/internal/lang/suggest"
)

// A reopened run is locked and read, and on its way to another launch. Until
// that launch, nothing in its folder changes.
type reopened struct {
	launcher *engine.Launcher
	journal  *journal.Journal

	was      event.Summary
	last     *event.Launch
	question int64                  // the number of the record of its open question, or 0
	data     map[string]event.Value // as it is to be; a new value is not stored yet, however large
	resume   event.Resume
	newInput map[string]eval.Given // of a fork
	// survivors names the run's processes that could not be ended. The run must not go on beside them.
	survivors error
}

// launchable has the statuses from which a run can be launched again for each reason.
var launchable = map[event.LaunchReason][]event.Status{
	event.ToResume: {event.Failed, event.Crashed},
	event.ToAnswer: {event.Waiting},
	event.ToStop:   {event.Waiting, event.Crashed},
}

// reopen takes a run whose status suits the reason, and ends what is left of its processes.
func reopen(id string, options Options, reason event.LaunchReason) (*reopened, error) {
	r, err := open(id, options, launchable[reason]...)
	if err == nil {
		r.resume.Reason = reason
	}
	return r, err
}

// open is reopen for a run that has one of these statuses, whether or not it is to be launched again.
func open(id string, options Options, wanted ...event.Status) (*reopened, error) {
	folder, err := options.folder(id)
	if err = cmp.Or(options.CheckBudget(), err); err != nil {
		return nil, err
	}
	if folder.Locked() { // which can be said without a flow executable
		return nil, heldError(folder)
	}
	l, err := options.launcher(folder)
	if err != nil {
		return nil, err
	}
	if err := l.Open(); errors.Is(err, journal.ErrLocked) {
		return nil, heldError(folder)
	} else if err != nil {
		return nil, unreadable(folder, err)
	}

	r := newReopened(l)
	r.keepLimits(options)
	if !slices.Contains(wanted, r.was.Status) {
		r.journal.Close()
		return nil, &StatusError{ID: id, Status: r.was.Status}
	}
	r.resume.Ended, r.survivors = engine.EndLeftovers(folder)
	return r, nil
}

// newReopened reads how the launcher's run stands.
func newReopened(l *engine.Launcher) *reopened {
	r := &reopened{launcher: l, journal: l.Journal}
	r.journal.View(func(s *state.State) {
		r.was, r.last, r.question = s.Summary(), s.Launch, s.OpenQuestion()
		r.was.Status = s.IdleStatus() // since this process has the lock
	})
	r.data, r.resume = r.was.Data, event.Resume{After: r.was.Status, CostUSD: r.was.CostUSD}
	return r
}

// keepLimits keeps those that a command has given, unless the options have new ones.
func (r *reopened) keepLimits(options Options) {
	l, last := r.launcher, cmp.Or(r.last.Budget, &event.Budget{})
	if options.MaxCostUSD == nil && last.Source == event.FromCommand {
		l.Budget.MaxCostUSD, l.Budget.Source = last.MaxCostUSD, last.Source
	}
	if options.MaxTokens == nil && last.TokensSource == event.FromCommand {
		l.Budget.MaxTokens, l.Budget.TokensSource = last.MaxTokens, last.TokensSource
	}
}

// folder returns the folder of the run with this id.
func (o Options) folder(id string) (journal.Folder, error) {
	history, err := OpenHistory(o.RunsDir)
	if err != nil {
		return "", err
	}
	return history.folder(id)
}

func heldError(folder journal.Folder) error {
	held := &StatusError{ID: folder.ID(), Status: event.Running, Held: true}
	summary, err := folder.CachedSummary()
	if err == nil && (summary.Status == event.Waiting || summary.Pause != nil || summary.Attached) {
		held.Status, held.Attached = summary.Status, summary.Attached
	}
	return held
}

// checkWork refuses to go on if the run's work is no longer where and as it left it.
func (r *reopened) checkWork(ctx context.Context) error {
	if r.was.Undone {
		return ErrUndone
	}
	if err := stage.CheckDir(r.was.Dir); err != nil {
		return fmt.Errorf("%w; the run needs that directory, so restore it", err)
	}
	if err := checkpoint.CheckSameRepository(r.journal); err != nil {
		return err
	}
	return r.launcher.CheckRepository(ctx, r.was.Dir)
}

// loadWorkflow binds the run's inputs to its copy of the workflow, or to the files as they are now.
func (r *reopened) loadWorkflow(changes Changes) error {
	if changes == Reload {
		return r.reload()
	}
	snapshot, err := r.journal.ReadSource(r.last.Source)
	_, gone := os.Stat(r.last.Source.Path)
	if err != nil {
		return &ChangedError{Changes: []string{"the copy is damaged: " + err.Error()}, CanReload: gone == nil}
	}
	if changes == RefuseChanges {
		if list := snapshot.Changes(); len(list) > 0 {
			return &ChangedError{Changes: list, CanKeep: true, CanReload: gone == nil}
		}
	}
	w, err := lang.Restore(snapshot)
	if err != nil {
		return err
	}
	return r.bindStored(w)
}

func (r *reopened) bindStored(w *eval.Workflow) error {
	input, err := r.storedInput(w)
	if err != nil {
		return err
	}
	return r.launcher.Bind(w, input)
}

// storedInput returns the run's inputs that the workflow still has, with a fork's new ones in their place.
func (r *reopened) storedInput(w *eval.Workflow) (map[string]eval.Given, error) {
	input := map[string]eval.Given{}
	maps.Copy(input, r.newInput)
	for name, stored := range r.last.Input {
		if _, replaced := input[name]; replaced {
			continue
		}
		content, err := r.journal.Recall(stored, r.last.Redacted)
		if err != nil {
			return input, fmt.Errorf("the input %s: %w", name, err)
		}
		if w.Input(name) != nil {
			input[name] = eval.FromJSON(content)
		}
	}
	return input, nil
}

func (r *reopened) changeData(given map[string]eval.Given) error {
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(given)) {
		declared := r.launcher.Binding.Workflow.Datum(name)
		if declared == nil {
			hint := suggest.Hint(name, slices.Collect(maps.Keys(r.data)))
			errs = append(errs, fmt.Errorf("the workflow has no data %q.%s", name, hint))
		} else if encoded, err := given[name].JSON(declared.Type); err != nil {
			errs = append(errs, fmt.Errorf("data %s: %w", name, err))
		} else {
			r.data[name] = event.Value{JSON: encoded}
		}
	}
	return errors.Join(errs...)
}
