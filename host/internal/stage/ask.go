package stage

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/host/internal/state"
)

// ErrWaiting is a gate whose question is on record, and has no answer yet.
var ErrWaiting = errors.New("waiting for a person")

// An Asker puts a gate's question to a person. It returns nil if they do not answer now.
type Asker func(ctx context.Context, stage, question string, images []string) *event.Verdict

// ask goes by the verdict on record, and asks for one if there is none.
func (v *Visit) ask(ctx context.Context, result *Result) (err error) {
	var visit state.Visit
	look := func(s *state.State) { visit = s.Stage(v.Path).Visit }
	if v.Journal.View(look); visit.Verdict == nil {
		if err := v.putQuestion(ctx); err != nil {
			return err
		}
		v.Journal.View(look)
	}
	if v.Timeout > 0 && visit.Waited > v.Timeout {
		return v.TimedOut()
	}
	result.Rejected, result.Feedback = !visit.Verdict.Approved, visit.Verdict.Feedback
	result.Fields["feedback"], err = v.Journal.StoreText(result.Feedback)
	v.Judged = true // the gate's own feedback can quote the person's
	return err
}

func (v *Visit) putQuestion(ctx context.Context) error {
	text, err := v.Text(v.Stage.Gate.Ask)
	if err != nil {
		return err
	}
	text = v.Redactor.Text(text)
	question := &event.Question{}
	if question.Images, err = v.Images(v.Stage.Gate.Rejection.Attach); err != nil {
		return err
	}
	if question.Text, err = v.Journal.StoreText(text); err != nil {
		return err
	}
	if err := v.Journal.Record(v.Path, question); err != nil {
		return err
	}
	// Whoever asks for a stop from now on finds the question on record, and sees to it.
	if err := v.Stopped(); err != nil || v.Ask == nil {
		return cmp.Or(err, ErrWaiting)
	}

	var images []string
	for _, image := range question.Images {
		images = append(images, v.Journal.Join(image.File))
	}
	verdict := v.askOrHear(ctx, text, images)
	if verdict == nil {
		return cmp.Or(context.Cause(ctx), ErrWaiting)
	}
	return v.RecordVerdict(v.Path, *verdict)
}

// askOrHear asks the person here, unless a verdict comes first from another process.
func (v *Visit) askOrHear(ctx context.Context, text string, images []string) *event.Verdict {
	var question int64
	v.Journal.View(func(s *state.State) { question = s.QuestionSeq })
	asking, stop := context.WithCancelCause(ctx)
	heard := make(chan *event.Verdict, 1)
	go func() {
		defer stop(errors.New("answered from the dashboard"))
		heard <- v.Journal.AwaitVerdict(asking, question)
	}()
	answered := v.Ask(asking, v.Path, text, images)
	stop(nil)
	return cmp.Or(<-heard, answered)
}

// RecordVerdict stores a person's answer to a gate.
func (t *Tools) RecordVerdict(path string, verdict event.Verdict) error {
	verdict.Feedback = strings.ToValidUTF8(t.Redactor.Text(verdict.Feedback), "\uFFFD")
	return t.Journal.Record(path, &verdict)
}
