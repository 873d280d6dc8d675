package view

import (
	"os"

	"golang.org/x/sys/unix"
)

// An echo is a terminal's showing of what is typed. While lines are redrawn it must be off: Enter would
// move the cursor, and the next drawing would then leave the first of the old lines behind.
type echo struct {
	terminal *os.File
	silenced bool // by this process
}

// silence is called for each drawing, since a shell turns the echo on again when it suspends a job.
func (e *echo) silence() { e.silenced = e.turn(false) || e.silenced }

// restore leaves the echo off if another program, such as a pager, has turned it off.
func (e *echo) restore() {
	if e.silenced {
		e.turn(true)
	}
	e.silenced = false
}

func (e *echo) turn(on bool) (changed bool) {
	fd := int(e.terminal.Fd())
	modes, err := unix.IoctlGetTermios(fd, getModes)
	if err != nil || (modes.Lflag&unix.ECHO != 0) == on || !inForeground(e.terminal) {
		return false
	}
	modes.Lflag ^= unix.ECHO
	return unix.IoctlSetTermios(fd, setModes, modes) == nil
}
