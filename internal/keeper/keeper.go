// Package keeper is the process that stands between flow and each program, and ends all that
// the program has started. Package proc is the parent's side.
//
// Any program that imports it becomes a keeper, before main, if it is started as one: flow, and
// a plugin's conformance test, whose author may have no flow. Every run waits for a keeper to
// boot, and Go initialises a package as soon as its imports allow. So this one imports little,
// and not net or os/exec, and takes over before gRPC, HCL and the like have been initialised.
package keeper

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// Command is the one argument with which a keeper is started.
const Command = "__keeper"

const (
	// StopGrace is how long a program that was told to stop may take to do so.
	StopGrace = 5 * time.Second
	// leftoverGrace is the time between SIGTERM and SIGKILL for what a program leaves behind.
	leftoverGrace = time.Second
)

func init() {
	if len(os.Args) != 2 || os.Args[1] != Command {
		return
	}
	// An initialiser is locked to its thread, which makes every switch of goroutines a slow one.
	go func() {
		if err := serve(); err != nil {
			fmt.Fprintln(os.Stderr, "flow:", err)
			os.Exit(1)
		}
		os.Exit(0)
	}()
	select {}
}

// serve runs the parent's jobs, one at a time, until the parent is gone.
func serve() error {
	parent, err := openLink(3)
	if err != nil {
		return fmt.Errorf("%s is started only by flow itself: %w", Command, err)
	}
	if err := becomeKeeper(); err != nil {
		return err
	}
	// A signal ends the keeper the way that a dead parent does.
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	go func() {
		<-signals
		parent.closeRead()
	}()

	orders := &inbox{link: parent}
	var tempDirs []string
	for o, ok := orders.next(); ok; o, ok = orders.next() {
		if o.TempDir != "" {
			tempDirs = append(tempDirs, o.TempDir)
		}
		if o.Job != nil { // otherwise it is a signal that came too late
			// If the parent is gone, there is no next order.
			_ = parent.encoder.Encode(keep(o.Job, orders))
		}
	}
	for _, dir := range tempDirs {
		os.RemoveAll(dir)
	}
	return nil
}

// keep runs one job until it and all that it started have ended.
func keep(j *Job, orders *inbox) Report {
	defer os.RemoveAll(j.TempDir)
	family := newFamily(j)
	defer family.close()

	pid, err := start(j)
	if err != nil {
		r := Report{StartErrno: syscall.EINVAL}
		errors.As(err, &r.StartErrno)
		return r
	}
	family.add(pid)
	exits := make(chan reaped, 1)
	childless := make(chan struct{})
	switch exit, quick := reapSoon(pid); {
	case !quick:
		go reap(pid, exits, childless)
	case exit.othersRemain:
		exits <- exit
		go reap(0, exits, childless) // the program's id is free again
	default:
		return Report{Exit: Exit{Code: exit.code}}
	}

	var r Report
	exit, grace := supervise(pid, orders, exits, &r)
	for remain := exit == nil || exit.othersRemain || !adoptsOrphans; remain; grace = 0 {
		ended, survivors := end(family.members, grace, killOrders(orders))
		r.Exit.Ended += ended
		if r.Survivors = survivors; survivors > 0 {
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
		r.Exit.Ended = max(0, r.Exit.Ended-1) // the program itself is no leftover
	}
	r.Exit.Code = exit.code
	return r
}

func start(j *Job) (pid int, err error) {
	var files []uintptr
	for _, fd := range j.stdio {
		files = append(files, uintptr(fd))
		defer syscall.Close(fd)
	}
	return syscall.ForkExec(j.Path, j.Args, &syscall.ProcAttr{
		Dir:   j.Dir,
		Env:   j.Env,
		Files: files,
		Sys:   &syscall.SysProcAttr{Setpgid: true},
	})
}

// supervise waits until the program exits or must be made to. It returns the
// exit, if there was one, and how much grace the remaining processes get.
func supervise(pid int, orders *inbox, exits <-chan reaped, r *Report) (*reaped, time.Duration) {
	var overdue <-chan time.Time
	for {
		select {
		case exit := <-exits:
			return &exit, leftoverGrace
		case <-overdue:
			return nil, 0
		case o, parentLives := <-orders.await():
			if orders.taken(); !parentLives {
				r.Dismissed = true
				return nil, leftoverGrace
			}
			if o.Signal == syscall.SIGKILL {
				return nil, 0
			}
			send(-pid, o.Signal)
			if overdue == nil {
				overdue = time.After(StopGrace)
			}
		}
	}
}

// killOrders returns a function that says whether the parent has asked for a kill.
func killOrders(orders *inbox) func() bool {
	return func() bool {
		select {
		case o := <-orders.await():
			orders.taken()
			return o.Signal == syscall.SIGKILL
		default:
			return false
		}
	}
}
