package host

import (
	"cmp"
	"slices"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/engine/state"
)

// A Node is a stage as it stood after its latest visit, with the branches or the subflow's stages in it.
type Node struct {
	Path   string `json:"path"`
	Kind   string `json:"kind"`
	Visits int    `json:"visits"`
	// Outcome is the one that the stage ended with, or "failed", "interrupted" or "unfinished".
	Outcome string  `json:"outcome"`
	Error   string  `json:"error,omitempty"`
	CostUSD float64 `json:"cost_usd"` // the known cost of all its visits, and of all that is in it
	Stages  []*Node `json:"stages,omitempty"`

	outer *Node
	index int // in its for_each
	ended bool
}

// Tree returns a run's stages in the order in which they first started, and items in their collection's.
func (h History) Tree(id string) ([]*Node, error) {
	type place struct {
		outer *Node
		path  string
	}
	root := &Node{Stages: []*Node{}}
	known, latest := map[place]*Node{}, map[string]*Node{}
	for e, err := range h.Events(id) {
		if err != nil {
			return nil, err
		}
		if start, starts := e.Body.(*event.StageStart); starts {
			at := place{cmp.Or(latest[start.Parent], root), e.Stage}
			if known[at] == nil {
				known[at] = &Node{Path: e.Stage, outer: at.outer}
				at.outer.Stages = append(at.outer.Stages, known[at])
			}
			latest[e.Stage] = known[at]
			if known[at].ended { // what was in the last visit is not part of this one
				for _, inner := range known[at].Stages {
					delete(known, place{known[at], inner.Path})
				}
				known[at].Stages = nil
			}
		}
		if node := latest[e.Stage]; node != nil {
			node.apply(e.Body, func(stored event.Value) string {
				text, _ := h.Text(id, stored) // the outcome still says that it failed
				return text
			})
		}
	}
	root.sort()
	return root.Stages, nil
}

func (n *Node) apply(body event.Body, text func(event.Value) string) {
	switch body := body.(type) {
	case *event.StageStart:
		n.Kind, n.Visits, n.Outcome, n.Error, n.ended = body.Kind, body.Visit, "unfinished", "", false
		if body.Item != nil {
			n.index = body.Item.Index
		}
	case *event.StageEnd:
		n.Outcome, n.Error, n.ended = body.Outcome, body.Error, true
		if failure, allowed := body.Result["error"]; allowed {
			n.Outcome, n.Error = "failed", text(failure)
		}
	case *event.StageFail:
		if n.Outcome, n.Error = "failed", body.Error; body.Interrupted {
			n.Outcome = "interrupted"
		}
	case *event.Usage:
		for ; n != nil && body.CostUSD != nil; n = n.outer {
			n.CostUSD = state.AddUSD(n.CostUSD, *body.CostUSD)
		}
	}
}

func (n *Node) sort() {
	slices.SortStableFunc(n.Stages, func(a, b *Node) int { return a.index - b.index })
	for _, inner := range n.Stages {
		inner.sort()
	}
}
