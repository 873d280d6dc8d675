package fleet

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"github.com/flow/flow/host"
	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/runview"
)

// A reading follows a run's journal on its worker, and makes of it what travels through Temporal.
type reading struct {
	runview.Follower
	verdicts map[int64]*event.Verdict // by the number of the question's event
	found    bool                     // there has been a run that was launched, readable or not
}

func (w *Worker) reading(id string) *reading {
	return &reading{Follower: runview.Follower{History: w.history, ID: id}}
}

func (r *reading) outcome() (Outcome, error) {
	run, summary, err := r.Update()
	r.verdicts, r.found = run.Verdicts, r.found || !errors.Is(err, host.ErrNoRun)
	return Outcome{Summary: summary, Seq: run.Seq, Question: run.OpenQuestion()}, err
}

// final is the outcome with its values, as far as they fit in a memo.
func (r *reading) final() (Outcome, error) {
	outcome, err := r.outcome()
	if err == nil {
		outcome.Summary, err = r.History.Summary(r.ID)
	}
	s, room := &outcome.Summary, 512<<10
	fit := func(v event.Value) event.Value {
		sent, _ := json.Marshal(v) // with its escapes. It has been read as JSON
		if len(sent) > room {
			return event.Value{TooLarge: true}
		}
		room -= len(sent)
		return v
	}
	if s.Question != nil {
		if s.Question.Text = fit(s.Question.Text); s.Question.Text.TooLarge {
			s.Question.Text = event.Value{JSON: json.RawMessage(`"The question is too long to show. Read it on the worker."`)}
		}
	}
	s.Result, s.Present = fit(s.Result), fit(s.Present)
	for _, name := range slices.Sorted(maps.Keys(s.Data)) {
		s.Data[name] = fit(s.Data[name])
	}
	s.Refusals = s.Refusals[:min(len(s.Refusals), 20)]
	return outcome, err
}

// progressOf is small enough to send with every heartbeat.
func progressOf(s event.Summary) event.Summary {
	if c := s.Changes; c != nil {
		s.Changes = &event.Changes{Count: c.Count, Added: c.Added, Removed: c.Removed, Files: []event.FileChange{}}
	}
	s.AllowedFailures = nil
	s.Data, s.Refusals, s.Question, s.Result, s.Present = nil, nil, nil, event.Value{}, event.Value{}
	return s
}
