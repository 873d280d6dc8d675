package checkpoint

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/engine/journal"
	"github.com/flow/flow/internal/engine/state"
	"github.com/flow/flow/internal/lang/value"
	"github.com/flow/flow/internal/work"
)

// Rules say what a stage may not leave behind.
type Rules struct {
	Protect         []string // patterns of the files that it may not change, remove or create
	ProtectExisting []string // the same, but only for the files that were there when the run began
	Discard         bool     // all its changes are undone
	IgnoreNew       bool     // with Discard: its new files stay, and are no longer part of the work
	// KeepHead takes back its own commits in a worktree of flow's, so that only commit stages make history there.
	KeepHead bool
}

// PutsBack says whether the rules can change files.
func (r Rules) PutsBack() bool { return r.Discard || len(r.Protect)+len(r.ProtectExisting) > 0 }

// Before takes the checkpoint before an attempt at a stage, with the rules that [Place.Enforce] will apply.
// With withHead, or where the rules need it, the checkpoint has HEAD and the index too.
func (p *Place) Before(stage string, rules Rules, withHead bool) error {
	r := p.recorder
	return r.unlessOptional(r.with(p.checkout, func(t *work.Tracker) (err error) {
		guard := &event.Guard{Discard: rules.Discard, IgnoreNew: rules.IgnoreNew, KeepHead: rules.KeepHead && t.IsOwn()}
		var errs [5]error
		guard.Prefix, errs[0] = t.Prefix(p.dir)
		guard.Protect, errs[1] = r.storePatterns(rules.Protect)
		guard.ProtectExisting, errs[2] = r.storePatterns(rules.ProtectExisting)
		var now work.Snapshot
		now, errs[3] = snapshot(t, withHead || guard.Discard || guard.KeepHead)
		if guard.Discard && !guard.IgnoreNew {
			guard.EmptyDirs, errs[4] = t.NoteEmptyDirs()
		}
		if err := cmp.Or(errs[:]...); err != nil {
			return err
		}
		if !rules.PutsBack() && !guard.KeepHead {
			guard = nil
		}
		return r.record(stage, t, &event.Checkpoint{When: event.BeforeStage, Snapshot: event.Snapshot(now), Guard: guard})
	}))
}

func snapshot(t *work.Tracker, whole bool) (work.Snapshot, error) {
	if whole {
		return t.WholeSnapshot()
	}
	return t.Snapshot()
}

func (r *Recorder) storePatterns(patterns []string) (event.Value, error) {
	if len(patterns) == 0 {
		return event.Value{}, nil
	}
	encoded, err := value.ToJSON(textList(patterns))
	if err != nil {
		return event.Value{}, err
	}
	return r.journal.StoreJSON(encoded)
}

func readPatterns(folder journal.Folder, stored event.Value) (work.Patterns, error) {
	content, _, err := folder.Read(stored)
	if err != nil {
		return work.Patterns{}, err
	}
	list, err := value.FromJSON(content)
	if err != nil || list.IsNull() {
		return work.Patterns{}, err
	}
	var patterns []string
	for _, pattern := range list.AsValueSlice() {
		patterns = append(patterns, value.Bytes(pattern))
	}
	return work.NewPatterns(patterns), nil
}

// A protection says whether a guard covers a file, given its path from the top and whether it was there before the run.
type protection func(path string, existed bool) bool

func readProtection(folder journal.Folder, guard *event.Guard) (protection, error) {
	always, alwaysErr := readPatterns(folder, guard.Protect)
	ifExisting, err := readPatterns(folder, guard.ProtectExisting)
	return func(path string, existed bool) bool {
		name := relative(guard.Prefix, path)
		return always.Match(name) || existed && ifExisting.Match(name)
	}, cmp.Or(alwaysErr, err)
}

func (r *Recorder) stage(path string) (known state.Stage) {
	r.journal.View(func(s *state.State) { known = s.Stage(path) })
	return known
}

// Enforce puts back what the stage's rules do not let it change. It says whether protected files were among that.
func (p *Place) Enforce(stage string) (breached bool, err error) {
	open := p.recorder.stage(stage).Work.Open
	if open == nil || open.Guard == nil {
		return false, nil
	}
	err = p.recorder.with(p.checkout, func(t *work.Tracker) error {
		protected, err := p.recorder.enforce(t, stage, *open, time.Time{})
		breached = len(protected) > 0
		return err
	})
	return breached, err
}

// enforce applies a span's guard.
// If the run has crashed, then what has changed since is the user's, and is not discarded.
func (r *Recorder) enforce(
	t *work.Tracker, stage string, span state.Span, crash time.Time,
) (breached []string, err error) {
	guard, before := span.Guard, work.Snapshot(span.From)
	if guard.IgnoreNew {
		if err := t.IgnoreNewFiles(); err != nil {
			return nil, err
		}
	}
	// A .gitignore that is put back can bring to light the files that it has hidden.
	for rulesChanged := true; rulesChanged; {
		now, err := snapshot(t, before.Index != "")
		if err != nil {
			return nil, err
		}
		left := now
		if !crash.IsZero() {
			if left, _, err = t.AsOf(crash, before, now); err != nil {
				return nil, err
			}
		}
		var reverted []string
		if guard.Discard {
			reverted, err = r.discard(t, stage, guard, before, left, now)
		} else {
			reverted, err = r.protect(t, stage, guard, before, now)
			breached = append(breached, reverted...)
		}
		if err == nil && guard.KeepHead && left.Commit == now.Commit {
			err = t.RestoreHead(now, before)
		}
		if err != nil {
			return nil, err
		}
		rulesChanged = slices.ContainsFunc(reverted, func(name string) bool { return path.Base(name) == ".gitignore" })
	}
	if guard.EmptyDirs != "" {
		return breached, t.RestoreEmptyDirs(guard.EmptyDirs, crash)
	}
	return breached, nil
}

// discard undoes the changes from before to left.
func (r *Recorder) discard(
	t *work.Tracker, stage string, guard *event.Guard, before, left, now work.Snapshot,
) (reverted []string, err error) {
	wanted, _, err := t.Carry(now, left, before, false)
	if err != nil {
		return nil, err
	}
	changes, err := t.Changes(wanted.Tree, now.Tree)
	if err != nil {
		return nil, err
	}
	if reverted, err = r.recordRevert(stage, guard, changes, now); err != nil {
		return nil, err
	}
	return reverted, t.Restore(now, wanted)
}

// protect puts back the protected files that differ between before and now.
func (r *Recorder) protect(
	t *work.Tracker, stage string, guard *event.Guard, before, now work.Snapshot,
) (reverted []string, err error) {
	changes, err := r.breaches(t, guard, before, now)
	if err != nil {
		return nil, err
	}
	if reverted, err = r.recordRevert(stage, guard, changes, now); err != nil {
		return nil, err
	}
	return reverted, t.Revert(changes)
}

// breaches returns the changes to protected files.
func (r *Recorder) breaches(t *work.Tracker, guard *event.Guard, before, now work.Snapshot) ([]work.Change, error) {
	changes, err := t.Changes(before.Tree, now.Tree)
	if err != nil || len(changes) == 0 {
		return nil, err
	}
	protects, err := readProtection(r.journal.Folder, guard)
	if err != nil {
		return nil, err
	}
	known, _ := r.known(t.Top)
	sinceBase, err := t.Changes(known.Base.Tree, before.Tree)
	if err != nil {
		return nil, err
	}
	madeByRun := map[string]bool{}
	for _, c := range sinceBase {
		madeByRun[c.Path] = c.Created()
	}
	return slices.DeleteFunc(changes, func(c work.Change) bool {
		return !protects(c.Path, !c.Created() && !madeByRun[c.Path])
	}), nil
}

// recordRevert returns the paths of the changes, from the stage's directory.
func (r *Recorder) recordRevert(
	stage string, guard *event.Guard, changes []work.Change, now work.Snapshot,
) (names []string, err error) {
	if len(changes) == 0 {
		return nil, nil
	}
	for _, c := range changes {
		names = append(names, relative(guard.Prefix, c.Path))
	}
	revert := &event.Revert{
		Protected: !guard.Discard, Count: len(names), Paths: slices.Clone(names[:min(len(names), maxListed)]), Tree: now.Tree,
		AfterCrash: r.recovering,
	}
	if visit := r.stage(stage).Work; revert.Protected && visit.Answer != nil {
		revert.Breach = visit.Breaches + 1
	}
	return names, r.journal.Record(stage, revert)
}

// relative returns the path of a file from a directory. Both are given from the top of the checkout.
func relative(dir, name string) string {
	from, _ := filepath.Rel(dir, name) // which cannot fail for two paths inside one directory
	return from
}
