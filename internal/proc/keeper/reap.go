package keeper

import (
	"errors"
	"syscall"
	"time"
)

type reaped struct {
	code         int
	at           time.Time
	othersRemain bool
}

func reapedWith(status syscall.WaitStatus) reaped {
	// ECHILD shows that nothing is left, with no scan of the process table.
	_, err := syscall.Wait4(-1, nil, syscall.WNOHANG, nil)
	exit := reaped{code: status.ExitStatus(), at: time.Now(), othersRemain: !errors.Is(err, syscall.ECHILD)}
	if status.Signaled() {
		exit.code = 128 + int(status.Signal())
	}
	return exit
}

// reapSoon collects a program that exits at once, for which waking other threads
// would cost a good part of what the program itself does.
func reapSoon(program int) (_ reaped, ok bool) {
	if !exitsSoon(program) {
		return reaped{}, false
	}
	// One that has exited may not be there to collect yet: a tracer, such as strace -f, hears of it first.
	var status syscall.WaitStatus
	if pid, _ := syscall.Wait4(program, &status, syscall.WNOHANG, nil); pid != program {
		return reaped{}, false
	}
	return reapedWith(status), true
}

// reap collects children, adopted ones included, until there are none.
func reap(program int, exits chan<- reaped, childless chan<- struct{}) {
	defer close(childless)
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, 0, nil)
		switch {
		case errors.Is(err, syscall.EINTR):
		case err != nil:
			return
		case pid == program:
			exits <- reapedWith(status)
			program = 0 // its id is free again
		}
	}
}
