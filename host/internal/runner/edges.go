package runner

import (
	"errors"
	"fmt"
	"strings"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/host/internal/state"
	"github.com/flow/flow/host/workflow"
)

// route decides where the run goes from a stage that has ended.
func (v *visit) route() error {
	if v.result.Rejected {
		return v.take(v.Stage.Gate.Rejection)
	}
	for _, edge := range v.Stage.On {
		matches, err := v.Bool(edge.When)
		if err != nil {
			return err
		}
		if matches || edge.When == nil {
			if v.end.Feedback, err = v.feedback(edge, ""); err != nil {
				return err
			}
			return v.take(edge)
		}
	}
	return nil
}

// feedback evaluates an edge's words and pictures. It returns nil if there are none.
func (v *visit) feedback(edge *workflow.Edge, text string) (_ *event.Feedback, err error) {
	if edge.Feedback != nil {
		if text, err = v.Text(edge.Feedback); err != nil {
			return nil, err
		}
	}
	if v.result.Rejected && edge.To != workflow.Fail && strings.TrimSpace(text) == "" {
		text = fmt.Sprintf("The gate %q rejected the work, and gave no reason.", v.Path)
	}
	feedback := &event.Feedback{}
	if feedback.Images, err = v.Images(edge.Attach); err != nil || text == "" && len(feedback.Images) == 0 {
		return nil, err
	}
	feedback.Text, err = v.Journal.StoreText(v.Redactor.Text(text))
	return feedback, err
}

// take follows an edge, as far as its bound allows.
func (v *visit) take(edge *workflow.Edge) error {
	taken := &event.Edge{Name: state.Path(v.Subflow, edge.Name)}
	v.end.Outcome, v.end.Edge, v.end.Next = edge.Outcome, taken, edge.To
	if bound, bounded := v.runner.binding.Bounds[edge.Name]; bounded {
		var count state.Edge
		v.runner.view(func(f *state.Frame) { count = f.Edges[taken.Name] })
		taken.Count, taken.Max = count.Streak+1, bound+count.Granted
		if taken.Count > taken.Max {
			taken.Count, taken.Exhausted, v.end.Next = count.Streak, true, edge.Exhausted
		}
	}

	switch {
	case v.end.Next == "":
		return v.failRun(fmt.Sprintf("stage %q has no correction left (%s: %d of %d)",
			v.Path, taken.Name, taken.Count, taken.Max))
	case v.end.Next == workflow.Fail && v.result.Rejected:
		return v.failRun(fmt.Sprintf("gate %q rejected the work", v.Path))
	case v.end.Next == workflow.Fail:
		return v.failRun(fmt.Sprintf("stage %q ended as %q", v.Path, edge.Outcome))
	}
	return nil
}

// failRun makes the stage's end its workflow's, with the feedback as the reason.
func (v *visit) failRun(reason string) error {
	if v.end.Feedback != nil {
		feedback, err := v.Journal.Text(v.end.Feedback.Text)
		if err != nil {
			return err
		}
		reason = strings.TrimSpace(reason + ": " + feedback)
	}
	v.end.Next, v.end.Error = "", v.runner.message(errors.New(reason))
	return nil
}
