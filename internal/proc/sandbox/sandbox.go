// Package sandbox starts a program that can change files only in certain places, and so can nothing that it
// starts. It needs nothing installed: it uses Landlock on Linux, and sandbox-exec on macOS. Reading and the
// network are not confined.
//
// The keeper imports this package, so it too imports little.
package sandbox

// A Policy says what a confined program may change.
type Policy struct {
	// Writable are absolute paths of folders and files. One that does not exist is left out.
	Writable []string
	// AnySocket lets the program connect to Unix sockets outside those paths. Through such a socket
	// a daemon, such as Docker's or the desktop's, would do for it what the sandbox forbids.
	AnySocket bool
}

// An UnavailableError says why this machine cannot confine a program.
type UnavailableError struct{ Reason, Remedy string }

func (e *UnavailableError) Error() string { return e.Reason }
