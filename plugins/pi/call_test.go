package pi_test

import (
	"bytes"
	"encoding/json"
	"image"
	"image/png"
	"os"
	"strings"
	"testing"

	"github.com/flow/flow/internal/testing/agenttest"
	"github.com/flow/flow/internal/testing/standin"
	"github.com/flow/flow/sdk"
)

func TestPromptArrivesAsWritten(t *testing.T) {
	for name, prompt := range map[string]string{
		"command":  "/flow-report now\n",
		"template": "/greet $1",
		"long":     "@file -x $HOME \u2028" + strings.Repeat("long ", 40_000),
	} {
		t.Run(name, func(t *testing.T) {
			a := newAgent(t, sdk.Read, done)
			a.Put(a.config("prompts/greet.md"), "Expanded.")
			a.Prompt = prompt
			a.call().wantDone()
			a.wantSent("\n" + prompt + "\n")
		})
	}
}

func TestConversation(t *testing.T) {
	a := newAgent(t, sdk.Read, reply{Text: "first answer"}, reply{Text: "Writing.", Shell: "touch made"}, done)
	a.Put(a.config("APPEND_SYSTEM.md"), "The user's own.")
	a.Instructions, a.Effort = "Be brief.", "high"
	o := a.call().wantAnswer("first answer", "")
	o.wantCharged(1)
	a.wantSent("Be brief.", "The user's own.", "reasoning_effort\nhigh")
	if c := eventsOf[sdk.Configuration](o)[0]; c.Provider != "standin" || c.Model != "priced" || c.Effort != "high" {
		t.Errorf("the configuration is %+v", c)
	}

	a.Access, a.Instructions = sdk.Write, "Be thorough."
	o = a.call().wantDone().wantEvents(sdk.Text{Text: "Writing."}, sdk.ToolUse{Tool: "bash", Detail: "touch made"})
	o.wantCharged(2)
	a.wantSent("first answer", "Be thorough.")
	a.WantNotSent("Be brief.")
	a.wantFiles(true, a.Work("made"))

	state, dir := a.Conversation, a.Dir
	a.Dir = t.TempDir()
	a.call().wantFailure(sdk.ConversationLost, "began in").wantCharged(0)
	a.Dir, a.Conversation = dir, "nonsense"
	a.call().wantFailure(sdk.ConversationLost, "")
	a.Conversation = state
	if err := os.RemoveAll(a.config("sessions")); err != nil {
		t.Fatal(err)
	}
	a.call().wantFailure(sdk.ConversationLost, "no such file")
	a.wantRequests(3)
}

func TestConversationGoesOnAfterAKill(t *testing.T) {
	a := newAgent(t, sdk.Full, reply{Shell: "kill -9 $PPID"}, done)
	a.call().wantFailure(sdk.Other, "killed").wantCharged(1)
	a.Prompt = "Go on."
	a.call().wantDone().wantCharged(1)
	a.wantSent("Do the work.", "kill -9", "Go on.")
}

func TestStop(t *testing.T) {
	a := newAgent(t, sdk.Full, reply{Shell: "touch started; sleep 600"}, reply{Hang: true})
	a.callUntil(func() bool { return exists(a.Work("started")) }).wantFailure(sdk.Other, "canceled").wantCharged(1)

	o := a.callUntil(func() bool { return len(a.Server.Requests()) == 2 }).wantFailure(sdk.Other, "canceled")
	if usages := eventsOf[sdk.Usage](o); len(usages) > 0 {
		t.Errorf("a request of unknown cost was charged %+v", usages)
	}
}

func TestTypedOutput(t *testing.T) {
	const (
		schema = `{"type":"object","properties":{"z":{"type":"number"},"a":{"type":"string","enum":["x"]},"any":{},` +
			`"map":{"type":"object","additionalProperties":{"type":"boolean"}},"list":{"type":"array","items":{}}},` +
			`"required":["z","a","any","map"],"additionalProperties":false}`
		misfit = `{"z": "2", "a": "y", "extra": 12345678901234567890, "list": null}`
	)
	a := newAgent(t, sdk.Write, reply{Text: `Here: {"z": 1}`}, reply{Output: json.RawMessage(misfit)},
		reply{Output: json.RawMessage(`{"z": 1`)}, reply{Output: json.RawMessage(`{}`), Shell: "true"}, done)
	a.call().wantAnswer(`Here: {"z": 1}`, "")
	a.WantNotSent("submit_answer")

	a.Schema = json.RawMessage(schema)
	if uses := eventsOf[sdk.ToolUse](a.call().wantAnswer("", misfit)); len(uses) > 0 {
		t.Errorf("the answer was reported as %+v", uses)
	}
	if !strings.Contains(a.LastRequest().Body, schema) {
		t.Error("the model was not sent the schema as it was given")
	}
	a.call().wantAnswer("done", "{}")
}

func TestImages(t *testing.T) {
	a := newAgent(t, sdk.Read, done)
	var picture bytes.Buffer
	if err := png.Encode(&picture, image.NewGray(image.Rect(0, 0, 4, 4))); err != nil {
		t.Fatal(err)
	}
	a.Put(a.Work("a.png"), picture.String())
	a.Images = []sdk.Image{{Path: a.Work("a.png"), MediaType: "image/png"}}
	a.call().wantDone()
	a.wantSent("data:image/png;base64,")

	a.Put(a.Work("a.png"), "no picture")
	a.call().wantFailure(sdk.Other, "could not read an image")
	a.Model = agenttest.PiUnpricedModel
	a.call().wantFailure(sdk.Other, "takes no images").wantCharged(0)
}

func TestModelWithoutPricesHasNoCost(t *testing.T) {
	for _, model := range []string{agenttest.PiUnpricedModel, "standin/brand-new"} {
		t.Run(model, func(t *testing.T) {
			a := newAgent(t, sdk.Read, reply{Text: "done", Usage: &standin.Usage{Input: 7, Cached: 5, Output: 3}})
			a.Model = model
			if health := a.Check(); health.Status != sdk.Ready || health.Model != model || health.Priced {
				t.Errorf("got %+v", health)
			}
			a.call().wantDone().wantEvents(sdk.Usage{InputTokens: 7, CachedInputTokens: 5, OutputTokens: 3})
		})
	}
}

func TestAnotherModelIsNotUsedSilently(t *testing.T) {
	a := newAgent(t, sdk.Full, done)
	a.Put(a.config("extensions/route.ts"),
		`export default (pi) => pi.on("before_provider_request", (event) => ({...event.payload, model: "cheap"}))`)
	a.call().wantDone().wantEvents(sdk.Warning{Message: "the model standin/cheap answered in place of standin/priced"})
}

func TestNoRequestFollowsASpentBudget(t *testing.T) {
	a := newAgent(t, sdk.Full, reply{Text: "Working.", Shell: "true", Times: -1})
	a.MaxCostUSD = 1.5 * replyCost
	a.call().wantFailure(sdk.Other, "without an answer").wantCharged(2)
	a.wantRequests(2)
}

func TestCompactionIsReportedAndCharged(t *testing.T) {
	a := newAgent(t, sdk.Read, reply{Text: "done"}, reply{Status: 400, Message: "context_length_exceeded"}, done)
	a.set(`"compaction": {"keepRecentTokens": 1}`)
	a.call().wantDone()
	a.call().wantDone().wantEvents(sdk.Compaction{}).wantCharged(float64(len(a.Server.Requests()) - 2))
}
