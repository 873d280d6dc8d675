// Package fault tells a fault of flow, or of the machine under it, from a
// failure of the work. A workflow may allow its work to fail, but a fault says
// nothing about the work, so it always stops the run.
package fault

import (
	"errors"
	"slices"
	"syscall"
)

type marked struct{ error }

func (m marked) Unwrap() error { return m.error }

// Mark returns an error that reads like err, and for which [Is] is true. It returns nil for nil.
func Mark(err error) error {
	if err == nil {
		return nil
	}
	return marked{err}
}

// machineErrors are the ways in which a system call says that the machine is out of something, or broken.
var machineErrors = []error{
	syscall.EMFILE, syscall.ENFILE, syscall.ENOMEM, syscall.ENOBUFS, syscall.EAGAIN,
	syscall.ENOSPC, syscall.EDQUOT, syscall.EIO, syscall.ETOOMANYREFS,
}

// Is reports whether err is, or wraps, a fault.
func Is(err error) bool {
	_, isMarked := errors.AsType[marked](err)
	return isMarked || slices.ContainsFunc(machineErrors, func(errno error) bool { return errors.Is(err, errno) })
}
