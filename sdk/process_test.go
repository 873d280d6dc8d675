package sdk_test

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/flow/flow/sdk"
)

// start runs a shell script as the tool.
func start(t *testing.T, settings sdk.Settings, program sdk.Program, script string) *sdk.Process {
	t.Helper()
	program.Name, program.Args = "sh", []string{"-c", script}
	process, err := settings.Start(t.Context(), program, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(process.Close)
	return process
}

func wantLines(t *testing.T, process *sdk.Process, want ...string) {
	t.Helper()
	var got []string
	for line := range process.Lines() {
		got = append(got, string(line))
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %d lines %.20q, want %d lines %.20q", len(got), got, len(want), want)
	}
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || err.Error() != want {
		t.Errorf("got the error %v, want %s", err, want)
	}
}

func TestSendKeepsItsOrderAndDoesNotWaitForTheTool(t *testing.T) {
	process := start(t, sdk.Settings{}, sdk.Program{ExitLimit: time.Minute}, "cat")
	var want []string
	for letter := 'a'; letter <= 'z'; letter++ {
		text := strings.Repeat(string(letter), 200<<10) // This is more than a pipe holds.
		process.Send(text)
		want = append(want, `"`+text+`"`)
	}
	process.CloseInput()
	wantLines(t, process, want...)
}

func TestAToolGetsNoUnsetVariable(t *testing.T) {
	t.Setenv("OUTER_ID", "inherited")
	t.Setenv("OUTER_IDEA", "kept")
	settings := sdk.Settings{Env: map[string]string{"OUTER_CHILD_A": "set", "OUTER_JOB": "old"}}
	program := sdk.Program{
		Unset: sdk.NamePatterns{"OUTER_ID", "OUTER_CHILD_*", "OUTER_JOB"}, Env: []string{"OUTER_JOB=new"},
	}
	wantLines(t, start(t, settings, program, "env | grep ^OUTER_ | sort"), "OUTER_IDEA=kept", "OUTER_JOB=new")
}

func TestAnEarlyEndNamesTheExitAndStandardError(t *testing.T) {
	var printed []byte
	program := sdk.Program{Name: "sh", Args: []string{"-c", "printf last; echo no key >&2; exit 3"}}
	process, err := sdk.Settings{}.Start(t.Context(), program, func(e sdk.Event) {
		printed = append(printed, e.(sdk.Stderr).Data...)
	})
	if err != nil {
		t.Fatal(err)
	}
	wantLines(t, process, "last")
	wantError(t, process.BrokeOff("it ended early"), "it ended early (exit status 3): no key")
	if string(printed) != "no key\n" {
		t.Errorf("emitted %q", printed)
	}
}

func TestAStoppedToolGetsItsSignalAndIsHeardOut(t *testing.T) {
	process := start(t, sdk.Settings{}, sdk.Program{StopSignal: os.Interrupt},
		`trap 'echo saved; exit' INT; echo ready; while :; do sleep 0.02; done`)
	<-process.Lines()
	process.Stop(errors.New("it stalled"))
	wantLines(t, process, "saved")
	wantError(t, process.BrokeOff("no answer"), "no answer (it stalled)")
}

func TestCloseKillsAToolThatIgnoresItsInputAndItsSignal(t *testing.T) {
	process := start(t, sdk.Settings{}, sdk.Program{ExitLimit: time.Millisecond, StopLimit: 50 * time.Millisecond},
		`trap '' TERM; echo ready; echo unread; exec sleep 30`)
	<-process.Lines()
	process.Send(strings.Repeat("x", 1<<20))
	wantError(t, process.BrokeOff("no answer"), "no answer (signal: killed)")
}

func TestWhatCannotPassStopsTheTool(t *testing.T) {
	process := start(t, sdk.Settings{}, sdk.Program{}, "cat")
	process.Send(func() {})
	wantError(t, process.BrokeOff("no answer"),
		"no answer (flow cannot write its input: json: unsupported type: func())")

	process = start(t, sdk.Settings{}, sdk.Program{}, "exec cat /dev/zero")
	wantLines(t, process)
	wantError(t, process.BrokeOff("no answer"),
		"no answer (flow cannot read its output: bufio.Scanner: token too long)")
}

func TestRPCAnswersTheToolWhileItWaitsForAResponse(t *testing.T) {
	var heard []string
	rpc := sdk.NewRPC(start(t, sdk.Settings{}, sdk.Program{ExitLimit: time.Minute}, `
		read -r notification; read -r request
		echo a banner
		echo '{"id":1,"method":"grant"}'; read -r granted
		echo '{"id":"b","method":"other"}'; read -r refused
		echo '{"id":7,"result":[]}'
		echo "{\"id\":1,\"result\":[$notification,$request,$granted,$refused]}"
		read -r request; echo '{"id":2,"error":{"code":5,"message":"no"}}'
		cat; echo '{"method":"bye"}'`,
	), func(m sdk.RPCMessage) any {
		if heard = append(heard, m.Method); m.Method == "grant" {
			return "yes"
		}
		return nil
	})

	var echoed json.RawMessage
	rpc.Notify("hello", nil)
	err := rpc.Call(t.Context(), "echo", []int{4}, &echoed)
	const want = `[{"jsonrpc":"2.0","method":"hello"},{"jsonrpc":"2.0","id":1,"method":"echo","params":[4]},` +
		`{"jsonrpc":"2.0","id":1,"result":"yes"},` +
		`{"jsonrpc":"2.0","id":"b","error":{"code":-32601,"message":"nobody is there to answer"}}]`
	if err != nil || string(echoed) != want {
		t.Errorf("the tool got %s (%v), want %s", echoed, err, want)
	}
	err = rpc.Call(t.Context(), "fail", nil, nil)
	if refused, ok := errors.AsType[*sdk.RPCError](err); !ok || refused.Code != 5 {
		t.Errorf("got %v, want the tool's error", err)
	}
	if rpc.Close(); !slices.Equal(heard, []string{"grant", "other", "bye"}) {
		t.Errorf("the handler heard %q", heard)
	}
}

func TestAnRPCCallEndsWithItsContextOrItsTool(t *testing.T) {
	rpc := sdk.NewRPC(start(t, sdk.Settings{}, sdk.Program{}, "read -r a; read -r b; echo panic >&2; exit 2"), nil)
	ctx, cancel := context.WithCancelCause(t.Context())
	cancel(errors.New("time is up"))
	wantError(t, rpc.Call(ctx, "first", nil, nil), "time is up")
	wantError(t, rpc.Call(t.Context(), "second", nil, nil), "sh ended without an answer (exit status 2): panic")
}

func TestAProbeCountsOnlyIfTheToolIsThere(t *testing.T) {
	path := filepath.Join(t.TempDir(), "tool")
	if err := os.WriteFile(path, []byte("#!/bin/sh\necho 1.2.3\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	probe := func() sdk.Health { return sdk.Health{Status: sdk.Unusable} }
	for name, want := range map[string]string{path: "unusable 1.2.3", "no-such-tool": "absent "} {
		health, err := sdk.Settings{}.CheckToolAnd(t.Context(), sdk.Tool{Name: name}, probe)
		if got := string(health.Status) + " " + health.ToolVersion; err != nil || got != want {
			t.Errorf("%s is %q (%v), want %q", name, got, err, want)
		}
	}
}
