package claude_test

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"image"
	"image/png"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/flow/flow/internal/testing/standin"
	"github.com/flow/flow/sdk"
)

var schema = json.RawMessage(
	`{"type":"object","properties":{"n":{"type":"number"}},"required":["n"],"additionalProperties":false}`)

func output(text string) reply { return reply{Output: json.RawMessage(text)} }

func TestRequestReachesTheModelAsWritten(t *testing.T) {
	a := newAgent(t, sdk.Read, reply{Text: "done"})
	var picture bytes.Buffer
	if err := png.Encode(&picture, image.NewGray(image.Rect(0, 0, 8, 8))); err != nil {
		t.Fatal(err)
	}
	a.Images = []sdk.Image{{Path: a.Put(a.Work("a.png"), picture.String()), MediaType: "image/png"}}
	a.Prompt = "/clear @" + a.Put(a.Work("a.txt"), "text of the file") + strings.Repeat(" \"$(é)\"\n", 20000) + "end"
	a.Effort, a.Env["CLAUDE_CODE_EFFORT_LEVEL"] = "low", "high"

	o := a.call().wantText("done")
	a.wantSent(a.Prompt, base64.StdEncoding.EncodeToString(picture.Bytes()), "model\n"+model, "effort\nlow")
	a.WantNotSent("text of the file")
	if c := eventsOf[sdk.Configuration](o); len(c) != 1 || c[0].Model != model || c[0].Effort != "low" {
		t.Errorf("configuration: %+v", c)
	}
}

func TestConversationChargesEachCallAndTakesNewInstructions(t *testing.T) {
	a := newAgent(t, sdk.Read, reply{Text: "first answer"}, reply{Text: "again", Times: 3})
	a.Instructions = "Speak like a pilot."
	a.call().wantText("first answer").wantCharged(1)
	a.call().wantText("again").wantCharged(1)
	a.wantSent("first answer", "like a pilot")

	a.Instructions = "Speak like a judge."
	for range 2 {
		a.call().wantText("again").wantCharged(1)
		a.wantSent("first answer", "like a judge")
		a.WantNotSent("like a pilot")
	}
}

func TestUnknownConversationIsLost(t *testing.T) {
	a := newAgent(t, sdk.Read)
	for _, state := range []string{`{"id": "82f622bb-f038-435a-99b5-478c8e92fda4"}`, "another runtime's"} {
		a.Conversation = state
		o := a.call()
		o.WantFailure(sdk.ConversationLost, "conversation")
		o.wantCharged(0)
	}
}

func TestTypedAnswerComesBackAsWritten(t *testing.T) {
	a := newAgent(t, sdk.Read)
	a.Schema = schema
	for _, answer := range []string{`{"n": "2"}`, `{"n": "two", "extra": 1}`, `{"n": 12345678901234567890}`} {
		a.Server.Add(output(answer))
		a.call().wantOutput(answer).wantCharged(1)
	}

	a.Server.Add(reply{Text: "no tool for me", Times: 2})
	a.call().wantText("no tool for me")

	a.Server.Add(reply{Output: json.RawMessage(`{"n": 1}`), Cut: true}, output(`{"n": "3"}`))
	a.call().wantOutput(`{"n": "3"}`)
}

func TestSubagentIsWaitedFor(t *testing.T) {
	for name, delays := range map[string]struct{ interim, subagent int }{
		"it reports after the interim answer":  {subagent: 1500},
		"it reports during the interim answer": {interim: 1500, subagent: 500},
	} {
		t.Run(name, func(t *testing.T) {
			a := newAgent(t, sdk.Write,
				delegate("helper"),
				reply{Subagent: true, Match: "You help.", Text: "the report", DelayMS: delays.subagent},
				reply{Unless: "the report", Text: "interim", DelayMS: delays.interim},
				reply{Match: "the report", Text: "final"},
			)
			a.Options = []byte(`{"subagents": {"helper":
				{"description": "Helps.", "prompt": "You help.", "tools": null, "model": null}}}`)
			a.call().wantText("final").wantCharged(len(a.Server.Requests()))
		})
	}
}

func TestTypedAnswerFromBeforeASubagentsReportIsNotTaken(t *testing.T) {
	a := newAgent(t, sdk.Write,
		delegate("general-purpose"),
		reply{Subagent: true, Text: "the report", DelayMS: 1500},
		reply{Unless: "the report", Output: json.RawMessage(`{"n": 0}`)},
		reply{Match: "the report", Text: "now I know", Times: -1},
	)
	a.Schema = schema
	a.call().wantText("now I know")
}

func TestAgentThatWaitsForABackgroundCommandGetsOneLastTurn(t *testing.T) {
	a := newAgent(t, sdk.Full,
		use("Bash", `{"command": "sleep 600", "run_in_background": true}`), reply{Text: "I will report when it ends."},
		reply{Match: "Nothing will wake you", Text: "first"}, reply{Text: "second"})
	a.call().wantText("first").wantCharged(3)

	// This call begins with an empty result about that command.
	a.call().wantText("second").wantCharged(1)
}

func TestStoppedCallIsChargedOnce(t *testing.T) {
	for name, script := range map[string][]reply{
		"in a request": {{Shell: "true"}, {Shell: "true"}, {Hang: true}},
		"waiting for a subagent": {
			delegate("general-purpose"), {Subagent: true, Shell: "true", DelayMS: 1000}, {Subagent: true, Hang: true},
			{Text: "interim"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			a := newAgent(t, sdk.Full, script...)
			o := a.callUntil(func() bool { return len(a.Server.Requests()) == len(script) })
			if !errors.Is(o.Err, context.Canceled) {
				t.Fatalf("got %q, %v; want the call cancelled", o.Text, o.Err)
			}
			o.wantCharged(len(script) - 1)

			a.Prompt = "Carry on."
			a.Server.Add(reply{Match: a.Prompt, Text: "done", Times: -1})
			a.call().wantText("done").wantCharged(len(a.Server.Requests()) - len(script))
		})
	}
}

func TestTotalsThatTheCLILostHideNoSpending(t *testing.T) {
	a := newAgent(t, sdk.Read, reply{Text: "done", Times: 2})
	a.call().wantText("done")

	// So it stands after the CLI has reported more replies, and been killed before saving its totals.
	ahead := strings.Replace(a.Conversation, `"inputTokens":1000`, `"inputTokens":9000`, 1)
	if ahead == a.Conversation {
		t.Fatalf("no totals in %s", ahead)
	}
	a.Conversation = ahead
	a.call().wantText("done").wantCharged(1)
}

func TestUnknownModelHasTokensButNoCost(t *testing.T) {
	a := newAgent(t, sdk.Read, reply{Text: "done", Usage: &standin.Usage{Input: 7, Cached: 5, Output: 3}})
	a.Model = "home-made"
	usages := eventsOf[sdk.Usage](a.call().wantText("done"))
	want := sdk.Usage{InputTokens: 7, CachedInputTokens: 5, OutputTokens: 3, Conversation: a.Conversation}
	if !slices.Equal(usages, []sdk.Usage{want}) {
		t.Errorf("got %+v, want %+v", usages, want)
	}
}

func TestStoppedCallOfAnUnknownModelHasNoCost(t *testing.T) {
	a := newAgent(t, sdk.Full, delegate("general-purpose"), reply{Text: "interim"},
		reply{Subagent: true, Shell: "true", DelayMS: 1000}, reply{Subagent: true, Hang: true})
	a.Model = "home-made"
	var tokens int64
	for _, usage := range eventsOf[sdk.Usage](a.callUntil(func() bool { return len(a.Server.Requests()) == 4 })) {
		if usage.CostUSD == nil {
			tokens += usage.OutputTokens
		}
	}
	if tokens != 300 {
		t.Errorf("%d output tokens have an unknown cost, want all 300", tokens)
	}
}

func TestBudgetStopsWorkButKeepsAFinalAnswer(t *testing.T) {
	a := newAgent(t, sdk.Read, reply{Text: "let me look", Tool: "Glob", Input: json.RawMessage(`{"pattern": "*"}`)})
	a.MaxCostUSD = replyCost / 2
	o := a.call()
	o.WantFailure(sdk.Other, "budget")
	o.wantCharged(1)

	a.Server.Add(reply{Text: "done"}, output(`{"n": 1}`))
	a.call().wantText("done").wantCharged(1)
	a.Schema = schema
	a.call().wantOutput(`{"n": 1}`).wantCharged(1)
}

func TestReplyContinuedPastTheOutputLimitIsWhole(t *testing.T) {
	a := newAgent(t, sdk.Read, reply{Text: "one, ", Truncated: true}, reply{Text: "two"})
	a.call().wantText("one, two")
}

func TestCompactionIsReported(t *testing.T) {
	a := newAgent(t, sdk.Full,
		reply{Shell: "true", Usage: &standin.Usage{Input: 990_000}}, reply{Text: "<summary>So far.</summary>", Times: -1})
	a.call().wantEvent(sdk.Compaction{})
}

func TestOuterClaudeCodeIsForgotten(t *testing.T) {
	a := newAgent(t, sdk.Full, reply{Shell: "env"}, reply{Text: "done"})
	for _, name := range []string{"SESSION_ID", "ENTRYPOINT", "SSE_PORT", "CHILD_NOTES_DIR", "MESSAGING_TOKEN"} {
		a.Env["CLAUDE_CODE_"+name] = "from-outside"
	}
	a.Env["MINE"] = "kept"
	a.call().wantText("done")
	a.wantSent("MINE=kept")
	a.WantNotSent("from-outside")
}

func TestCommandsRegisterTheirGroups(t *testing.T) {
	a := newAgent(t, sdk.Full, reply{Shell: `echo "group $$ has $OWN"`}, reply{Text: "done"})
	a.Env[sdk.GroupsFileVariable] = a.Put(a.Home("it's groups"), "")
	a.Env["CLAUDE_ENV_FILE"] = a.Put(a.Home("env.sh"), "export OWN=settings")
	a.call().wantText("done")

	groups, err := os.ReadFile(a.Env[sdk.GroupsFileVariable])
	if err != nil {
		t.Fatal(err)
	}
	a.wantSent("group " + strings.TrimSpace(string(groups)) + " has settings")
}
