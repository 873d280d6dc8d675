package host

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/engine"
	"github.com/flow/flow/internal/engine/journal"
	"github.com/flow/flow/internal/files"
	"github.com/flow/flow/internal/work"
)

// PruneOptions say which runs to keep. A run is removed only if neither OlderThan nor Keep keeps it.
type PruneOptions struct {
	Dir       string        // takes only the runs that began their work in this directory; "" takes all
	OlderThan time.Duration // keeps the runs that have done anything within this time
	Keep      int           // keeps this many of the newest
	DryRun    bool
	// OnKept, if set, hears of each run that stays only for the unsaved work in a worktree or another Git repository.
	OnKept func(run event.Summary, reason error)
}

// errInUse is a run that has been taken up since it was listed.
var errInUse = errors.New("the run is in use")

// Prune removes old runs, with their files, and returns them. It never removes
// one that runs, waits, cannot be read or has unsaved work in a Git repository. It goes on after an error.
func (h History) Prune(options PruneOptions) (removed []event.Summary, err error) {
	runs, _, err := h.List(options.Dir)
	if err != nil {
		return nil, err
	}
	if isHere := sameDir(options.Dir); options.Dir != "" { // another project's runs are not this directory's to remove
		runs = slices.DeleteFunc(runs, func(run event.Summary) bool { return !isHere(run.StartDir) })
	}
	var errs []error
	for _, run := range runs[min(max(0, options.Keep), len(runs)):] {
		if run.Status.Live() || run.Status == event.Waiting || time.Since(run.Updated) < options.OlderThan {
			continue
		}
		err := work.CheckSaved(run.Folder, journal.Folder(run.Folder).WorktreesDir())
		if err == nil && !options.DryRun {
			err = remove(run)
		}
		switch {
		case err == nil:
			removed = append(removed, run)
		case errors.Is(err, work.ErrUnsaved):
			if options.OnKept != nil {
				options.OnKept(run, err)
			}
		case !errors.Is(err, errInUse) && !errors.Is(err, journal.ErrLocked):
			errs = append(errs, fmt.Errorf("cannot remove run %s: %w", run.ID, err))
		}
	}
	if !options.DryRun {
		errs = append(errs, journal.RemoveUnlaunched(h.dir), journal.EmptyTrash(h.dir))
	}
	return removed, errors.Join(errs...)
}

func remove(run event.Summary) error {
	folder := journal.Folder(run.Folder)
	return folder.Remove(func() error {
		now, err := folder.CachedSummary()
		if err != nil || !now.Updated.Equal(run.Updated) {
			return cmp.Or(err, errInUse)
		}
		if run.Status != event.Succeeded { // its marker dies with its folder's name
			if _, err = engine.EndLeftovers(folder); err != nil {
				return err
			}
		}
		// Look again, now that nothing can be at work in the folder and all of it can be read.
		files.OpenUp(run.Folder, 0o500)
		if err := work.CheckSaved(run.Folder, folder.WorktreesDir()); err != nil {
			return err
		}
		if err := work.RemoveAll(folder.WorktreesDir()); err != nil {
			return err
		}
		return work.Forget(folder.CheckpointsDir())
	})
}
