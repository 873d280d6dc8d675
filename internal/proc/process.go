package proc

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/flow/flow/internal/fault"
	"github.com/flow/flow/internal/lookpath"
	"github.com/flow/flow/internal/proc/keeper"
	"github.com/flow/flow/internal/tail"
)

// StopGrace is how long a program that was told to stop may take to do so.
const StopGrace = keeper.StopGrace

// A Command is a program to run.
type Command struct {
	Args []string // Args[0] is looked up on the PATH in Env.
	Env  []string // This is the whole environment, in which a later entry wins.
	Dir  string

	Stdin          io.Reader // If it is nil, the program reads nothing.
	Stdout, Stderr io.Writer

	// TempDir, if set, is removed once the program has ended, even if flow is dead by then.
	TempDir string
	// Retry, if set, is the pause after which the program is run again, until it exits with zero or is stopped.
	Retry time.Duration
	// Confinement is nil for a program that may do all that the user may.
	Confinement *Confinement
}

// Exit says how a program ended.
type Exit = keeper.Exit

// Interrupt is a cause for cancelling the context of [Pool.Run]. The program
// then gets that signal instead of SIGTERM.
type Interrupt struct{ Signal syscall.Signal }

func (i Interrupt) Error() string {
	return "interrupted by " + unix.SignalName(i.Signal)
}

// A StartError is a program that could not be started.
type StartError struct {
	Program string
	Err     error
}

func (e *StartError) Unwrap() error { return e.Err }

func (e *StartError) Error() string {
	reason := e.Err.Error()
	switch {
	case errors.Is(e.Err, exec.ErrNotFound) && strings.Contains(e.Program, " "):
		reason = "no program has that whole name; put the program and each argument in separate list items"
	case errors.Is(e.Err, exec.ErrNotFound):
		reason = "it is not on PATH; install it, or give its path"
	case errors.Is(e.Err, syscall.E2BIG):
		reason = "an argument or a variable is too long (128 KiB each on Linux); pass large values through stdin"
	case errors.Is(e.Err, syscall.ENOEXEC):
		reason = "it is not a program that this machine can run; a script needs a #! line"
	case errors.Is(e.Err, fs.ErrPermission):
		reason = "it is not executable; see chmod +x"
	case errors.Is(e.Err, fs.ErrNotExist):
		reason = "it, or the interpreter that it names, does not exist"
	}
	return fmt.Sprintf("cannot start %s: %s", e.Program, reason)
}

// A Process is a program under its keeper. It must be waited for.
type Process struct {
	pool    *Pool
	command Command
	mark    string
	streams *streams
	// endConfinement puts back what the program must not have changed.
	endConfinement func() error

	mu     sync.Mutex
	keeper *handle // It is nil once the program has ended.
}

// Run starts a program and waits for it. If ctx ends first, the program is stopped and
// the error has the context's cause, however the program then exits. It is the keeper
// that holds the program to the context's deadline, even while flow alone is stopped.
func (p *Pool) Run(ctx context.Context, command Command) (Exit, error) {
	if err := CauseUnlessInTime(ctx, false); err != nil {
		return Exit{}, err
	}
	process, err := p.start(command, TimeLeft(ctx))
	if err != nil {
		return Exit{}, err
	}
	defer context.AfterFunc(ctx, func() {
		if !Expired(ctx) {
			interrupt := Interrupt{syscall.SIGTERM}
			errors.As(context.Cause(ctx), &interrupt)
			process.Stop(interrupt.Signal)
		}
	})()
	r, err := process.wait()
	if cause := CauseUnlessInTime(ctx, r.InTime); cause != nil {
		return r.Exit, errors.Join(cause, SurvivorsIn(err))
	}
	return r.Exit, err
}

// Output runs a program that has a subcommand, such as Git, and returns its stdout without the
// last newline. An exit code other than zero is an error, which has the end of stderr.
func (p *Pool) Output(ctx context.Context, command Command) (string, error) {
	var stdout strings.Builder
	stderr := &tail.Buffer{Size: 2 << 10}
	command.Stdout, command.Stderr = &stdout, stderr
	exit, err := p.Run(ctx, command)
	if err == nil && exit.Code != 0 {
		err = fmt.Errorf("%s %s: %s", command.Args[0], command.Args[1], strings.TrimSpace(stderr.String()))
	}
	return strings.TrimSuffix(stdout.String(), "\n"), err
}

// Start starts a program. Some reasons why it cannot start come only from [Process.Wait].
func (p *Pool) Start(command Command) (*Process, error) { return p.start(command, 0) }

func (p *Pool) start(command Command, timeout time.Duration) (*Process, error) {
	program := command.Args[0]
	hasNUL := func(s string) bool { return strings.Contains(s, "\x00") }
	if slices.ContainsFunc(command.Args, hasNUL) || slices.ContainsFunc(command.Env, hasNUL) {
		return nil, &StartError{program, errors.New("an argument or a variable holds a NUL byte; pass it through stdin")}
	}
	path, err := lookpath.Find(program, command.Dir, command.Env)
	if err != nil {
		return nil, &StartError{program, err}
	}
	withoutDuplicates := (&exec.Cmd{Env: append(slices.Clip(command.Env), "PWD="+command.Dir)}).Environ()
	job := &keeper.Job{
		Path: path, Args: command.Args, Env: withoutDuplicates, Dir: command.Dir, TempDir: command.TempDir,
		Timeout: timeout, Retry: command.Retry,
	}

	process := &Process{pool: p, command: command}
	if process.endConfinement, err = command.Confinement.begin(job); err != nil {
		return nil, fault.Mark(err)
	}
	process.streams, err = p.streamsFor(command)
	if err != nil {
		return nil, errors.Join(err, process.endConfinement())
	}
	err = p.assign(process, job, process.streams.theirs)
	closeAll(process.streams.theirs)
	if err != nil {
		closeAll(process.streams.ours)
		return nil, fault.Mark(errors.Join(err, process.endConfinement()))
	}
	process.streams.copy(command, process.Kill)
	// The next program's pipes are opened now, while there is nothing to do but wait.
	if spare, err := openStreams(false); err == nil {
		p.replaceSpare(spare)
	}
	return process, nil
}

// Stop signals the program's process group, and kills what remains after [StopGrace].
func (p *Process) Stop(signal syscall.Signal) { p.order(keeper.Order{Signal: signal}) }

func (p *Process) order(o keeper.Order) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.keeper != nil {
		// If the keeper is gone, Wait finds out and cleans up.
		_ = p.keeper.link.Send(o)
	}
}

// Kill ends the program and all that it started, at once.
func (p *Process) Kill() { p.Stop(syscall.SIGKILL) }

// Wait returns when the program and all that it started have ended, and their
// output has been written. An exit code other than zero is not an error.
func (p *Process) Wait() (Exit, error) {
	r, err := p.wait()
	return r.Exit, err
}

func (p *Process) wait() (keeper.Report, error) {
	k := p.keeper
	r, err := k.link.Receive()
	p.mu.Lock()
	p.keeper = nil
	p.mu.Unlock()
	if err != nil { // This must come before the keeper is reaped, which frees its id.
		r.Exit.Leftovers, r.Survivors = keeper.EndOrphans(k.cmd.Process.Pid, p.mark)
	}
	// Until this is done, the keeper must be free to do it if flow dies.
	unguarded := fault.Mark(p.endConfinement())
	p.pool.release(p, k, err == nil && len(r.Survivors) == 0 && !r.KeeperEnding)

	switch {
	case err != nil:
		os.RemoveAll(p.command.TempDir)
		err = fmt.Errorf("flow's helper process for %s was killed, or %s is a different version of flow",
			p.command.Args[0], p.pool.executable)
	case r.KeeperEnding:
		err = fmt.Errorf("flow's helper process for %s was stopped by a signal", p.command.Args[0])
	case r.NoSandbox != "":
		err = fmt.Errorf("%s was not started: %s", p.command.Args[0], r.NoSandbox)
	case r.StartErrno != 0:
		err = &StartError{p.command.Args[0], r.StartErrno}
	}
	if r.StartErrno == 0 {
		err = fault.Mark(err)
	}
	return r, errors.Join(err, unguarded, survivorsError(p.command.Args[0], r.Survivors), p.streams.finish())
}
