package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/sys/unix"

	"github.com/flow/flow/internal/agenttest"
	"github.com/flow/flow/internal/flowtest"
	"github.com/flow/flow/internal/standin"
)

func TestMain(m *testing.M) {
	agenttest.ServeMCPIfAsked()
	os.Exit(flowtest.Main(m, "plugins/command/flow-plugin-command", "internal/flowtest/flow-plugin-penny"))
}

// agentCLIs are the runtimes that drive a pinned CLI.
var agentCLIs = []string{"claude", "codex", "pi"}

// models are, for each CLI, one that costs $3, $0.30 and $15 a million tokens if any does, and one without a price.
var models = map[string][2]string{
	"claude": {"claude-sonnet-4-6", "a-gateways-own-model"},
	"codex":  {"gpt-5.5", "gpt-5.5"},
	"pi":     {agenttest.PiModel, agenttest.PiUnpricedModel},
}

func TestAgents(t *testing.T) {
	t.Parallel()
	for _, runtime := range agentCLIs {
		t.Run(runtime, func(t *testing.T) { runScripts(t, "testdata/agents", runtime) })
	}
}

func TestScripts(t *testing.T) { runScripts(t, "testdata/script", "") }

// TestClaude runs what only Claude Code can get wrong.
func TestClaude(t *testing.T) { runScripts(t, "testdata/claude", "claude") }

// runScripts runs the scenarios in a folder, with the pinned CLI of a runtime if one is named.
// They have these commands beside testscript's own:
//
//	exits CODE PROGRAM ARG...   run a program that must exit with this code
//	start PROGRAM ARG...        start a program in the background
//	signal NAME                 send it a signal, such as SIGINT
//	finish CODE                 wait for it; 128+n also stands for death by signal n
//	await FILE [REGEXP]         wait until a file exists, and matches
//	findrun                     set $ID and $RUN to the newest run's id and folder
//	json FILE PATH WANT         compare part of a JSON document, such as result.items.0
//	nowhere TEXT PATH...        check that no file in these files or folders holds the text
//	model FILE                  add a JSON list of replies to the stand-in model's script
//	model off                   close the stand-in, so that connections are refused
//	asked [N]                   print the model's Nth request, or how many there were
func runScripts(t *testing.T, dir, runtime string) {
	if runtime != "" {
		agenttest.Require(t, runtime)
	}
	t.Parallel()
	repo, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir:                 dir,
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			s := &session{model: standin.Start()}
			env.Values[sessionKey{}] = s
			env.Defer(s.close)
			variables, err := userEnv(runtime, t.TempDir(), s.model.URL)
			mcp := agenttest.MCPCommand()
			env.Vars = slices.Concat(env.Vars, variables, []string{
				"REPO=" + repo, "BIN=" + flowtest.Bin(), "SHARED_CACHE=" + filepath.Join(flowtest.Bin(), "cache"),
				"MCP_SERVER=" + mcp[0], "MCP_ARGUMENT=" + mcp[1],
				"RUNTIME=" + runtime, "MODEL=" + models[runtime][0], "UNPRICED_MODEL=" + models[runtime][1],
			})
			if runtime == "codex" {
				err = errors.Join(err, exec.Command("git", "init", "-q", env.WorkDir).Run())
			}
			return err
		},
		Condition: func(name string) (bool, error) {
			if name == "tmpfs" {
				return exec.Command("unshare", "-rm", "mount", "-t", "tmpfs", "tmpfs", "/tmp").Run() == nil, nil
			}
			if !slices.Contains(agentCLIs, name) {
				return false, fmt.Errorf("unknown condition %q", name)
			}
			return name == runtime, nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": cmdExits, "start": cmdStart, "signal": cmdSignal, "finish": cmdFinish, "await": cmdAwait,
			"findrun": cmdFindRun, "json": cmdJSON, "nowhere": cmdNowhere, "model": cmdModel, "asked": cmdAsked,
		},
	})
}

// userEnv is the whole environment of a user who has flow, and perhaps one agent CLI.
func userEnv(runtime, home, modelURL string) (env []string, err error) {
	env = []string{"HOME=" + home, "PATH=/usr/bin:/bin"}
	if runtime != "" {
		if env, err = agenttest.Prepare(runtime, home, modelURL); err != nil {
			return nil, err
		}
	}
	for i, entry := range env {
		if path, ok := strings.CutPrefix(entry, "PATH="); ok {
			env[i] = "PATH=" + flowtest.Bin() + ":" + path
		}
	}
	return append(env, "KEY="+agenttest.Key,
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com",
		"GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com"), nil
}

type sessionKey struct{}

type session struct {
	model          *standin.Server
	background     *exec.Cmd
	stdout, stderr bytes.Buffer
}

func sessionOf(ts *testscript.TestScript) *session { return ts.Value(sessionKey{}).(*session) }

func (s *session) close() {
	if s.background != nil {
		_ = s.background.Process.Kill()
		_ = s.background.Wait()
	}
	s.model.Close()
}

func codeOf(err error) int {
	exit, ok := errors.AsType[*exec.ExitError](err)
	switch {
	case err == nil:
		return 0
	case !ok:
		return -1
	case exit.Exited():
		return exit.ExitCode()
	}
	return 128 + int(exit.Sys().(syscall.WaitStatus).Signal())
}

func wantCode(ts *testscript.TestScript, want string, err error) {
	if got := strconv.Itoa(codeOf(err)); got != want {
		ts.Fatalf("exit code %s, want %s (%v)", got, want, err)
	}
}

func cmdExits(ts *testscript.TestScript, _ bool, args []string) {
	wantCode(ts, args[0], ts.Exec(args[1], args[2:]...))
}

func cmdStart(ts *testscript.TestScript, _ bool, args []string) {
	s := sessionOf(ts)
	ts.Check(ts.Exec("env", "-0"))
	cmd := exec.Command("/usr/bin/env", args...)
	cmd.Env = strings.Split(strings.TrimSuffix(ts.ReadFile("stdout"), "\x00"), "\x00")
	s.stdout.Reset()
	s.stderr.Reset()
	cmd.Dir, cmd.Stdout, cmd.Stderr = ts.MkAbs("."), &s.stdout, &s.stderr
	ts.Check(cmd.Start())
	s.background = cmd
}

func cmdSignal(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(sessionOf(ts).background.Process.Signal(unix.SignalNum(args[0])))
}

func cmdFinish(ts *testscript.TestScript, _ bool, args []string) {
	s := sessionOf(ts)
	err := s.background.Wait()
	s.background = nil
	fmt.Fprint(ts.Stdout(), &s.stdout)
	fmt.Fprint(ts.Stderr(), &s.stderr)
	wantCode(ts, args[0], err)
}

func cmdAwait(ts *testscript.TestScript, _ bool, args []string) {
	pattern := regexp.MustCompile(strings.Join(args[1:], ""))
	if !flowtest.Eventually(func() bool {
		content, err := os.ReadFile(ts.MkAbs(args[0]))
		return err == nil && pattern.Match(content)
	}) {
		ts.Fatalf("%s never came to match %q", args[0], pattern)
	}
}

func cmdFindRun(ts *testscript.TestScript, _ bool, _ []string) {
	runs := cmp.Or(ts.Getenv("FLOW_RUNS_DIR"), ts.Getenv("HOME")+"/.local/state/flow/runs")
	locks, _ := filepath.Glob(runs + "/*/run.lock")
	if len(locks) == 0 {
		ts.Fatalf("there is no run in %s", runs)
	}
	made := func(path string) time.Time {
		info, err := os.Stat(path)
		ts.Check(err)
		return info.ModTime()
	}
	folder := filepath.Dir(slices.MaxFunc(locks, func(a, b string) int { return made(a).Compare(made(b)) }))
	ts.Setenv("RUN", folder)
	ts.Setenv("ID", filepath.Base(folder))
}

func cmdJSON(ts *testscript.TestScript, negated bool, args []string) {
	var got, want any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile(args[0])), &got))
	for key := range strings.SplitSeq(args[1], ".") {
		key = strings.ReplaceAll(key, "/", ".") // for the dot in an edge's name
		found := false
		switch node := got.(type) {
		case map[string]any:
			got, found = node[key]
		case []any:
			if i, err := strconv.Atoi(key); err == nil && i < len(node) {
				got, found = node[i], true
			}
		}
		if !found {
			ts.Fatalf("there is no %s at %s", key, args[1])
		}
	}
	if json.Unmarshal([]byte(args[2]), &want) != nil {
		want = args[2]
	}
	if reflect.DeepEqual(got, want) == negated {
		ts.Fatalf("%s is %#v, compared with %#v", args[1], got, want)
	}
}

func cmdNowhere(ts *testscript.TestScript, _ bool, args []string) {
	for _, root := range args[1:] {
		ts.Check(filepath.WalkDir(ts.MkAbs(root), func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() && strings.Contains(ts.ReadFile(path), args[0]) {
				ts.Fatalf("%s holds %q", path, args[0])
			}
			return err
		}))
	}
}

func cmdModel(ts *testscript.TestScript, _ bool, args []string) {
	if args[0] == "off" {
		sessionOf(ts).model.Close()
		return
	}
	var replies []standin.Reply
	script := strings.NewReplacer("$WORK", ts.Getenv("WORK"), "$KEY", agenttest.Key).Replace(ts.ReadFile(args[0]))
	decoder := json.NewDecoder(strings.NewReader(script))
	decoder.DisallowUnknownFields()
	ts.Check(decoder.Decode(&replies))
	sessionOf(ts).model.Add(replies...)
}

func cmdAsked(ts *testscript.TestScript, _ bool, args []string) {
	requests := sessionOf(ts).model.Requests()
	if len(args) == 0 {
		fmt.Fprintln(ts.Stdout(), len(requests))
		return
	}
	n, err := strconv.Atoi(args[0])
	if err != nil || n > len(requests) {
		ts.Fatalf("the model got %d requests", len(requests))
	}
	fmt.Fprintln(ts.Stdout(), requests[n-1].Text)
}
