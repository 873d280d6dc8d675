package main

import (
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/flow/flow/host"
)

// suspendOnCtrlZ has the stages stop and go on with flow. They are in sessions of their own, which no terminal reaches.
func suspendOnCtrlZ(running *atomic.Pointer[host.Run]) {
	signals := make(chan os.Signal, 8)
	signal.Notify(signals, syscall.SIGTSTP, syscall.SIGCONT)
	stopSelf := func() {
		for len(signals) > 0 {
			if <-signals == syscall.SIGCONT {
				return // fg has come already
			}
		}
		_ = syscall.Kill(os.Getpid(), syscall.SIGSTOP) // a process may always signal itself
		for <-signals != syscall.SIGCONT {
			continue
		}
	}
	go func() {
		for received := range signals {
			if received != syscall.SIGTSTP || hasTerminalToItself() {
				continue
			}
			if run := running.Load(); run != nil {
				host.Suspend(stopSelf, run)
			} else {
				host.Suspend(stopSelf)
			}
		}
	}()
}

// hasTerminalToItself is true under "ssh -t" or "docker run -t", where no shell could bring flow back.
func hasTerminalToItself() bool {
	terminal, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer terminal.Close()
	session, _ := unix.Getsid(0)
	return session == syscall.Getpgrp()
}
