package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/flow/flow/cmd/internal/view"
	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/testing/agenttest"
	"github.com/flow/flow/internal/testing/flowtest"
)

func TestMain(m *testing.M) {
	os.Exit(flowtest.Main(m, "cmd/flow-fleet", "internal/testing/flowtest/flow-plugin-penny"))
}

// A site is a real Temporal server, a repository, and the machines that use them.
type site struct {
	testing.TB
	dir, address string
	env          []string // of every machine
	server       *exec.Cmd
}

// newSite commits w.hcl to the repository. Its stages can leave traces in $SITE.
func newSite(t testing.TB, workflow string) *site {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	s := &site{TB: t, dir: t.TempDir(), address: listener.Addr().String()}
	listener.Close()
	s.env = []string{
		"PATH=/usr/bin:/bin", "HOME=" + t.TempDir(), "SITE=" + s.dir, "TEMPORAL_ADDRESS=" + s.address,
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com",
		"GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com",
	}
	s.expect(0, "", "git", "init", "-q", "-b", "main", "repo")
	s.commit(workflow)
	s.startServer()
	return s
}

func (s *site) check(err error) {
	if s.Helper(); err != nil {
		s.Fatal(err)
	}
}

func (s *site) write(name, text string) {
	s.check(os.WriteFile(filepath.Join(s.dir, name), []byte(text), 0o644))
}

func (s *site) read(name string) string {
	content, _ := os.ReadFile(filepath.Join(s.dir, name)) // it may be yet to come
	return string(content)
}

func (s *site) commit(workflow string) {
	s.write("repo/w.hcl", workflow)
	s.expect(0, "", "sh", "-c", "cd repo && git add . && git commit -qm change")
}

func (s *site) command(args ...string) *exec.Cmd {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.Env = s.dir, s.env
	return cmd
}

// start runs a program until it is killed, or the test ends.
func (s *site) start(log string, cmd *exec.Cmd) *exec.Cmd {
	file, err := os.OpenFile(filepath.Join(s.dir, log), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	s.check(err)
	defer file.Close()
	cmd.Stdout, cmd.Stderr = file, file
	s.check(cmd.Start())
	s.Cleanup(func() {
		if end(cmd, syscall.SIGKILL); s.Failed() {
			text := s.read(log)
			s.Logf("%s ends:\n%s", log, text[max(0, len(text)-3000):])
		}
	})
	return cmd
}

func end(cmd *exec.Cmd, signal syscall.Signal) {
	if cmd.Process.Signal(signal) == nil {
		_ = cmd.Wait()
	}
}

func (s *site) startServer() {
	temporal, err := filepath.Abs("../../.tools/temporal/bin/temporal")
	s.check(err)
	if _, err := os.Stat(temporal); err != nil && agenttest.Required() {
		s.Fatal("run scripts/install-temporal")
	} else if err != nil {
		s.Skip("run scripts/install-temporal")
	}
	_, port, _ := net.SplitHostPort(s.address)
	s.server = s.start("server.log", s.command(temporal, "server", "start-dev", "--ip", "127.0.0.1", "--port", port,
		"--headless", "--db-filename", "temporal.db", "--log-level", "error",
		"--dynamic-config-value", "history.transferProcessorMaxPollRPS=1000"))
	s.await("the server", func() bool { return s.command("flow-fleet", "list").Run() == nil })
}

// worker starts one on the folder of that name, with variables of its own.
func (s *site) worker(name string, maxRuns int, env ...string) *exec.Cmd {
	cmd := s.command("flow-fleet", "worker", "--dir", name, "--max-runs", fmt.Sprint(maxRuns))
	cmd.Env = append(append([]string{"WORKER=" + name}, s.env...), env...)
	return s.start(name+".log", cmd)
}

// expect runs a program, which must exit with this code and print this text somewhere. It returns stdout.
func (s *site) expect(code int, text string, args ...string) string {
	s.Helper()
	var stdout, stderr bytes.Buffer
	cmd := s.command(args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil || cmd.ProcessState.ExitCode() != code ||
		!strings.Contains(stdout.String()+stderr.String(), text) {
		s.Fatalf("%s: want exit code %d and %q, got %v\n%s%s", args, code, text, err, &stdout, &stderr)
	}
	return stdout.String()
}

// fleet runs flow-fleet with --json.
func (s *site) fleet(code int, args ...string) (report view.Report) {
	s.Helper()
	s.check(json.Unmarshal([]byte(s.expect(code, "", append([]string{"flow-fleet", "--json"}, args...)...)), &report))
	return report
}

func (s *site) submit(flags ...string) string {
	s.Helper()
	return s.fleet(0, append([]string{"submit", "w.hcl", "--repo", "repo"}, flags...)...).ID
}

// count says how many runs have a status. While the server cannot tell, it is -1.
func (s *site) count(status event.Status) (n int) {
	var runs []view.Report
	output, err := s.command("flow-fleet", "list", "--json").Output()
	if errors.Join(err, json.Unmarshal(output, &runs)) != nil {
		return -1
	}
	for _, run := range runs {
		if run.Status == status {
			n++
		}
	}
	return n
}

func (s *site) await(what string, condition func() bool) {
	s.Helper()
	if !flowtest.Eventually(func() bool {
		time.Sleep(200 * time.Millisecond) // each look may start a program
		return condition()
	}) {
		s.Fatalf("%s never came", what)
	}
}

// awaitProcess waits for a file to hold the id of a living process.
func (s *site) awaitProcess(file string) (pid int) {
	s.Helper()
	s.await("the process in "+file, func() bool {
		pid, _ = strconv.Atoi(strings.TrimSpace(s.read(file)))
		return pid > 0 && flowtest.Alive(pid)
	})
	return pid
}

func (s *site) awaitStatus(id string, status event.Status) (run view.Report) {
	s.Helper()
	s.await("the status "+string(status), func() bool { run = s.fleet(0, "show", id); return run.Status == status })
	return run
}
