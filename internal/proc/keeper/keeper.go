// Package keeper is the process that stands between flow and each program, and ends all that
// the program has started. Package proc is the parent's side.
//
// Any program that imports it becomes a keeper, before main, if it is started as one: flow, and
// a plugin's conformance test, whose author may have no flow. Every run waits for a keeper to
// boot, and Go initialises a package as soon as its imports allow. So this one imports little, and not
// net, os/exec or path/filepath, and takes over before gRPC, HCL and the like have been initialised.
package keeper

import (
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/flow/flow/internal/proc/guard"
)

// Command is the one argument with which a keeper is started.
const Command = "__keeper"

// TouchVariable names a file whose time a keeper sets when its parent is gone, and its programs have ended.
const TouchVariable = "FLOW_KEEPER_TOUCH"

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
	var holdFile string
	for o, ok := orders.next(); ok; o, ok = orders.next() {
		if o.TempDir != "" {
			tempDirs = append(tempDirs, o.TempDir)
		}
		if o.Job != nil { // otherwise it is a signal that came too late
			holdFile = o.Job.HoldFile
			// If the parent is gone, there is no next order.
			_ = parent.send(newTask(o.Job, orders).carryOut(), nil)
		}
	}
	// If this fails, whoever takes the run up tries again.
	_ = guard.Finish(holdFile)
	_ = os.Chtimes(os.Getenv(TouchVariable), time.Time{}, time.Now()) // there may be no such file
	for _, dir := range tempDirs {
		os.RemoveAll(dir)
	}
	return nil
}
