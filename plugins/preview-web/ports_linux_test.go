package web

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// listeners returns the addresses, as the kernel writes them, on which these processes take TCP connections.
func listeners(pids ...int) (addresses []string) {
	var held []string
	for _, pid := range pids {
		descriptors, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))
		for _, descriptor := range descriptors {
			target, _ := os.Readlink(descriptor) // it may have been closed since
			held = append(held, target)
		}
	}
	for _, name := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		table, _ := os.ReadFile(name) // a kernel may lack IPv6
		for line := range strings.Lines(string(table)) {
			const address, state, inode, listening = 1, 3, 9, "0A"
			if row := strings.Fields(line); row[state] == listening && slices.Contains(held, "socket:["+row[inode]+"]") {
				addresses = append(addresses, row[address])
			}
		}
	}
	return addresses
}

// Every user of a machine can reach a port, be it for the files or for driving the browser.
func TestAFileIsServedWithoutAPort(t *testing.T) {
	// The page calls this server, so that the ports are counted in the middle of the render.
	counted := make(chan []string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		counted <- listeners(os.Getpid(), shared.browser.cmd.Process.Pid)
	}))
	defer server.Close()
	dir := folderOf(t, map[string]string{"index.html": head + `<script src="` + server.URL + `"></script>`})
	render(t, filepath.Join(dir, "index.html"), "quick", `{"width": 200, "height": 200}`)

	select {
	case ports := <-counted:
		if len(ports) != 1 {
			t.Errorf("the producer and its browser listen on %q, want only this test's server", ports)
		}
	default:
		t.Error("the page did not call the server")
	}
	if info, err := os.Stat(shared.browser.dir); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("the browser's folder is not private: %v, %v", info, err)
	}
}
