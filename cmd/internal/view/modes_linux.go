package view

import "golang.org/x/sys/unix"

// These read and write a terminal's modes.
const getModes, setModes = unix.TCGETS, unix.TCSETS

// noKey, in place of a control character, turns its function off.
const noKey = 0
