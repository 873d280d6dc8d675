package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/engine/state"
	"github.com/flow/flow/internal/lang/eval"
)

// errWaiting is a gate whose question is on record, and has no answer yet.
var errWaiting = errors.New("waiting for a person")

// An Asker puts a gate's question to a person. It returns nil if they do not answer now.
type Asker func(ctx context.Context, question Question) *event.Verdict

// A Question is what an [Asker] shows.
type Question struct {
	Stage  string
	Text   string
	Images []string // paths
	Last   bool
}

// askPerson records a question, and then its verdict. It returns [errWaiting] if nobody answers now.
func (a attempt) askPerson(ctx context.Context, text eval.Prose, images []event.Image) (*event.Verdict, error) {
	r, question := a.runner, &event.Question{Images: images, Wait: event.Wait{Reason: event.ForPerson}}
	question.Last = a.hasNoCorrectionLeft()
	timeout, err := a.timeout()
	if err != nil {
		return nil, err
	} else if timeout > 0 {
		question.Wait.Until = time.Now().Add(timeout).UTC().Truncate(time.Microsecond)
	}
	if question.Text, err = r.journal.StoreText(text.String()); err != nil {
		return nil, err
	}
	if question.Markdown = r.markdownIn(text); a.branch == nil {
		question.BackTo = a.site.Block.Gate.Rejection.To
	}
	if err := r.leaveCheckouts(); err != nil {
		return nil, err
	}
	if err := r.journal.Record(a.site.Path, question); err != nil {
		return nil, err
	}
	// Whoever asks for a stop from now on finds the question on record, and sees to it.
	if request := r.stopRequest(); request != nil {
		return nil, &stageError{fmt.Errorf("%w at stage %q", request, a.site.Path)}
	}
	if r.ask == nil {
		return nil, errWaiting
	}
	verdict, err := a.askOrHear(ctx, question)
	if verdict == nil {
		return nil, cmp.Or(err, context.Cause(ctx), errWaiting)
	}
	return verdict, r.journal.Record(a.site.Path, verdict)
}

// hasNoCorrectionLeft says that a rejection at this gate would fail the run for the gate's bound.
func (a attempt) hasNoCorrectionLeft() bool {
	edge := a.site.Block.Gate.Rejection
	bound, bounded := a.runner.binding.Bounds[edge.Name]
	count := a.runner.edge(state.Path(a.site.Subflow, edge.Name))
	return bounded && edge.Exhausted == "" && count.Streak >= bound+count.Granted
}

// askOrHear asks the person here, unless a verdict comes first from another process.
func (a attempt) askOrHear(ctx context.Context, question *event.Question) (*event.Verdict, error) {
	r := a.runner
	text, err := r.journal.Text(question.Text) // as it was stored, and so without secrets
	if err != nil {
		return nil, err
	}
	var images []string
	for _, image := range question.Images {
		images = append(images, r.journal.Join(image.File))
	}
	number := r.openQuestion()
	asking, stop := context.WithCancelCause(ctx)
	heard := make(chan *event.Verdict, 1)
	go func() {
		defer stop(errors.New("answered from the dashboard"))
		heard <- r.journal.AwaitVerdict(asking, number)
	}()
	answered := r.ask(asking, Question{Stage: a.site.Path, Text: text, Images: images, Last: question.Last})
	stop(nil)
	verdict := cmp.Or(<-heard, answered)
	if verdict == nil {
		return nil, nil
	}
	given := *verdict
	given.Question, given.Via = number, cmp.Or(given.Via, event.ViaProgram)
	return &given, nil
}
