package keeper

import (
	"os"
	"syscall"
	"time"
)

// A task is a job that is under way.
type task struct {
	*Job
	orders   *inbox
	deadline time.Time // It is zero if the job has no timeout.
	stopped  bool      // An order, the deadline or the parent's death has stopped the program.
}

func newTask(j *Job, orders *inbox) *task {
	t := &task{Job: j, orders: orders}
	if j.Timeout > 0 {
		t.deadline = time.Now().Add(j.Timeout)
	}
	return t
}

// carryOut runs the program, as often as the job asks.
func (t *task) carryOut() Report {
	defer os.RemoveAll(t.TempDir)
	defer t.closeStdio()
	for {
		r := t.keep()
		if t.Retry == 0 || t.stopped || r.Exit.Code == 0 || len(r.Survivors) > 0 {
			return r
		}
		if !t.awaitRetry(&r) {
			r.InTime = false
			return r
		}
	}
}

// awaitRetry pauses, and says whether the program is to be run again.
func (t *task) awaitRetry(r *Report) bool {
	select {
	case <-time.After(t.Retry):
		return true
	case <-t.timeUp():
		return false
	case o, parentLives := <-t.orders.await():
		o, parentLives = t.take(o, parentLives, func() []process { return nil })
		r.KeeperEnding = !parentLives
		return o.ContinueAfter > 0
	}
}

// keep runs the program once, until it and all that it started have ended.
func (t *task) keep() Report {
	family := newFamily(t.Job)
	defer family.close()

	pid, release, err := t.start()
	if errno, ofProgram := err.(syscall.Errno); ofProgram { //nolint:errorlint // the sandbox wraps its own
		return Report{StartErrno: errno, InTime: true}
	} else if err != nil {
		return Report{NoSandbox: err.Error(), InTime: true}
	}
	defer release()
	family.add(pid)
	exits := make(chan reaped, 1)
	childless := make(chan struct{})
	switch exit, quick := reapSoon(pid); {
	case !quick:
		go reap(pid, exits, childless)
	case exit.othersRemain:
		exits <- exit
		go reap(0, exits, childless) // The program's id is free again.
	default:
		return Report{Exit: Exit{Code: exit.code}, InTime: t.inTime(exit)}
	}

	var r Report
	exit, grace := t.supervise(pid, family.members, exits, &r)
	r.InTime = exit != nil && t.inTime(*exit)
	for remain := exit == nil || exit.othersRemain || !adoptsOrphans; remain; grace = 0 {
		ended, survivors := end(family.members, grace, t.killOrdered)
		r.Exit.Leftovers += ended
		if r.Survivors = survivors; len(survivors) > 0 {
			return r
		}
		// A scan can miss a process that forks and exits under it. Having no child is proof.
		select {
		case <-childless:
			remain = false
		case <-time.After(pollInterval):
		}
	}
	<-childless
	if exit == nil {
		exit = new(<-exits)
		r.Exit.Leftovers = max(0, r.Exit.Leftovers-1) // The program itself is no leftover.
	}
	r.Exit.Code = exit.code
	return r
}

func (t *task) start() (pid int, release func(), err error) {
	if t.Retry == 0 {
		defer t.closeStdio() // The pipes must end with the program.
	}
	var files []uintptr
	for _, fd := range t.stdio {
		files = append(files, uintptr(fd))
	}
	attr := &syscall.ProcAttr{Dir: t.Dir, Env: t.Env, Files: files, Sys: programAttributes()}
	if t.Sandbox == nil {
		pid, err = syscall.ForkExec(t.Path, t.Args, attr)
		return pid, func() {}, err
	}
	if err := os.MkdirAll(t.TempDir, 0o700); err != nil && t.TempDir != "" {
		return 0, nil, err
	}
	return t.Sandbox.ForkExec(t.Path, t.Args, attr)
}

func (t *task) closeStdio() {
	for _, fd := range t.stdio {
		syscall.Close(fd)
	}
	t.stdio = nil
}

func (t *task) inTime(exit reaped) bool {
	return !t.stopped && (t.deadline.IsZero() || exit.at.Before(t.deadline))
}

// timeUp returns a channel that is ready at the deadline, unless the program has been stopped already.
func (t *task) timeUp() <-chan time.Time {
	if t.deadline.IsZero() || t.stopped {
		return nil
	}
	return time.After(time.Until(t.deadline))
}

// supervise waits until the program exits or must be made to. It returns the
// exit, if there was one, and how much grace the remaining processes get.
func (t *task) supervise(pid int, members func() []process, exits <-chan reaped, r *Report) (*reaped, time.Duration) {
	var overdue <-chan time.Time
	for {
		signal := syscall.SIGTERM
		select {
		case exit := <-exits:
			return &exit, leftoverGrace
		case <-overdue:
			return nil, 0
		case <-t.timeUp():
		case o, parentLives := <-t.orders.await():
			if o, parentLives = t.take(o, parentLives, members); o.ContinueAfter > 0 {
				continue
			}
			signal, r.KeeperEnding = o.Signal, !parentLives
		}
		t.stopped = true
		switch {
		case r.KeeperEnding:
			return nil, leftoverGrace
		case signal == syscall.SIGKILL:
			return nil, 0
		}
		send(-pid, signal)
		if overdue == nil {
			overdue = time.After(StopGrace)
		}
	}
}

// killOrdered says whether the parent has asked for a kill.
func (t *task) killOrdered() bool {
	select {
	case o := <-t.orders.await():
		t.orders.taken()
		// What is being ended is not suspended.
		t.postpone(o.ContinueAfter)
		t.stopped = t.stopped || !o.Suspend && o.ContinueAfter == 0
		return o.Signal == syscall.SIGKILL
	default:
		return false
	}
}
