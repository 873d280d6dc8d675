package host

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/engine/stage"
	"github.com/flow/flow/internal/engine/state"
	"github.com/flow/flow/internal/words"
)

// AttachOptions say which conversation a person opens.
type AttachOptions struct {
	Options
	// Stage is the path of an agent stage, or the name of a conversation. The default is the one that was used last.
	Stage string
	// OnOpen, if set, is called just before the agent's program starts.
	OnOpen func(stage, runtime, dir string)
}

// Attach opens a conversation of a run that waits, has failed or has crashed, in the agent's own program. That has
// this process's standard streams, and gets SIGTERM when ctx ends. Attach returns its exit code once it has ended.
//
// Meanwhile nothing else can take the run on. The run's next call in the conversation
// follows the person's turns and is not charged for them. What changes in the files counts as the run's work.
func Attach(ctx context.Context, id string, options AttachOptions) (code int, err error) {
	r, err := open(id, options.Options, event.Waiting, event.Failed, event.Crashed)
	if err != nil {
		return 0, err
	}
	defer r.launcher.Close()
	defer r.launcher.AbandonOn(&err)
	if r.survivors != nil {
		return 0, r.survivors
	}
	c, err := r.conversation(options.Stage)
	if err != nil {
		return 0, err
	}
	if err := r.loadWorkflow(KeepCopy); err != nil {
		return 0, err
	}
	if err := r.checkWork(ctx); err != nil {
		return 0, err
	}
	if err := stage.CheckDir(c.Dir); err != nil {
		return 0, fmt.Errorf("%w; the conversation needs that directory, so restore it", err)
	}
	if err := r.launcher.CheckPlugins(ctx, r.was.Dir); err != nil {
		return 0, err
	}
	return r.launcher.Attach(ctx, c, r.resume.Ended > 0, func(program *exec.Cmd) {
		program.Stdin, program.Stdout, program.Stderr = os.Stdin, os.Stdout, os.Stderr
		if options.OnOpen != nil {
			options.OnOpen(c.Stage, c.Runtime, c.Dir)
		}
	})
}

// conversation returns the one with this name or of this stage, or for "" the one that was used last.
func (r *reopened) conversation(name string) (state.Conversation, error) {
	var all []state.Conversation
	r.journal.View(func(s *state.State) { all = s.Conversations() })
	i := slices.IndexFunc(all, func(c state.Conversation) bool { return name == "" || name == c.Stage || name == c.Name })
	switch {
	case len(all) == 0:
		return state.Conversation{}, fmt.Errorf("run %s has no conversation to open: "+
			"no agent has begun one, or its runtime keeps none", r.was.ID)
	case i < 0:
		var stages []string
		for _, c := range all {
			stages = append(stages, c.Stage)
		}
		return state.Conversation{}, fmt.Errorf("the run has no conversation of %q; it has those of %s",
			name, words.Some(stages))
	case all[i].Inherited:
		return state.Conversation{}, fmt.Errorf("the conversation of %q still belongs to run %s, since this fork has "+
			"made no call in it; open it there, or send the agent a message instead", all[i].Stage, r.was.ForkOf.ID)
	}
	return all[i], nil
}
