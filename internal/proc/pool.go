// Package proc is the one way in which flow starts and ends a program.
//
// Every program runs under a keeper: the flow executable started again, in its
// own session, with a socket to its parent. When the program ends, or the socket
// closes because the parent died, the keeper ends everything that the program
// started. On Linux it is a child subreaper, so nothing can slip away from it.
// If the keeper is itself killed, its processes are found by a marker variable and,
// on Linux, by a tag that they keep even when they clear their environment.
package proc

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/flow/flow/internal/proc/keeper"
)

// ErrKilled is returned for a program that would start after [Pool.Kill].
var ErrKilled = errors.New("flow is being killed")

// started numbers the programs of all pools, since several may have one owner.
var started atomic.Int64

// A Pool runs programs, and reuses their keepers, since starting a keeper costs
// several times as much as starting a small program.
type Pool struct {
	executable string
	marker     marker
	touch      string
	spare      atomic.Pointer[streams]

	mu      sync.Mutex
	idle    []*handle
	running map[*Process]struct{}
	killed  bool
}

// NewPool returns a pool whose keepers are served by the flow executable.
// [Sweep] finds the pool's processes by owner, even after a crash.
func NewPool(executable, owner string) *Pool {
	return &Pool{executable: executable, marker: markerOf(owner), running: map[*Process]struct{}{}}
}

// TouchWhenOrphaned has each keeper that outlives this process set the time of a file, if that exists, once
// it has ended its programs. It must be called before any keeper is started.
func (p *Pool) TouchWhenOrphaned(path string) { p.touch = path }

// Warm starts a keeper ahead of need, so that it boots while the caller works.
func (p *Pool) Warm() error {
	k, err := p.spawn()
	if err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, k)
	return nil
}

// Kill ends every running program at once, and refuses new ones.
func (p *Pool) Kill() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.killed = true
	for process := range p.running {
		process.Kill()
	}
}

// Close ends the idle keepers. Every program must have been waited for.
func (p *Pool) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.replaceSpare(nil)
	var ending sync.WaitGroup
	for _, k := range p.idle {
		ending.Go(k.discard)
	}
	ending.Wait()
	p.idle = nil
}

// assign hands a program to a keeper, and registers its process.
func (p *Pool) assign(process *Process, job *keeper.Job, stdio [3]*os.File) error {
	underWay.Lock()
	defer underWay.Unlock()
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.killed {
		return ErrKilled
	}
	process.mark = p.marker.entry(fmt.Sprintf("%d.%d", os.Getpid(), started.Add(1)))
	job.Env = append(job.Env, process.mark)

	for len(p.idle) > 0 && process.keeper == nil {
		k := p.idle[len(p.idle)-1]
		p.idle = p.idle[:len(p.idle)-1]
		if err := k.link.SendJob(job, stdio); err != nil {
			k.discard() // it was killed while idle
			continue
		}
		process.keeper = k
	}
	if process.keeper == nil {
		k, err := p.spawn()
		if err != nil {
			return err
		}
		if err := k.link.SendJob(job, stdio); err != nil {
			k.discard()
			return fmt.Errorf("%s could not start flow's helper process: %w", p.executable, err)
		}
		process.keeper = k
	}
	p.running[process], underWay.programs[process] = struct{}{}, true
	return nil
}

func (p *Pool) release(process *Process, k *handle, reusable bool) {
	if !reusable {
		k.discard()
	}
	underWay.Lock()
	delete(underWay.programs, process)
	underWay.Unlock()
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.running, process)
	if reusable {
		p.idle = append(p.idle, k)
	}
}

// A handle is the parent's hold on a keeper process.
type handle struct {
	cmd  *exec.Cmd
	link *keeper.Link
}

func (p *Pool) spawn() (*handle, error) {
	ours, theirs, err := keeper.NewLink()
	if err != nil {
		return nil, fmt.Errorf("start a keeper: %w", err)
	}
	defer theirs.Close()
	env := []string{p.marker.entry("keeper"), keeper.MarkVariable + "=" + string(p.marker), "TMPDIR=" + os.TempDir()}
	env = append(env, keeper.TouchVariable+"="+p.touch)
	cmd := &exec.Cmd{
		Path:        p.executable,
		Args:        []string{"flow", keeper.Command},
		Env:         env,
		ExtraFiles:  []*os.File{theirs},
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	if err := cmd.Start(); err != nil {
		ours.Close()
		return nil, fmt.Errorf("start a keeper: %w", err)
	}
	return &handle{cmd: cmd, link: ours}, nil
}

// discard ends a keeper that has nothing left to keep.
func (k *handle) discard() {
	k.link.Close()
	_ = k.cmd.Process.Kill()
	_ = k.cmd.Wait()
}
