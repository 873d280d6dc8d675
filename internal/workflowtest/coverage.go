package workflowtest

import (
	"slices"
	"sync"

	"github.com/flow/flow/internal/graph"
	"github.com/flow/flow/internal/lang/config"
	"github.com/flow/flow/internal/lang/eval"
)

// Coverage adds up which stages and edges tests have taken. The zero value is ready, and safe for concurrent use.
type Coverage struct {
	mu        sync.Mutex
	workflows []*eval.Workflow
	taken     map[[2]string]bool // A key is a workflow's path and the name of a stage or an edge.
}

// Untaken is what no test has taken in one workflow.
type Untaken struct {
	Path   string   `json:"path"`
	Stages []string `json:"stages"`
	Edges  []string `json:"edges"`
}

func (c *Coverage) add(workflows []*eval.Workflow) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, w := range workflows {
		if !slices.ContainsFunc(c.workflows, func(known *eval.Workflow) bool { return known.Path == w.Path }) {
			c.workflows = append(c.workflows, w)
		}
	}
}

func (c *Coverage) take(in *eval.Workflow, name string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.taken == nil {
		c.taken = map[[2]string]bool{}
	}
	c.taken[[2]string{in.Path, name}] = true
}

// Untaken leaves out the workflows that were taken whole.
func (c *Coverage) Untaken() []Untaken {
	c.mu.Lock()
	defer c.mu.Unlock()
	all := []Untaken{}
	for _, w := range c.workflows {
		u := Untaken{Path: w.Path, Stages: []string{}, Edges: []string{}}
		for _, stage := range w.EveryStage() {
			if u.Stages = append(u.Stages, stage.Name); stage.When != nil {
				u.Edges = append(u.Edges, graph.EdgeName(stage.Name, config.Skipped, false))
			}
			for _, edge := range stage.Edges() {
				if u.Edges = append(u.Edges, edge.Name); edge.Exhausted != "" {
					u.Edges = append(u.Edges, graph.EdgeName(stage.Name, edge.Outcome, true))
				}
			}
		}
		taken := func(name string) bool { return c.taken[[2]string{w.Path, name}] }
		u.Stages, u.Edges = slices.DeleteFunc(u.Stages, taken), slices.DeleteFunc(u.Edges, taken)
		if len(u.Stages)+len(u.Edges) > 0 {
			all = append(all, u)
		}
	}
	return all
}
