package fleet

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"github.com/flow/flow/host"
	"github.com/flow/flow/host/event"
)

// A reading follows a run's journal on its worker, and makes of it what travels through Temporal.
type reading struct {
	history host.History
	id      string

	tail     *host.Tail
	last     Outcome
	verdicts map[int64]Verb // by the question's event
	err      error
	found    bool // there has been a run that was launched, readable or not
}

func (r *reading) outcome() (Outcome, error) {
	if r.tail == nil || r.err != nil {
		r.last, r.verdicts = Outcome{}, map[int64]Verb{}
		if r.tail, r.err = r.history.Tail(r.id); r.err != nil {
			return Outcome{}, r.err
		}
	}
	r.last.Summary, r.err = r.tail.Update(func(e event.Event) {
		r.last.Seq = e.Seq
		switch body := e.Body.(type) {
		case *event.Question:
			r.last.Question = e.Seq
		case *event.Verdict:
			if r.verdicts[r.last.Question] = Reject; body.Approved {
				r.verdicts[r.last.Question] = Approve
			}
		}
	})
	r.found = r.found || !errors.Is(r.err, host.ErrNoRun)
	return r.last, r.err
}

// final is the outcome with its values, as far as they fit in a memo.
func (r *reading) final() (Outcome, error) {
	outcome, err := r.outcome()
	if err == nil {
		outcome.Summary, err = r.history.Summary(r.id)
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

// progressOf is small enough to send every second.
func progressOf(s event.Summary) event.Summary {
	s.AllowedFailures = nil
	s.Data, s.Refusals, s.Question, s.Result, s.Present = nil, nil, nil, event.Value{}, event.Value{}
	return s
}
