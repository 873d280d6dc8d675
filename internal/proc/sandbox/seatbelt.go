package sandbox

import (
	"fmt"
	"strings"
)

// seatbeltBase is the start of a profile for macOS, in which the last rule that matches decides.
// This file builds everywhere, so that its tests do too.
const seatbeltBase = `(version 1)
(allow default)
(deny file-write* job-creation appleevent-send lsopen signal)
(allow signal (target same-sandbox))
(allow file-write* (literal "/dev/null") (literal "/dev/zero") (literal "/dev/tty") (literal "/dev/ptmx")
  (literal "/dev/dtracehelper") (subpath "/dev/fd") (regex #"^/dev/ttys[0-9]+$"))
`

const seatbeltSockets = `(deny network-outbound (remote unix-socket))
(allow network-outbound (remote unix-socket (path-literal "/private/var/run/mDNSResponder")))
`

// seatbeltArgs returns the arguments of sandbox-exec. Paths are its parameters, so that none is ever read as a rule.
func (p *Policy) seatbeltArgs(program string, args []string) []string {
	var profile strings.Builder
	if profile.WriteString(seatbeltBase); !p.AnySocket {
		profile.WriteString(seatbeltSockets)
	}
	all := []string{"sandbox-exec"}
	for i, path := range p.Writable {
		all = append(all, fmt.Sprintf("-DPATH%d=%s", i, path))
		fmt.Fprintf(&profile, "(allow file-write* (subpath (param \"PATH%d\")))\n", i)
		fmt.Fprintf(&profile, "(allow network-outbound (remote unix-socket (subpath (param \"PATH%d\"))))\n", i)
	}
	return append(append(all, "-p", profile.String(), "--", program), args...)
}
