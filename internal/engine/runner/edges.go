package runner

import (
	"fmt"
	"strings"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/engine/state"
	"github.com/flow/flow/internal/lang/config"
)

// route decides where the run goes from a stage that has ended.
func (e *ending) route() error {
	e.record.Next = e.site.Block.Next
	if e.result.Rejected {
		return e.take(e.site.Block.Gate.Rejection)
	}
	for _, edge := range e.site.Block.On {
		matches, err := e.site.Scope.Bool(edge.When)
		if err != nil {
			return err
		}
		if matches || edge.When == nil {
			if e.record.Feedback, err = e.feedback(edge, ""); err != nil {
				return err
			}
			return e.take(edge)
		}
	}
	return nil
}

// feedback evaluates an edge's words and pictures. It returns nil if there are none.
func (e *ending) feedback(edge *config.Edge, text string) (_ *event.Feedback, err error) {
	if edge.Feedback != nil {
		if text, err = e.site.Scope.Text(edge.Feedback); err != nil {
			return nil, err
		}
	}
	if e.result.Rejected && edge.To != config.Fail && strings.TrimSpace(text) == "" {
		text = fmt.Sprintf("The gate %q rejected the work, and gave no reason.", e.site.Path)
	}
	feedback := &event.Feedback{}
	if feedback.Images, err = e.site.Images(edge.Attach); err != nil || text == "" && len(feedback.Images) == 0 {
		return nil, err
	}
	feedback.Text, err = e.runner.journal.StoreText(text)
	return feedback, err
}

// take follows an edge, as far as its bound allows.
func (e *ending) take(edge *config.Edge) error {
	taken := &event.Edge{Name: state.Path(e.site.Subflow, edge.Name)}
	e.record.Outcome, e.record.Edge, e.record.Next = edge.Outcome, taken, edge.To
	if bound, bounded := e.runner.binding.Bounds[edge.Name]; bounded {
		count := e.runner.edge(taken.Name)
		e.record.Treatment = event.SentBack
		taken.Count, taken.Max = count.Streak+1, bound+count.Granted
		if taken.Count > taken.Max {
			taken.Count, taken.Exhausted, e.record.Next = count.Streak, true, edge.Exhausted
			e.record.Treatment = event.Exhausted
		}
	}

	switch {
	case e.record.Next == "" && !e.record.Corrects():
		return e.failWorkflow(fmt.Sprintf("stage %q has no repeat left (%s: %d of %d)",
			e.site.Path, taken.Name, taken.Count, taken.Max))
	case e.record.Next == "":
		return e.failWorkflow(fmt.Sprintf("stage %q has no correction left (%s: %d of %d)",
			e.site.Path, taken.Name, taken.Count, taken.Max))
	case e.record.Next == config.Fail && e.result.Rejected:
		return e.failWorkflow(fmt.Sprintf("gate %q rejected the work", e.site.Path))
	case e.record.Next == config.Fail:
		return e.failWorkflow(fmt.Sprintf("stage %q ended as %q", e.site.Path, edge.Outcome))
	}
	return nil
}

// failWorkflow makes the stage's end that of its workflow, with the feedback as the reason.
func (e *ending) failWorkflow(reason string) error {
	if e.record.Feedback != nil {
		feedback, err := e.runner.journal.Text(e.record.Feedback.Text)
		if err != nil {
			return err
		}
		reason = strings.TrimSpace(reason + ": " + feedback)
	}
	e.record.Treatment, e.record.Next, e.record.Error = event.Fatal, "", reason
	return nil
}
