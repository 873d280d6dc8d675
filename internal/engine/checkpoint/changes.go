package checkpoint

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/engine/state"
	"github.com/flow/flow/internal/lang/value"
	"github.com/flow/flow/internal/work"
)

// After takes the checkpoint after an attempt at a stage.
func (p *Place) After(stage string) error {
	r := p.recorder
	if r.stage(stage).Work.Open == nil { // the one before it has failed, and the workflow can do without
		return nil
	}
	return r.unlessOptional(r.with(p.checkout, func(t *work.Tracker) error {
		now, err := t.Snapshot()
		if err != nil {
			return err
		}
		return r.recordAfter(t, stage, now)
	}))
}

func (r *Recorder) recordAfter(t *work.Tracker, stage string, now work.Snapshot) error {
	visit := r.stage(stage).Work
	last := state.Span{Checkout: t.Top, From: visit.Open.From, To: event.Snapshot(now)}
	sum, err := t.Sum(treesIn(t.Top, append(slices.Clip(visit.Spans), last)))
	if err != nil {
		return err
	}
	changes, err := t.CountedChanges(sum.From, sum.To)
	if err != nil {
		return err
	}
	after := &event.Checkpoint{When: event.AfterStage, Snapshot: event.Snapshot{Tree: now.Tree}, Changes: sumUp(changes)}
	return r.record(stage, t, after)
}

func treesIn(top string, spans []state.Span) (trees []work.Span) {
	for _, span := range spans {
		if span.Checkout == top {
			trees = append(trees, work.Span{From: span.From.Tree, To: span.To.Tree})
		}
	}
	return trees
}

// sumUp lists only as many files as a record holds.
func sumUp(changes []work.Change) *event.Changes {
	sum := sumUpAll(changes)
	sum.Files = slices.Clone(sum.Files[:min(len(sum.Files), maxListed)])
	return sum
}

func sumUpAll(changes []work.Change) *event.Changes {
	sum := &event.Changes{Count: len(changes), Files: []event.FileChange{}}
	for _, c := range changes {
		sum.Added, sum.Removed = sum.Added+c.Added, sum.Removed+c.Removed
		file := event.FileChange{Path: c.Path, Kind: event.Modified, Added: c.Added, Removed: c.Removed}
		if c.Created() {
			file.Kind = event.Created
		} else if c.Deleted() {
			file.Kind = event.Deleted
		}
		sum.Files = append(sum.Files, file)
	}
	return sum
}

// Changes returns, as values for expressions, what a stage has changed in its present visit, and in all its visits.
func (p *Place) Changes(stage string) (latest, all json.RawMessage, err error) {
	known := p.recorder.stage(stage)
	err = p.recorder.with(p.checkout, func(t *work.Tracker) (err error) {
		if latest, err = describe(t, p.dir, treesIn(t.Top, known.Work.Spans)); err != nil || len(known.Spans) == 0 {
			all = latest
			return err
		}
		all, err = describe(t, p.dir, treesIn(t.Top, slices.Concat(known.Spans, known.Work.Spans)))
		return err
	})
	return latest, all, p.recorder.unlessOptional(err)
}

// RunChanges returns, as a value for expressions, what the run has changed in the checkout that holds a directory.
func (r *Recorder) RunChanges(dir string) (changes json.RawMessage, err error) {
	if c, err := r.find(dir); err != nil {
		return json.RawMessage("null"), r.unlessOptional(err)
	} else if changes, err = r.runChanges(c, dir); err != nil {
		return json.RawMessage("null"), r.unlessOptional(err)
	}
	return changes, nil
}

func (r *Recorder) runChanges(c *checkout, dir string) (changes json.RawMessage, err error) {
	err = r.with(c, func(t *work.Tracker) error {
		// Once the run has left the user's checkout, what has changed there since is not the run's.
		known, found := r.known(t.Top)
		if !found || known.Entered || t.IsOwn() {
			now, err := t.Snapshot()
			if err != nil {
				return err
			}
			known.Last.Tree, known.Base.Tree = now.Tree, cmp.Or(known.Base.Tree, now.Tree)
		}
		changes, err = describe(t, dir, []work.Span{{From: known.Base.Tree, To: known.Last.Tree}})
		return err
	})
	return changes, err
}

// describe returns the object with files and diff that expressions see.
func describe(t *work.Tracker, dir string, spans []work.Span) (json.RawMessage, error) {
	sum, sumErr := t.Sum(spans)
	prefix, err := t.Prefix(dir)
	if err = cmp.Or(sumErr, err); err != nil {
		return nil, err
	}
	changes, err := t.Changes(sum.From, sum.To)
	if err != nil {
		return nil, err
	}
	diff, err := t.Diff(sum)
	if err != nil {
		return nil, err
	}
	names := work.Paths(changes)
	for i, name := range names {
		names[i] = relative(prefix, name)
	}
	slices.Sort(names)
	return value.ToJSON(cty.ObjectVal(map[string]cty.Value{"files": textList(names), "diff": value.Text(diff)}))
}

func textList(texts []string) cty.Value {
	values := make([]cty.Value, len(texts))
	for i, text := range texts {
		values[i] = value.Text(text)
	}
	return cty.TupleVal(values)
}

// Commit commits the run's work, for a stage that occupies the checkout alone and has a checkpoint with HEAD before
// it. It returns the commit that HEAD is then at, and whether any attempt of the stage's visit has made that.
func (r *Recorder) Commit(
	ctx context.Context, dir, stage string, request work.CommitRequest,
) (head string, isNew bool, err error) {
	c, err := r.find(dir)
	if err != nil {
		return "", false, err
	}
	visit := r.stage(stage).Work
	known, _ := r.known(c.located.Top)
	request.Base = work.Snapshot(known.Base)
	c.mu.Lock()
	defer c.mu.Unlock()
	err = c.tracker.Commit(ctx, request)
	_, head, headErr := c.tracker.Head()
	return head, head != append(slices.Clip(visit.Spans), *visit.Open)[0].From.Commit, cmp.Or(err, headErr)
}

// ChangedFiles returns the files, from a directory, that a stage's finished attempts have changed in its checkout.
// It only serves to inform an agent, so it returns nothing if that cannot be told.
func (r *Recorder) ChangedFiles(dir, stage string) (names []string) {
	known := r.stage(stage)
	spans := slices.Concat(known.Spans, known.Work.Spans)
	if len(spans) == 0 {
		return nil
	}
	if c, err := r.find(dir); err == nil {
		_ = r.with(c, func(t *work.Tracker) error {
			sum, sumErr := t.Sum(treesIn(t.Top, spans))
			prefix, prefixErr := t.Prefix(dir)
			changes, err := t.Changes(sum.From, sum.To)
			for _, change := range changes {
				names = append(names, relative(prefix, change.Path))
			}
			return cmp.Or(sumErr, prefixErr, err)
		})
	}
	return names
}
