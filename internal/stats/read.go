package stats

import (
	"cmp"
	"strings"
	"time"

	"github.com/flow/flow/host"
	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/lang/config"
	"github.com/flow/flow/internal/runview"
)

// A detail is what one run's journal says beyond its summary.
type detail struct {
	calls []Agent // one for each call
	gates map[GateName]Gate
}

// A span is when a call began and was last heard of, by its attempt's clock, which stands still in a pause.
type span struct{ from, to time.Duration }

func read(history host.History, summary event.Summary) (detail, error) {
	d := detail{gates: map[GateName]Gate{}}
	run, spans := runview.New(runview.PresentOnly), map[*runview.Call]span{}
	for e, err := range history.Events(summary.ID) {
		if err != nil {
			return detail{}, err
		}
		a := run.Apply(e)
		if a == nil || summary.ForkOf != nil && e.Seq < summary.ForkOf.Seq { // which counts with the first run
			continue
		}
		switch body := e.Body.(type) {
		case *event.CallStart:
			spans[a.LatestCall()] = span{a.Elapsed(), a.Elapsed()}
		case *event.Activity, *event.Usage, *event.CallEnd:
			if call := a.LatestCall(); call != nil {
				spans[call] = span{spans[call].from, a.Elapsed()}
			}
		case *event.StageEnd:
			// A commit is a gate too, whose hooks give the verdict.
			if !body.Skipped && config.Kind(body.Kind).Judges() {
				d.countVerdict(GateName{summary.Workflow, stageName(a)}, body)
			}
		}
	}
	for call, span := range spans {
		one := Agent{
			AgentName: AgentName{call.Runtime, model(history, summary.ID, call)}, Calls: 1,
			Use: Use{(span.to - span.from).Milliseconds(), call.CostUSD, call.Unpriced, call.Tokens},
		}
		switch {
		case call.End == nil && summary.Status.Live() && call.Attempt.Open():
		case call.End == nil:
			one.Failed, one.UnpricedCalls = 1, 1 // what it had yet to report is lost
		case call.End.Failure != nil:
			one.Failed = 1
		}
		d.calls = append(d.calls, one)
	}
	return d, nil
}

func (d detail) countVerdict(name GateName, end *event.StageEnd) {
	gate := d.gates[name]
	gate.Verdicts++
	if end.Outcome == config.Rejected {
		gate.Rejected++
	}
	if end.Treatment == event.SentBack && end.Outcome == config.Rejected {
		gate.SentBack++
	}
	d.gates[name] = gate
}

// stageName returns an attempt's path without the indexes and keys of items.
func stageName(a *runview.Attempt) string {
	switch {
	case a.Depth == 0:
		return a.Visit.Path
	case a.Start.Item != nil:
		return stageName(a.Outer)
	}
	return stageName(a.Outer) + strings.TrimPrefix(a.Visit.Path, a.Outer.Visit.Path)
}

// model returns the model that the runtime has confirmed, so that an alias or a default counts with its model.
func model(history host.History, id string, call *runview.Call) string {
	if call.End != nil && call.End.Model != "" {
		return call.End.Model
	}
	record, _ := history.Call(id, call.Call) // It holds the whole request, so it is read only if need be.
	return cmp.Or(record.Model(), call.Model)
}
