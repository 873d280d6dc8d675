package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/flow/flow/internal/testing/agenttest"
	"github.com/flow/flow/internal/testing/blendertest"
	"github.com/flow/flow/internal/testing/flowtest"
	"github.com/flow/flow/internal/testing/standin"
)

func TestMain(m *testing.M) {
	agenttest.ServeMCPIfAsked()
	os.Exit(flowtest.Main(m, "plugins/command/flow-plugin-command",
		"internal/testing/flowtest/flow-plugin-penny", "internal/testing/flowtest/flow-plugin-preview-swatch",
		"internal/testing/flowtest/flow-plugin-faulty", "plugins/claude/flow-plugin-claude"))
}

// agentCLIs are the runtimes that drive a pinned CLI.
var agentCLIs = []string{"claude", "codex", "pi", "opencode", "gemini"}

// acpCLIs are those that flow drives over ACP.
var acpCLIs = []string{"opencode", "gemini"}

// skipIfOptional skips a row of a shared table on the CLIs that take seconds to start, unless
// FLOW_TEST_ALL=1. The rows that always run show what is particular to the CLI and its plugin.
func skipIfOptional(t interface{ Skip(...any) }, runtime, row string, always ...string) {
	if slices.Contains(acpCLIs, runtime) && !slices.Contains(always, row) && os.Getenv("FLOW_TEST_ALL") != "1" {
		t.Skip("set FLOW_TEST_ALL=1 to run this on " + runtime)
	}
}

// models are, for each CLI, one that costs $3, $0.30 and $15 a million tokens if any does, and one without a price.
var models = map[string][2]string{
	"claude":   {"claude-sonnet-4-6", "a-gateways-own-model"},
	"codex":    {"gpt-5.5", "gpt-5.5"},
	"pi":       {agenttest.PiModel, agenttest.PiUnpricedModel},
	"opencode": {agenttest.PiModel, agenttest.PiUnpricedModel},
	"gemini":   {agenttest.GeminiModel, agenttest.GeminiModel},
}

// alwaysRun names the scenarios that run on every CLI.
var alwaysRun = []string{"fix", "table", "tell"}

func TestAgents(t *testing.T) {
	t.Parallel()
	for _, runtime := range agentCLIs {
		t.Run(runtime, func(t *testing.T) { runScripts(t, "testdata/agents", runtime) })
	}
}

// TestAccess is the table of what each bundled runtime may change. scripts/test-as-user runs it as an ordinary user.
func TestAccess(t *testing.T) {
	t.Parallel()
	for _, runtime := range append([]string{"command"}, agentCLIs...) {
		for _, bubblewrap := range []string{"with", "without"} {
			t.Run(runtime+"_"+bubblewrap+"_bubblewrap", func(t *testing.T) {
				if _, err := exec.LookPath("bwrap"); err != nil && bubblewrap == "with" {
					t.Skip(err)
				}
				if bubblewrap == "with" { // These CLIs make no use of it.
					skipIfOptional(t, runtime, bubblewrap)
				}
				cli := strings.Replace(runtime, "command", "pi", 1) // Node.js and npm come with the pinned CLIs.
				runScriptsWith(t, "testdata/access", []string{"RUNTIME=" + runtime, "BUBBLEWRAP=" + bubblewrap}, cli)
			})
		}
	}
}

func TestScripts(t *testing.T) { runScripts(t, "testdata/script") }

func TestBlender(t *testing.T) {
	blendertest.Require(t)
	runScripts(t, "testdata/blender", "claude")
}

// TestNode runs the example of a plugin in another language. Its packages come with the pinned CLIs.
func TestNode(t *testing.T) { runScripts(t, "testdata/node", "pi") }

// TestTeam runs all the agents at once.
func TestTeam(t *testing.T) { runScripts(t, "testdata/team", "opencode", "claude", "codex", "pi") }

// TestACP runs what the agents that speak ACP have in common. See also the tests of their plugin.
func TestACP(t *testing.T) {
	t.Parallel()
	for _, runtime := range acpCLIs {
		t.Run(runtime, func(t *testing.T) { runScripts(t, "testdata/acp", runtime) })
	}
}

// TestGitHub runs the ready workflows that use gh.
func TestGitHub(t *testing.T) { runScripts(t, "testdata/github") }

// TestClaude runs what only Claude Code can get wrong.
func TestClaude(t *testing.T) { runScripts(t, "testdata/claude", "claude") }

// runScripts runs the scenarios in a folder, with the pinned CLIs of these runtimes.
// They have these commands beside testscript's own:
//
//	exits CODE PROGRAM ARG...   run a program that must exit with this code
//	start PROGRAM ARG...        start a program in the background
//	signal NAME                 send it a signal, such as SIGINT
//	finish CODE                 wait for it; 128+n also stands for death by signal n
//	converse CODE FILE PROGRAM ARG...
//	                            run a program on a terminal; the JSON list has by turns what to wait for and to type
//	await FILE [REGEXP]         wait until a file exists, and matches
//	findrun                     set $ID and $RUN to the newest run's id and folder
//	json FILE PATH WANT         compare part of a JSON document, such as result.items.0
//	keep NAME FILE PATH         set $NAME to such a part
//	colour FILE NAME            check that the middle of a picture is red, green or blue
//	nowhere TEXT PATH...        check that no file in these files or folders holds the text
//	model FILE                  add a JSON list of replies to the stand-in model's script
//	model off                   close the stand-in, so that connections are refused
//	github FILE                 give the stand-in for GitHub the fields in a JSON file; its first use starts it, with
//	                            the pinned gh, the Git remote $REMOTE, and a log of what is posted in $WORK/github.log
//	serve DIR                   serve a folder over HTTPS on loopback, at $URL, with a certificate that is trusted
//	zip ARCHIVE NAME=FILE...    write a .zip
//	usego                       let the scenario run go, with this machine's caches and no network
//	asked [N]                   print the model's Nth or last request, or how many there were
//	pictures N DIR              write the pictures in that request to DIR/1.png and so on, and print how many
func runScripts(t *testing.T, dir string, runtimes ...string) {
	runScriptsWith(t, dir, nil, runtimes...)
}

// runScriptsWith gives the scenarios more variables.
func runScriptsWith(t *testing.T, dir string, more []string, runtimes ...string) {
	var runtime string // $RUNTIME, for the scenarios that have one
	for _, runtime = range runtimes {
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
			skipIfOptional(env.T(), runtime, strings.TrimPrefix(filepath.Base(env.WorkDir), "script-"), alwaysRun...)
			s := &session{model: standin.Start(), skip: env.T().Skip}
			env.Values[sessionKey{}] = s
			env.Defer(s.close)
			variables, err := userEnv(t.TempDir(), s.model.URL, runtimes...)
			mcp := agenttest.MCPCommand()
			env.Vars = slices.Concat(env.Vars, variables, []string{
				"NODE_PATH=" + agenttest.NodeModules(), "REPO=" + repo, "STANDIN_URL=" + s.model.URL,
				"BIN=" + flowtest.Bin(), "SHARED_CACHE=" + filepath.Join(flowtest.Bin(), "cache"),
				"NODE_COMPILE_CACHE=" + filepath.Join(flowtest.Bin(), "cache", "node"), // or Pi starts cold in each
				"MCP_SERVER=" + mcp[0], "MCP_ARGUMENT=" + mcp[1],
				"RUNTIME=" + runtime, "MODEL=" + models[runtime][0], "UNPRICED_MODEL=" + models[runtime][1],
			}, more)
			if runtime == "codex" {
				err = errors.Join(err, exec.Command("git", "init", "-q", env.WorkDir).Run())
			}
			return err
		},
		Condition: func(name string) (bool, error) {
			if name == "root" {
				return os.Geteuid() == 0, nil
			}
			if name == "tmpfs" {
				return exec.Command("unshare", "-rm", "mount", "-t", "tmpfs", "tmpfs", "/tmp").Run() == nil, nil
			}
			if name == "acp" {
				return slices.Contains(acpCLIs, runtime), nil
			}
			if !slices.Contains(agentCLIs, name) {
				return false, fmt.Errorf("unknown condition %q", name)
			}
			return name == runtime, nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": cmdExits, "start": cmdStart, "signal": cmdSignal, "finish": cmdFinish, "await": cmdAwait,
			"findrun": cmdFindRun, "json": cmdJSON, "nowhere": cmdNowhere, "model": cmdModel, "asked": cmdAsked,
			"zip": cmdZip, "github": cmdGitHub, "converse": cmdConverse, "pictures": cmdPictures,
			"serve": cmdServe, "usego": cmdUseGo, "keep": cmdKeep, "colour": cmdColour,
		},
	})
}

// userEnv is the whole environment of a user who has flow, and these agent CLIs.
func userEnv(home, modelURL string, runtimes ...string) (env []string, err error) {
	env = []string{"HOME=" + home, "PATH=/usr/bin:/bin"}
	for _, runtime := range runtimes {
		more, err := agenttest.Prepare(runtime, home, modelURL)
		if err != nil {
			return nil, err
		}
		env = append(env, more...) // a later entry wins
	}
	for i, entry := range env {
		if path, ok := strings.CutPrefix(entry, "PATH="); ok {
			env[i] = "PATH=" + flowtest.Bin() + ":" + blendertest.OnPath(path)
		}
	}
	return append(env, "KEY="+agenttest.Key,
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com",
		"GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com"), nil
}
