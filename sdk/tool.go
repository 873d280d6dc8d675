package sdk

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/flow/flow/internal/lookpath"
	"github.com/flow/flow/internal/tail"
)

// MaxAnswerBytes is the size of the largest answer that flow takes.
const MaxAnswerBytes = 32 << 20

// GroupsFileVariable is set on systems where flow cannot follow a process that
// outlives its parent. It names a file: a tool that gives each command its own
// process group should have the command append that group's id and a newline.
const GroupsFileVariable = "FLOW_GROUPS_FILE"

// Getenv returns a variable as the tool will see it.
func (s Settings) Getenv(name string) string {
	if value, ok := s.Env[name]; ok {
		return value
	}
	return os.Getenv(name)
}

// Path resolves a path from an option. A relative one starts at the workflow's folder.
func (s Settings) Path(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(cmp.Or(s.WorkflowDir, s.Dir), path)
}

// Command prepares a tool to run in Dir with Env, and finds it on that
// environment's PATH. When ctx ends the tool gets SIGTERM, and is killed three
// seconds later; set Cancel for a tool that needs another signal.
func (s Settings) Command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir = s.Dir
	cmd.Env = cmd.Environ()
	for _, key := range slices.Sorted(maps.Keys(s.Env)) {
		cmd.Env = append(cmd.Env, key+"="+s.Env[key])
	}
	cmd.Path, cmd.Err = lookpath.Find(name, s.Dir, cmd.Env)
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = 3 * time.Second
	return cmd
}

// Finds says whether [Settings.Command] would find a program.
func (s Settings) Finds(name string) bool { return s.Command(context.Background(), name).Err == nil }

// CheckTool runs "NAME --version". The result is [Ready] with the version,
// [Absent] or [Unusable].
func (s Settings) CheckTool(ctx context.Context, tool Tool) Health {
	output, err := s.Command(ctx, tool.Name, "--version").CombinedOutput()
	version := regexp.MustCompile(`\d+\.\d+\.\d+(-[0-9A-Za-z.-]+)?`).Find(output)
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return Health{Status: Absent, Problem: tool.Name + " is not on PATH", Remedy: "install it: " + tool.Install}
	case err != nil || version == nil:
		printed := tail.Buffer{Size: 500}
		_, _ = printed.Write(output)
		return Health{
			Status:  Unusable,
			Problem: fmt.Sprintf("%s --version gave no version: %s", tool.Name, &printed),
			Remedy:  "install it again: " + tool.Install,
		}
	}
	return Health{Status: Ready, ToolVersion: string(version)}
}

// CheckToolAnd runs [Settings.CheckTool] side by side with a plugin's own probe of the tool, since
// each takes a start of it. The probe's verdict counts only if the tool is there and gives its version.
func (s Settings) CheckToolAnd(ctx context.Context, tool Tool, probe func() Health) (Health, error) {
	version := make(chan Health)
	go func() { version <- s.CheckTool(ctx, tool) }()
	health := probe()
	installed := <-version
	switch {
	case ctx.Err() != nil:
		return Health{}, context.Cause(ctx)
	case installed.Status != Ready:
		installed.Variables = health.Variables
		return installed, nil
	}
	health.ToolVersion = installed.ToolVersion
	return health, nil
}

// Lines yields the lines of a tool's output, each valid until the next. A line
// may be long enough to hold the largest answer. An error ends the sequence.
func Lines(r io.Reader) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		scanner := bufio.NewScanner(r)
		scanner.Buffer(nil, 4*MaxAnswerBytes)
		searched := 0 // Without this, each piece of a long line would start the search for its end anew.
		scanner.Split(func(data []byte, atEOF bool) (int, []byte, error) {
			if !atEOF && bytes.IndexByte(data[searched:], '\n') < 0 {
				searched = len(data)
				return 0, nil, nil
			}
			searched = 0
			return bufio.ScanLines(data, atEOF)
		})
		for scanner.Scan() {
			if !yield(scanner.Bytes(), nil) {
				return
			}
		}
		if err := scanner.Err(); err != nil {
			yield(nil, err)
		}
	}
}

// A StderrWriter takes a tool's standard error. It emits it for the call's
// record, and keeps the end for the plugin's own messages.
type StderrWriter struct {
	emit func(Event)
	end  tail.Buffer
}

// NewStderrWriter returns a writer that emits [Stderr] events, unless emit is nil.
func NewStderrWriter(emit func(Event)) *StderrWriter {
	return &StderrWriter{emit: emit, end: tail.Buffer{Size: 4 << 10}}
}

// Write never fails.
func (w *StderrWriter) Write(p []byte) (int, error) {
	if w.emit != nil {
		w.emit(Stderr{Data: bytes.Clone(p)})
	}
	return w.end.Write(p)
}

// String returns the end of what was written.
func (w *StderrWriter) String() string { return w.end.String() }

// ShellQuote returns text as one word for a POSIX shell, as in a start-up file that writes to [GroupsFileVariable].
func ShellQuote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
