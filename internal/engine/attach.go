package engine

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/authority"
	"github.com/flow/flow/internal/engine/checkpoint"
	"github.com/flow/flow/internal/engine/state"
	"github.com/flow/flow/internal/lookpath"
	"github.com/flow/flow/internal/proc"
)

// Attach opens a conversation of an opened run in its agent's own program, and returns that program's exit code.
// connect gives the program its streams. What changes in the files meanwhile is recorded as the run's work.
// stillAtWork says that processes of the run were found running until now.
func (l *Launcher) Attach(
	ctx context.Context, c state.Conversation, stillAtWork bool, connect func(*exec.Cmd),
) (code int, err error) {
	attachment, settings, err := l.runtimes.Attachment(ctx, l.tools.Pool, l.tools.Env, c)
	if err != nil {
		return 0, err
	}
	env := slices.Clone(l.tools.Env)
	for _, name := range slices.Sorted(maps.Keys(settings.Env)) {
		env = append(env, name+"="+settings.Env[name])
	}
	// The marker lets a resume end the program, should it outlive this process.
	env = append(slices.DeleteFunc(env, attachment.Unset.Match),
		"PWD="+c.Dir, authority.Variable+"="+l.folder.ID(), proc.Mark(owner(l.folder)))
	path, err := lookpath.Find(attachment.Args[0], c.Dir, env)
	if err != nil {
		return 0, err
	}
	program := exec.CommandContext(ctx, path, attachment.Args[1:]...)
	program.Dir, program.Env, program.WaitDelay = c.Dir, env, 5*time.Second
	program.Cancel = func() error { return program.Process.Signal(syscall.SIGTERM) }

	if err := l.Journal.Repair(); err != nil {
		return 0, err
	}
	record := &event.Attach{Runtime: c.Runtime, Conversation: c.Name, State: cmp.Or(attachment.Conversation, c.State)}
	if err := l.Journal.Record(c.Stage, record); err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, l.Journal.Record(c.Stage, &event.Detach{ExitCode: code})) }()
	recorder := checkpoint.NewRecorder(l.Journal, l.tools.Env, l.tools.Secrets.FindForms, false)
	defer recorder.Close()
	if err := recorder.Recover(stillAtWork); err != nil {
		return 0, err
	}
	if err := recorder.Enter(c.Dir); err != nil {
		return 0, err
	}
	connect(program)
	if err = program.Run(); program.ProcessState != nil {
		code, err = program.ProcessState.ExitCode(), nil
	}
	return code, errors.Join(err, recorder.Leave())
}

// Close ends a launcher that has set no run going.
func (l *Launcher) Close() {
	_ = l.endProcesses() // only a producer can fail to end, and none has worked
	l.Journal.Close()
}
