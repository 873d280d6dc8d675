package checkpoint

import (
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/flow/flow/internal/engine/state"
	"github.com/flow/flow/internal/work"
)

// Recover finishes what a crash has cut short, before any stage looks at the files. It applies the
// rules of the stages that were at work, and records each checkout as the run left it.
// stillAtWork says that processes of the run were found running until now.
func (r *Recorder) Recover(stillAtWork bool) error {
	r.recovering = true
	defer func() { r.recovering = false }()
	return r.inCrashed(stillAtWork, r.recover)
}

// CheckRecovery returns a [ConflictError] if [Recorder.Recover] would put back a protected file that has
// changed since the crash, and so holds an edit of the user's.
func (r *Recorder) CheckRecovery(stillAtWork bool) error {
	var edited []string
	err := r.inCrashed(stillAtWork, func(t *work.Tracker, crash time.Time) error {
		for _, stage := range r.openStages(t) {
			names, err := r.breachesAfter(t, *r.stage(stage).Work.Open, crash)
			if err != nil {
				return err
			}
			edited = append(edited, names...)
		}
		return nil
	})
	if err == nil && len(edited) > 0 {
		return &ConflictError{edited}
	}
	return err
}

func (r *Recorder) breachesAfter(t *work.Tracker, span state.Span, crash time.Time) ([]string, error) {
	if span.Guard == nil || span.Guard.Discard {
		return nil, nil
	}
	now, err := t.Snapshot()
	if err != nil {
		return nil, err
	}
	breaches, err := r.breaches(t, span.Guard, work.Snapshot(span.From), now)
	breaches = slices.DeleteFunc(breaches, func(c work.Change) bool { return !t.CameAfter(crash, c) })
	return work.Paths(breaches), err
}

// inCrashed calls do for each checkout that the run has not left, with the time of the crash.
func (r *Recorder) inCrashed(stillAtWork bool, do func(*work.Tracker, time.Time) error) error {
	var tops []string
	r.journal.View(func(s *state.State) { tops = slices.Sorted(maps.Keys(s.Checkouts)) })
	crash := r.lease.end()
	if stillAtWork {
		crash = time.Now()
	}
	for _, top := range tops {
		if known, _ := r.known(top); !known.Entered {
			continue
		}
		c, err := r.find(top)
		if errors.Is(err, work.ErrNoRepository) {
			continue // a stage has removed it, and one that needs it will say so
		} else if err != nil {
			return err
		}
		if err := r.unlessOptional(r.with(c, func(t *work.Tracker) error { return do(t, crash) })); err != nil {
			return err
		}
	}
	return nil
}

func (r *Recorder) recover(t *work.Tracker, crash time.Time) error {
	stages := r.openStages(t)
	for _, stage := range stages {
		if open := r.stage(stage).Work.Open; open.Guard != nil {
			if _, err := r.enforce(t, stage, *open, crash); err != nil {
				return err
			}
		}
	}
	now, err := t.WholeSnapshot()
	if err != nil {
		return err
	}
	known, _ := r.known(t.Top)
	left, _, err := t.AsOf(crash, work.Snapshot(known.Last), now)
	if err != nil {
		return err
	}
	for _, stage := range stages {
		if err := r.recordAfter(t, stage, left); err != nil {
			return err
		}
	}
	return r.recordLeaving(t, left)
}

func (r *Recorder) openStages(t *work.Tracker) (stages []string) {
	r.journal.View(func(s *state.State) { stages = s.OpenSpans(t.Top) })
	return stages
}
