package host

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/host/internal/journal"
	"github.com/flow/flow/host/internal/redact"
	"github.com/flow/flow/host/internal/stage"
	"github.com/flow/flow/host/internal/state"
	"github.com/flow/flow/host/internal/suggest"
	"github.com/flow/flow/host/internal/worktree"
	"github.com/flow/flow/host/workflow"
	"github.com/flow/flow/internal/proc"
)

// A reopened run is locked and read, and on its way to another launch. Until
// that launch, nothing in its folder changes.
type reopened struct {
	*launcher
	was    event.Summary
	last   *event.Launch
	data   map[string]event.Value // as it is to be; a new value is not stored yet, however large
	resume event.Resume
	// survivors names the run's processes that could not be ended. The run must not go on beside them.
	survivors error
}

// reopen takes a run that has one of the wanted statuses, and ends what is left of its processes.
func reopen(id string, options Options, wanted ...event.Status) (_ *reopened, err error) {
	history, err := OpenHistory(options.RunsDir)
	if err = cmp.Or(options.CheckBudget(), err); err != nil {
		return nil, err
	}
	folder, err := history.folder(id)
	if err != nil {
		return nil, err
	}
	j, err := journal.Open(folder)
	if errors.Is(err, journal.ErrLocked) {
		return nil, heldError(folder)
	} else if err != nil {
		return nil, unreadable(folder, err)
	}
	defer func() {
		if err != nil {
			j.Close()
		}
	}()

	r := &reopened{}
	j.View(func(s *state.State) { r.was, r.last = s.Summary(), s.Launch })
	if r.was.Status == event.Running {
		r.was.Status = event.Crashed // this process has the lock
	}
	if !slices.Contains(wanted, r.was.Status) {
		return nil, &StatusError{ID: id, Status: r.was.Status}
	}
	r.data, r.resume.CostUSD = r.was.Data, r.was.CostUSD
	r.resume.Ended, r.survivors = proc.Sweep(owner(folder))
	if r.launcher, err = newLauncher(folder, options); err != nil {
		return nil, err
	}
	r.Journal = j
	// A damaged record of a worktree must not keep a run from being stopped.
	copied, _ := worktree.SecretsBelow(folder.WorktreesDir())
	r.Redactor.Add(slices.Concat(redact.InDirectory(r.last.Dir), copied, redact.InDirectory(r.was.Dir))...)
	if r.budget == nil && r.last.Budget != nil && r.last.Budget.Source == event.FromCommand {
		r.budget = r.last.Budget
	}
	return r, nil
}

func heldError(folder journal.Folder) error {
	held := &StatusError{ID: folder.ID(), Status: event.Running, Held: true}
	if summary, err := folder.CachedSummary(); err == nil && summary.Status == event.Waiting {
		held.Status = event.Waiting
	}
	return held
}

func (r *reopened) abandonOn(err *error) {
	if r.launcher.abandonOn(err); *err != nil {
		r.Journal.Close()
	}
}

func (r *reopened) checkDir() error {
	if err := stage.CheckDir(r.was.Dir); err != nil {
		return fmt.Errorf("%w; the run works there, so put it back", err)
	}
	return nil
}

// loadWorkflow binds the run's inputs to its copy of the workflow, or to the files as they are now.
func (r *reopened) loadWorkflow(changes Changes) error {
	if changes == Reload {
		return r.reload()
	}
	snapshot, err := r.Journal.ReadSource(r.last.Source)
	_, gone := os.Stat(r.last.Source.Path)
	if err != nil {
		return &ChangedError{Changes: []string{"the copy is damaged: " + err.Error()}, CanReload: gone == nil}
	}
	if changes == RefuseChanges {
		if list := snapshot.Changes(); len(list) > 0 {
			return &ChangedError{Changes: list, CanKeep: true, CanReload: gone == nil}
		}
	}
	w, err := workflow.Restore(snapshot)
	if err != nil {
		return err
	}
	return r.bindStored(w)
}

func (r *reopened) bindStored(w *workflow.Workflow) error {
	input, err := r.storedInput(w)
	if err != nil {
		return err
	}
	return r.bind(w, input)
}

// storedInput returns the run's inputs that the workflow still has.
func (r *reopened) storedInput(w *workflow.Workflow) (map[string]workflow.Given, error) {
	input := map[string]workflow.Given{}
	for name, stored := range r.last.Input {
		content, err := r.Journal.Recall(stored, r.last.Redacted, r.Redactor)
		if err != nil {
			return input, fmt.Errorf("the input %s: %w", name, err)
		}
		if w.Input(name) != nil {
			input[name] = workflow.FromJSON(content)
		}
	}
	return input, nil
}

func (r *reopened) changeData(given map[string]workflow.Given) error {
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(given)) {
		declared := r.Binding.Workflow.Datum(name)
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

// launchAgain is the first change to the run's folder.
func (r *reopened) launchAgain() (err error) {
	if err := r.Journal.Repair(); err != nil {
		return err
	}
	launch := r.record(r.Journal.ID(), r.last.Dir)
	launch.Resume, launch.Source, launch.Data = &r.resume, r.last.Source, r.data
	for name, text := range r.last.Labels {
		if _, replaced := launch.Labels[name]; !replaced {
			launch.Labels[name] = text
		}
	}
	for name, v := range r.data {
		if v.JSON != nil {
			if launch.Data[name], err = r.Journal.StoreJSON(r.Redactor.JSON(v.JSON)); err != nil {
				return err
			}
		}
	}
	if r.resume.Reloaded {
		if launch.Source, err = r.Journal.StoreSource(r.Binding.Plan.Snapshot); err != nil {
			return err
		}
	}
	return r.launch(launch)
}
