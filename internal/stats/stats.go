// Package stats adds up many runs for flow stats: by workflow, by agent and by gate.
package stats

import (
	"cmp"
	"maps"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/flow/flow/host"
	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/runview"
)

// A Report is what some runs add up to. Its lists have the costliest first, and the gates that send most back.
type Report struct {
	Total     Runs       `json:"total"`
	Workflows []Workflow `json:"workflows"`
	Agents    []Agent    `json:"agents"`
	Gates     []Gate     `json:"gates"`
}

// Use is the time and the money that went into something.
type Use struct {
	ElapsedMS     int64        `json:"elapsed_ms"`
	CostUSD       float64      `json:"cost_usd"` // the known cost
	UnpricedCalls int          `json:"unpriced_calls"`
	Tokens        event.Tokens `json:"tokens"`
}

func (u *Use) add(more Use) {
	u.ElapsedMS += more.ElapsedMS
	u.CostUSD = runview.AddUSD(u.CostUSD, more.CostUSD)
	u.UnpricedCalls += more.UnpricedCalls
	u.Tokens = u.Tokens.Add(more.Tokens)
}

// Runs counts runs by how they stand.
type Runs struct {
	Runs     int                  `json:"runs"`
	Outcomes map[event.Status]int `json:"outcomes"`
	// Flawed counts those of the succeeded runs that have had allowed failures.
	Flawed int `json:"succeeded_with_allowed_failures"`
	Use
}

func (r *Runs) count(run event.Summary) {
	r.Runs++
	r.Outcomes[run.Status]++
	if runview.StandingOf(run).Flawed {
		r.Flawed++
	}
	r.add(Use{run.ElapsedMS, run.CostUSD, run.UnpricedCalls, run.Tokens})
}

// A Workflow is the runs of one name.
type Workflow struct {
	Workflow string `json:"workflow"`
	Runs
}

// An AgentName is a runtime and a model. The model is empty if the runtime has never said which it used.
type AgentName struct {
	Runtime string `json:"runtime"`
	Model   string `json:"model"`
}

// An Agent is the calls to one model on one runtime.
type Agent struct {
	AgentName
	Calls  int `json:"calls"`
	Failed int `json:"failed_calls"`
	Use
}

// A GateName names a gate without the indexes of items, so that all items of a for_each count together.
type GateName struct {
	Workflow string `json:"workflow"`
	Stage    string `json:"stage"`
}

// A Gate is one gate's verdicts.
type Gate struct {
	GateName
	Verdicts int `json:"verdicts"`
	Rejected int `json:"rejected"`
	// SentBack counts the rejections after which the work was corrected. The others were past the gate's bound.
	SentBack int `json:"sent_back"`
}

// Of adds up some runs of a history. It leaves out those that cannot be read, and returns an error for each.
func Of(history host.History, runs []event.Summary) (report Report, unreadable []error) {
	details, errs := make([]detail, len(runs)), make([]error, len(runs))
	var readers errgroup.Group
	readers.SetLimit(runtime.GOMAXPROCS(0))
	for i, run := range runs {
		readers.Go(func() error {
			details[i], errs[i] = read(history, run)
			return nil
		})
	}
	_ = readers.Wait()

	sums := newSums()
	for i, run := range runs {
		if errs[i] != nil {
			unreadable = append(unreadable, errs[i])
			continue
		}
		sums.add(run, details[i])
	}
	return sums.report(), unreadable
}

type sums struct {
	total     Runs
	workflows map[string]Workflow
	agents    map[AgentName]Agent
	gates     map[GateName]Gate
}

func newSums() *sums {
	return &sums{
		total:     Runs{Outcomes: map[event.Status]int{}},
		workflows: map[string]Workflow{}, agents: map[AgentName]Agent{}, gates: map[GateName]Gate{},
	}
}

func (s *sums) add(run event.Summary, d detail) {
	s.total.count(run)
	workflow, known := s.workflows[run.Workflow]
	if !known {
		workflow = Workflow{run.Workflow, Runs{Outcomes: map[event.Status]int{}}}
	}
	workflow.count(run)
	s.workflows[run.Workflow] = workflow

	for _, more := range d.calls {
		agent := s.agents[more.AgentName]
		agent.add(more.Use)
		s.agents[more.AgentName] = Agent{more.AgentName, agent.Calls + more.Calls, agent.Failed + more.Failed, agent.Use}
	}
	for name, more := range d.gates {
		gate := s.gates[name]
		s.gates[name] = Gate{
			name, gate.Verdicts + more.Verdicts, gate.Rejected + more.Rejected, gate.SentBack + more.SentBack,
		}
	}
}

func (s *sums) report() Report {
	return Report{
		Total: s.total,
		Workflows: sorted(s.workflows, func(a, b Workflow) int {
			return cmp.Or(cmp.Compare(b.CostUSD, a.CostUSD), b.Runs.Runs-a.Runs.Runs, cmp.Compare(a.Workflow, b.Workflow))
		}),
		Agents: sorted(s.agents, func(a, b Agent) int {
			return cmp.Or(cmp.Compare(b.CostUSD, a.CostUSD), b.Calls-a.Calls,
				cmp.Compare(a.Runtime, b.Runtime), cmp.Compare(a.Model, b.Model))
		}),
		Gates: sorted(s.gates, func(a, b Gate) int {
			return cmp.Or(b.SentBack-a.SentBack, b.Rejected-a.Rejected,
				cmp.Compare(a.Workflow, b.Workflow), cmp.Compare(a.Stage, b.Stage))
		}),
	}
}

// sorted never returns nil, so that an empty list is not null in JSON.
func sorted[K comparable, V any](rows map[K]V, compare func(a, b V) int) []V {
	return append([]V{}, slices.SortedFunc(maps.Values(rows), compare)...)
}
