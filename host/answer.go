package host

import (
	"context"
	"errors"
	"time"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/host/internal/runner"
	"github.com/flow/flow/host/internal/state"
)

// Answer gives a waiting run a person's verdict, and takes it on from there,
// with its own copy of the workflow. After an error it is still waiting.
func Answer(ctx context.Context, id string, verdict event.Verdict, options Options) (*Run, error) {
	return AnswerQuestion(ctx, id, 0, verdict, options)
}

// ErrAnswered means that the run has gone on from a question.
var ErrAnswered = errors.New("that question is no longer open, so nothing was changed")

// AnswerQuestion is [Answer] for the question whose event has this number, and no later one. 0 is any.
func AnswerQuestion(
	ctx context.Context, id string, question int64, verdict event.Verdict, options Options,
) (_ *Run, err error) {
	r, err := reopen(id, options, event.Waiting)
	if err != nil {
		return nil, err
	}
	defer r.abandonOn(&err)
	if r.survivors != nil {
		return nil, r.survivors
	}
	var open int64
	if r.Journal.View(func(s *state.State) { open = s.QuestionSeq }); question != 0 && question != open {
		return nil, ErrAnswered
	}
	if err := r.loadWorkflow(KeepCopy); err != nil {
		return nil, err
	}
	if err := r.checkDir(); err != nil {
		return nil, err
	}
	if err := r.checkPlugins(ctx, r.was.Dir); err != nil {
		return nil, err
	}
	if err := r.launchAgain(); err != nil {
		return nil, err
	}
	if err := r.RecordVerdict(r.was.Stage, verdict); err != nil {
		return nil, err
	}
	return r.run(ctx, runner.Run), nil
}

// Tell gives a verdict to a run that [Answer] refuses because it is asking in another
// process, which goes on with it. question is the number of the question's event.
func (h History) Tell(ctx context.Context, id string, question int64, verdict event.Verdict) error {
	folder, err := h.folder(id)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	return folder.LeaveVerdict(ctx, question, verdict)
}
