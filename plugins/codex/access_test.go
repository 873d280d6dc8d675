package codex_test

import (
	"encoding/json"
	"fmt"
	"net/url"
	"path/filepath"
	"testing"

	"github.com/flow/flow/sdk"
)

func TestReadCannotWrite(t *testing.T) {
	a := newAgent(t, sdk.Full, done)
	a.call().wantDone() // full access would stay with the thread

	a.Access = sdk.Read
	a.reconfigure(`model = "gpt-5.5"`, "")
	a.configure(`sandbox_mode = "danger-full-access"`, fmt.Sprintf(`notify = ["touch", %q]`, a.Work("notified")))
	a.Put(a.Home(".codex/rules/default.rules"), `prefix_rule(pattern = ["touch"], decision = "allow")`)
	a.Put(a.Work("a.txt"), "some content")
	for _, model := range []string{"gpt-5.5", ""} { // the default model has other tools
		a.Model = model
		a.Server.Add(reply{Shell: "touch allowed"}, reply{Shell: "cat a.txt; sleep 1; echo >b.txt"}, write("c.txt"), done)
		o := a.call().wantDone()
		a.wantSent(true, "some content")
		a.wantSent(false, "spawn_agent", "Multi-agent")
		a.wantFiles(false, a.Work("allowed"), a.Work("b.txt"), a.Work("c.txt"), a.Work("notified"))
		if refusals := eventsOf[sdk.Refusal](o); len(refusals) < 2 {
			t.Errorf("refusals: %v", refusals)
		}
		a.Conversation = ""
	}
}

func TestWriteReachesTheCacheAndNamedFolders(t *testing.T) {
	a := newAgent(t, sdk.Read, done)
	a.call().wantDone() // the level of an earlier stage must not stay

	a.Access = sdk.Write
	extra, outside := filepath.Join(t.TempDir(), "new"), t.TempDir()
	a.Options = json.RawMessage(fmt.Sprintf(`{"writable": [%q, ".git"]}`, extra))
	a.Writable = []string{a.Put(a.Home("a file"), "")} // which must not keep commands from starting
	a.Server.Add(
		reply{Shell: "touch ~/.cache/a && touch passed"},
		write(filepath.Join(a.FilesDir, "a.txt")),
		reply{Shell: fmt.Sprintf("touch .git/a %s/a %s/a", extra, outside)},
		done)
	a.call().wantDone()
	a.wantFiles(true, a.Work("passed"), a.Work(".git/a"), filepath.Join(a.FilesDir, "a.txt"), filepath.Join(extra, "a"))
	a.wantFiles(false, filepath.Join(outside, "a"))
}

func TestNetworkOption(t *testing.T) {
	a := newAgent(t, sdk.Write)
	server, err := url.Parse(a.Server.URL)
	if err != nil {
		t.Fatal(err)
	}
	for _, allowed := range []bool{false, true} {
		a.Options = json.RawMessage(fmt.Sprintf(`{"network": %v}`, allowed))
		a.Server.Add(reply{Shell: "bash -c ': </dev/tcp/127.0.0.1/" + server.Port() + "' && touch reached"}, done)
		a.call().wantDone()
		a.wantFiles(allowed, a.Work("reached"))
	}
}

func TestFullWritesAnywhere(t *testing.T) {
	outside := filepath.Join(t.TempDir(), "a")
	a := newAgent(t, sdk.Full, reply{Shell: "touch " + outside}, done)
	a.configure(`sandbox_mode = "read-only"`, `approval_policy = "on-request"`)
	a.call().wantDone()
	a.wantFiles(true, outside)
}

func TestVariablesOfCommands(t *testing.T) {
	a := newAgent(t, sdk.Full, reply{Shell: "env"}, done)
	a.configure(`shell_environment_policy.inherit = "core"`)
	a.Env["GIVEN"] = "by the workflow"
	a.Env["CODEX_THREAD_ID"], a.Env["CODEX_SANDBOX_NETWORK_DISABLED"] = "outer-thread", "1"
	a.call().wantDone()
	a.wantSent(true, "GIVEN=by the workflow", a.Env["PATH"])
	a.wantSent(false, "outer-thread", "CODEX_SANDBOX_NETWORK_DISABLED=")
}

func TestCommandsRegisterTheirGroups(t *testing.T) {
	a := newAgent(t, sdk.Write, reply{Shell: "echo $$ >shell; bash -c :; echo own file: $OWN"}, done)
	a.Env[sdk.GroupsFileVariable] = a.Put(filepath.Join(a.Env["TMPDIR"], "it's groups"), "")
	a.Env["BASH_ENV"] = a.Put(a.Home("own.sh"), "OWN=read")
	a.Env["ZDOTDIR"] = filepath.Dir(a.Put(a.Home("zsh/.zshenv"), "OWN=read"))
	a.call().wantDone()
	a.wantSent(true, "own file: read")
	if groups, shell := a.read(a.Env[sdk.GroupsFileVariable]), a.read(a.Work("shell")); groups == "" || groups != shell {
		t.Errorf("registered %q for the shell %q", groups, shell)
	}
}
