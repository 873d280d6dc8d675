package host

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/engine/checkpoint"
	"github.com/flow/flow/internal/engine/journal"
)

// ErrAnswered means that the run has gone on from the question that a verdict names.
var ErrAnswered = errors.New("that question is no longer open, so nothing was changed")

// Answer gives a waiting run a person's verdict, and takes it on from there,
// with its own copy of the workflow. After an error it is still waiting.
//
// A verdict that names its Question answers that one or none. It also reaches a
// run that is asking on the terminal of another process. That process then goes
// on with the run, and the Run that is returned here is nil.
func Answer(ctx context.Context, id string, verdict event.Verdict, options Options) (_ *Run, err error) {
	verdict.Via = cmp.Or(verdict.Via, event.ViaProgram)
	r, err := reopen(id, options, event.ToAnswer)
	if status, unsuited := errors.AsType[*StatusError](err); unsuited && !status.Attached && verdict.Question != 0 {
		return nil, handOver(ctx, id, verdict, options)
	} else if err != nil {
		return nil, err
	}
	defer r.launcher.AbandonOn(&err)
	if r.survivors != nil {
		return nil, r.survivors
	}
	if verdict.Question = cmp.Or(verdict.Question, r.question); verdict.Question != r.question {
		return nil, ErrAnswered
	}
	if err := r.loadWorkflow(KeepCopy); err != nil {
		return nil, err
	}
	if err := r.checkWork(ctx); err != nil {
		return nil, err
	}
	if verdict.Approved {
		if err := checkpoint.CheckChangesPresent(r.journal); err != nil {
			return nil, err
		}
	}
	if err := r.launcher.CheckPlugins(ctx, r.was.Dir); err != nil {
		return nil, err
	}
	if err := r.launcher.LaunchAgain(r.resume, r.data); err != nil {
		return nil, err
	}
	if err := r.journal.Record(r.was.Stage, &verdict); err != nil {
		return nil, err
	}
	return &Run{id, r.launcher.Proceed(ctx)}, nil
}

// handOver leaves a verdict for the process that is asking its question, if there is one.
func handOver(ctx context.Context, id string, verdict event.Verdict, options Options) error {
	folder, err := options.folder(id)
	if err != nil {
		return err
	}
	reader := journal.Reader{Folder: folder}
	if _, err := reader.Update(nil); err != nil {
		return unreadable(folder, err)
	}
	if reader.OpenQuestion() != verdict.Question {
		return ErrAnswered
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	return folder.LeaveVerdict(ctx, verdict)
}
