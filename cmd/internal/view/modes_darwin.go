package view

import "golang.org/x/sys/unix"

// These read and write a terminal's modes.
const getModes, setModes = unix.TIOCGETA, unix.TIOCSETA

// noKey, in place of a control character, turns its function off.
const noKey = 0xff
