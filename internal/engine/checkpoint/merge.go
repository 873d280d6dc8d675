package checkpoint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/engine/journal"
	"github.com/flow/flow/internal/engine/state"
	"github.com/flow/flow/internal/words"
	"github.com/flow/flow/internal/work"
)

// A Contribution is the work of one branch or item, for a merge.
type Contribution struct {
	Stage  string // its path
	Dir    string // in its worktree; empty if it has had none
	Failed bool
}

// A MergeRequest is what a merge stage asks for.
type MergeRequest struct {
	Stage, Dir    string
	Contributions []Contribution
	// Guarded returns the absolute paths in a checkout that the merge may not change.
	Guarded func(top string) []string
}

// Merged is how far a merge has come, over all its visits. The lists have the paths of branches.
type Merged struct {
	Changed, Unchanged, Failed []string
	// Conflict has no paths if the merge is complete. They are from the stage's directory.
	Conflict work.Unresolved
}

// Merge brings contributions into a checkout, in their order, up to and with the first that conflicts.
// It is for a stage that occupies the checkout alone. It records what it will write before it does,
// so it can be repeated at any point.
func (r *Recorder) Merge(ctx context.Context, request MergeRequest) (Merged, error) {
	c, err := r.find(request.Dir)
	if err != nil {
		return Merged{}, err
	}
	resolved, err := filepath.EvalSymlinks(string(r.journal.Folder))
	if err != nil {
		return Merged{}, err
	}
	// A merge that is refused is no failure of the checkpoints, so this does without Recorder.with.
	c.mu.Lock()
	m := &merger{Recorder: r, MergeRequest: request, target: c.tracker, resolved: journal.Folder(resolved)}
	conflict, err := m.advance(ctx)
	c.mu.Unlock()
	if err == nil {
		err = m.removeMerged(ctx)
	}
	merged := m.sumUp()
	merged.Conflict = conflict
	return merged, err
}

// A merger makes one attempt at a merge.
type merger struct {
	*Recorder
	MergeRequest
	target   *work.Tracker
	resolved journal.Folder // the run's, without links
}

// worktreeOf returns the top of a contribution's worktree, and what the journal says of it.
func (m *merger) worktreeOf(c Contribution) (top string, known state.Checkout, found bool) {
	// An earlier launch may have known the folder of the runs by another name.
	_, below, _ := strings.Cut(c.Dir, "/"+journal.Folder(m.journal.ID()).WorktreesDir()+"/")
	name, _, _ := strings.Cut(below, "/")
	top = filepath.Join(m.resolved.WorktreesDir(), name)
	known, found = m.known(top)
	return top, known, found
}

// advance finishes the merge that is on record, and goes on from there unless its conflict is unresolved.
func (m *merger) advance(ctx context.Context) (work.Unresolved, error) {
	if conflict, err := m.finish(); err != nil || len(conflict.Paths()) > 0 {
		return conflict, err
	}
	plan, err := m.plan(ctx)
	if err != nil {
		return work.Unresolved{}, err
	}
	if err := m.journal.Record(m.Stage, plan); err != nil {
		return work.Unresolved{}, err
	}
	return m.finish()
}

// plan works out the merge of the contributions that are left, and changes no file.
func (m *merger) plan(ctx context.Context) (*event.Merge, error) {
	now, err := m.target.Snapshot()
	if err != nil {
		return nil, err
	}
	plan := &event.Merge{Checkout: m.target.Top, From: now.Tree, To: now.Tree}
	for _, c := range m.Contributions {
		top, known, found := m.worktreeOf(c)
		switch {
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case c.Dir == "" || known.MergedInto != "":
			continue
		case !found || top == m.target.Top:
			return nil, fmt.Errorf("%s cannot be merged here from %s; merge it where it was started", c.Stage, c.Dir)
		case plan.Conflict != "":
			plan.Left++
			continue
		}
		span, err := m.workIn(top, c.Dir)
		if c.Failed && (err != nil || span.From != span.To) {
			continue // What it has done stays in its worktree.
		}
		if err == nil {
			plan.To, plan.Conflict, err = m.target.Merge(plan.To, span, c.Stage)
		}
		if err != nil {
			return nil, fmt.Errorf("the work of %s: %w", c.Stage, err)
		}
		plan.Worktrees = append(plan.Worktrees, top)
	}
	changes, err := m.target.Changes(plan.From, plan.To)
	return plan, cmp.Or(err, m.checkGuarded(changes), m.target.CheckWay(changes), m.target.Keep(plan.To))
}

// workIn returns all that has changed in a worktree, committed or not, and whoever has changed it.
func (m *merger) workIn(top, dir string) (span work.Span, err error) {
	if _, err := os.Stat(filepath.Join(top, ".git")); errors.Is(err, os.ErrNotExist) {
		known, _ := m.known(top) // Somebody has removed it, and its last checkpoint has the work.
		return work.Span{From: known.Base.Tree, To: known.Last.Tree}, nil
	}
	c, err := m.find(dir)
	if err != nil {
		return span, err
	}
	var refusal error
	err = m.with(c, func(t *work.Tracker) error {
		now, err := t.Snapshot()
		known, _ := m.known(top)
		span, refusal = work.Span{From: known.Base.Tree, To: now.Tree}, t.CheckMergeable(m.target.Top)
		if err != nil || now.Tree == known.Last.Tree {
			return err
		}
		return cmp.Or(m.enter(t, dir), m.leave(t))
	})
	return span, cmp.Or(err, refusal)
}

// checkGuarded matters where a file starts programs here and did not in the worktree, so that no sandbox guarded it.
func (m *merger) checkGuarded(changes []work.Change) error {
	guarded := m.Guarded(m.target.Top)
	// Some file systems do not tell the cases apart.
	holds := func(outer, inner string) bool {
		return strings.HasPrefix(strings.ToLower(inner)+"/", strings.ToLower(outer)+"/")
	}
	names := slices.DeleteFunc(work.Paths(changes), func(name string) bool {
		file := filepath.Join(m.target.Top, name)
		return !slices.ContainsFunc(guarded, func(path string) bool { return holds(path, file) || holds(file, path) })
	})
	if len(names) == 0 {
		return nil
	}
	return fmt.Errorf("the merge would change files from which Git or an agent starts programs outside the sandbox: %s\n"+
		"take those changes back in their worktrees, or name the files in this stage's writable, and resume",
		words.Some(names))
}

// finish writes what is left of the merge on record, and returns what is left of its conflict.
func (m *merger) finish() (conflict work.Unresolved, err error) {
	t := m.target
	known, _ := m.known(t.Top)
	if known.Merge.Plan == nil {
		return conflict, nil
	}
	if !known.Merge.Written {
		if err := m.write(known.Merge.Plan); err != nil {
			return conflict, err
		}
	}
	now, err := t.Snapshot()
	if err != nil || known.Merge.Plan.Conflict == "" {
		return conflict, err
	}
	prefix, prefixErr := t.Prefix(m.Dir)
	conflict, err = t.Unresolved(known.Merge.Plan.Conflict, now.Tree)
	for _, names := range [][]string{conflict.Marked, conflict.Companions} {
		for i, name := range names {
			names[i] = relative(prefix, name)
		}
	}
	return conflict, cmp.Or(prefixErr, err)
}

func (m *merger) write(plan *event.Merge) error {
	t := m.target
	if err := t.TakeInWhatIsInTheWay(plan.From, plan.To); err != nil { // such as a written file that a rule ignores
		return err
	}
	now, err := t.Snapshot()
	if err != nil {
		return err
	}
	remaining, edited, err := t.Remaining(now.Tree, work.Span{From: plan.From, To: plan.To})
	if err == nil && len(edited) > 0 {
		err = fmt.Errorf("these files have changed since the merge began, so move them away, and resume: %s",
			words.Some(edited))
	}
	if err = cmp.Or(err, t.CheckWay(remaining)); err != nil {
		return err
	}
	if err := t.Apply(remaining); err != nil {
		return err
	}
	return m.journal.Record(m.Stage, &event.MergeEnd{Checkout: t.Top})
}

// removeMerged removes the worktrees and branches whose work is in. Their trackers stay, and keep their checkpoints.
func (m *merger) removeMerged(ctx context.Context) error {
	gone := map[string]bool{}
	defer m.forget(gone)
	var names []string
	for _, c := range m.Contributions {
		if top, known, _ := m.worktreeOf(c); known.MergedInto != "" {
			gone[top], names = true, append(names, filepath.Base(top))
		}
	}
	return work.RemoveMerged(ctx, m.journal.WorktreesDir(), names)
}

// forget drops checkouts that are gone, so that one which is made in the same place is located anew.
func (r *Recorder) forget(tops map[string]bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	isGone := func(_ string, c *checkout) bool { return tops[c.located.Top] }
	maps.DeleteFunc(r.byDir, isGone)
	maps.DeleteFunc(r.byTop, isGone)
}

func (m *merger) sumUp() Merged {
	merged := Merged{Changed: []string{}, Unchanged: []string{}, Failed: []string{}}
	for _, c := range m.Contributions {
		switch _, known, _ := m.worktreeOf(c); {
		case c.Failed:
			merged.Failed = append(merged.Failed, c.Stage)
		case known.Base.Tree == known.Last.Tree:
			merged.Unchanged = append(merged.Unchanged, c.Stage)
		case known.MergedInto != "":
			merged.Changed = append(merged.Changed, c.Stage)
		}
	}
	return merged
}
