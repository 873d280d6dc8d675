package runview

import (
	"slices"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/engine/state"
)

// A Visit lasts from when the workflow comes to a stage until that stage ends.
type Visit struct {
	Path     string
	Number   int // from 1, among the stage's visits
	Attempts []*Attempt
	// Inner has the latest visit to each branch, item or subflow stage in it, in the order of their first starts.
	Inner []*Visit

	places         map[string]int // the index in Inner, by path
	earlierCostUSD float64        // what the stage's earlier visits cost
	fanOut         *event.FanOut  // the latest, of a for_each
	movedTo        string         // where a subflow works, once it has moved
}

// Latest returns the visit's latest attempt.
func (v *Visit) Latest() *Attempt { return v.Attempts[len(v.Attempts)-1] }

// visitTo returns the visit that a start of an inner stage belongs to, which is new unless one has yet to end.
func (v *Visit) visitTo(path string, number int) *Visit {
	if v.places == nil {
		v.places = map[string]int{}
	}
	i, known := v.places[path]
	if !known {
		i, v.places[path] = len(v.Inner), len(v.Inner)
		v.Inner = append(v.Inner, &Visit{Path: path})
	} else if previous := v.Inner[i]; previous.Latest().End != nil {
		v.Inner[i] = &Visit{Path: path, earlierCostUSD: previous.stageCostUSD()}
	}
	v.Inner[i].Number = number
	return v.Inner[i]
}

// stageCostUSD returns the known cost of this visit and the earlier ones.
func (v *Visit) stageCostUSD() float64 {
	total := v.earlierCostUSD
	for _, a := range v.Attempts {
		total = state.AddUSD(total, a.CostUSD)
	}
	return total
}

// A Stage says how a stage stood after its latest visit. It is an element of "stages" in JSON output.
type Stage struct {
	Path   string `json:"path"`
	Kind   string `json:"kind"`
	Visits int    `json:"visits"`
	// Outcome is the one that the stage ended with, or "failed", "interrupted" or "unfinished".
	Outcome string  `json:"outcome"`
	Error   string  `json:"error,omitempty"`
	CostUSD float64 `json:"cost_usd"` // the known cost of all its visits, and of all that is in it
	Stages  []Stage `json:"stages,omitempty"`
}

// A TextReader returns a text from a run's events, wherever it is stored.
type TextReader func(event.Value) (string, error)

// Stages returns the run's stages in the order in which they first started, and items in their collection's order.
func (r *Run) Stages(read TextReader) []Stage { return r.root.Visit.stages(read) }

func (v *Visit) stages(read TextReader) []Stage {
	byIndex := func(a, b *Visit) int { return a.Latest().index() - b.Latest().index() }
	stages := []Stage{}
	for _, visit := range slices.SortedStableFunc(slices.Values(v.Inner), byIndex) {
		a := visit.Latest()
		stage := Stage{
			Path: visit.Path, Kind: a.Start.Kind, Visits: visit.Number, Outcome: "unfinished",
			CostUSD: visit.stageCostUSD(), Stages: visit.stages(read),
		}
		switch {
		case a.Fail != nil && a.Fail.Retry == nil:
			stage.Outcome, stage.Error = string(a.State("")), a.Fail.Error
		case a.End != nil && a.End.FailureAllowed:
			stage.Outcome = string(Failed)
			stage.Error, _ = read(a.End.Result["error"]) // the outcome still says that it failed
		case a.End != nil:
			stage.Outcome, stage.Error = a.End.Outcome, a.End.Error
		}
		stages = append(stages, stage)
	}
	return stages
}
