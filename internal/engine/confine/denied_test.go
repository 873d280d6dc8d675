package confine

import (
	"testing"

	"github.com/flow/flow/internal/proc"
	"github.com/flow/flow/internal/proc/sandbox"
)

func TestDeniedReadsWhatToolsPrint(t *testing.T) {
	c := &proc.Confinement{Policy: &sandbox.Policy{Writable: []string{"/project"}}, TempDir: "/scratch"}
	for output, want := range map[string]string{
		"touch: cannot touch '/home/a b/x': Permission denied":                       "/home/a b/x",
		"mkdir: cannot create directory ‘/opt/x’: Permission denied":                 "/opt/x",
		"/bin/sh: 1: cannot create /opt/x: Permission denied":                        "/opt/x",
		"ok\n    a_test.go:9: open /opt/x: permission denied":                        "/opt/x",
		"PermissionError: [Errno 13] Permission denied: '/opt/x'":                    "/opt/x",
		"Error: EACCES: permission denied, mkdir '/opt/x'":                           "/opt/x",
		"java.io.FileNotFoundException: /opt/x (Permission denied)":                  "/opt/x",
		"dial unix /opt/docker.sock: connect: permission denied":                     "/opt/docker.sock",
		"/bin/sh: 1: /project/test.sh: Permission denied":                            "",
		"/bin/sh: 1: ./test.sh: Permission denied":                                   "",
		"open /scratch/closed: permission denied":                                    "",
		"open /opt/x: no such file or directory\nwant an error of permission denied": "",
	} {
		if got := Denied(c, output); got != want {
			t.Errorf("Denied(%q) = %q, want %q", output, got, want)
		}
	}
}
