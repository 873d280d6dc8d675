package codex_test

import (
	"bytes"
	"encoding/json"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/flow/flow/internal/testing/standin"
	"github.com/flow/flow/sdk"
)

func TestEventsOfACall(t *testing.T) {
	a := newAgent(t, sdk.Write, reply{Text: "first", Shell: "true"}, write("a.txt"), done)
	a.Model, a.Effort = "gpt-5.5", "high"
	before := a.config()
	o := a.call().wantDone().wantCharged(3).wantEvent(sdk.ToolUse{Tool: "apply_patch", Detail: a.Work("a.txt")})

	if texts := eventsOf[sdk.Text](o); !slices.Equal(texts, []sdk.Text{{Text: "first"}}) {
		t.Errorf("texts: %v", texts)
	}
	if c := eventsOf[sdk.Configuration](o)[0]; c.Provider != "standin" || c.Model != a.Model || c.Effort != "high" {
		t.Errorf("configuration: %+v", c)
	}
	if warnings := eventsOf[sdk.Warning](o); len(warnings) > 0 {
		t.Errorf("warnings: %v", warnings)
	}
	if a.config() != before {
		t.Errorf("the user's configuration became:\n%s", a.config())
	}
	a.wantSent(true, "effort\nhigh")
}

func TestPromptArrivesAsWritten(t *testing.T) {
	a := newAgent(t, sdk.Read, reply{Text: "done", Times: -1})
	for _, prompt := range []string{"/compact", "@a.txt", "--help $name", strings.Repeat("é <&> \n", 30_000) + "end"} {
		a.Prompt = prompt
		a.call().wantDone()
		a.wantSent(true, "\n"+prompt+"\n")
	}
	a.Prompt = "bad \xff byte"
	a.call().wantDone()
	a.wantSent(true, "bad \uFFFD byte")
	a.Prompt = strings.Repeat("x", 1<<20+1)
	a.call().wantFailure(sdk.Context, "maximum length").wantCharged(0)
}

func TestImages(t *testing.T) {
	a := newAgent(t, sdk.Read, done)
	var picture bytes.Buffer
	if err := png.Encode(&picture, image.NewGray(image.Rect(0, 0, 8, 8))); err != nil {
		t.Fatal(err)
	}
	a.Images = []sdk.Image{{Path: a.Work("a.png"), MediaType: "image/png"}}
	a.call().wantFailure(sdk.Other, "a.png").wantCharged(0)
	a.Put(a.Work("a.png"), picture.String())
	a.call().wantDone()
	a.wantSent(true, "data:image/png;base64,")
}

func TestEachCallIsChargedItsOwnTokens(t *testing.T) {
	cached := reply{Text: "done", Usage: &standin.Usage{Input: 7, Cached: 50, Output: 3}}
	a := newAgent(t, sdk.Read, done, cached, done)
	a.call().wantDone().wantCharged(1)
	a.Prompt = "Again."
	got := eventsOf[sdk.Usage](a.call().wantDone())
	if len(got) != 1 || got[0].InputTokens != 7 || got[0].CachedInputTokens != 50 || got[0].OutputTokens != 3 {
		t.Errorf("charged %+v", got)
	}
	a.call().wantDone().wantCharged(1)
	a.wantSent(true, "Do the work.", "Again.")
}

func TestInstructions(t *testing.T) {
	a := newAgent(t, sdk.Read, reply{Text: "done", Times: -1})
	a.configure(`developer_instructions = "The user's own."`)
	a.Instructions = "Be brief."
	a.call().wantDone()
	a.call().wantDone()
	a.wantSent(true, "The user's own.", "Be brief.")
	a.wantSent(false, "no longer apply")

	a.Instructions = "Be thorough."
	a.call().wantDone()
	a.call().wantDone()
	if n := strings.Count(a.LastRequest().Text, "Be thorough."); n != 1 {
		t.Errorf("the new instructions were sent %d times", n)
	}
}

func TestResumeKeepsNoEarlierModelOrEffort(t *testing.T) {
	a := newAgent(t, sdk.Read, reply{Text: "done", Times: -1})
	a.Model, a.Effort, a.Instructions = "other-model", "xhigh", "Be brief."
	a.call().wantDone()
	a.wantSent(true, "model\nother-model", "effort\nxhigh")
	a.Model, a.Effort = "", ""
	a.call().wantDone()
	a.wantSent(true, "model\ngpt-5.5", "effort\nmedium", "Be brief.")
}

func TestAnotherModelIsNotUsedSilently(t *testing.T) {
	a := newAgent(t, sdk.Read, reply{Text: "done", Times: -1, Headers: map[string]string{"OpenAI-Model": "cheaper"}})
	a.call().wantDone().wantEvent(sdk.Warning{Message: "the API answered with the model cheaper, not gpt-5.5"})
	a.Model = "gpt-5.5"
	a.call().wantFailure(sdk.Other, "cheaper")
}

func TestCompactionKeepsTheInstructions(t *testing.T) {
	long := reply{Shell: "true", Usage: &standin.Usage{Input: 90_000, Output: 10}}
	a := newAgent(t, sdk.Full, done, long, reply{Text: "a summary"}, done)
	a.configure("model_auto_compact_token_limit = 50000")
	a.Instructions = "Be brief."
	a.call().wantDone()
	a.Instructions = "Be thorough."
	a.call().wantDone().wantEvent(sdk.Compaction{})
	a.wantSent(true, "a summary", "Be thorough.")
}

func TestLostConversation(t *testing.T) {
	a := newAgent(t, sdk.Read, done)
	a.call().wantDone()
	saved, _ := filepath.Glob(a.Home(".codex/sessions/*/*/*/*.jsonl"))
	if len(saved) != 1 {
		t.Fatalf("saved threads: %v", saved)
	}
	a.Put(saved[0], "")
	a.call().wantFailure(sdk.ConversationLost, "").wantCharged(0)
	if err := os.Remove(saved[0]); err != nil {
		t.Fatal(err)
	}
	for _, state := range []string{a.Conversation, "nonsense", `{"thread":"nonsense"}`} {
		a.Conversation = state
		a.call().wantFailure(sdk.ConversationLost, "").wantCharged(0)
	}
}

func TestStopBeforeTheThreadIsSaved(t *testing.T) {
	a := newAgent(t, sdk.Read)
	a.Watch = func(event sdk.Event) bool { _, ok := event.(sdk.Conversation); return ok }
	a.call().wantFailure(sdk.Other, "canceled").wantCharged(0)
	a.Watch = nil
	a.call().wantFailure(sdk.ConversationLost, "")
}

func TestStopInAToolCall(t *testing.T) {
	a := newAgent(t, sdk.Write)
	a.Watch = func(event sdk.Event) bool { _, ok := event.(sdk.ToolUse); return ok }
	// On a busy machine the CLI may not report in time. The cost is then unknown, never zero.
	for range 5 {
		a.Conversation = ""
		a.Server.Add(reply{Shell: "sleep 100"})
		stopped := a.call().wantFailure(sdk.Other, "canceled")
		if len(eventsOf[sdk.Usage](stopped)) == 0 {
			continue
		}
		stopped.wantCharged(1)
		a.Server.Add(done)
		a.Prompt = "Go on."
		a.call().wantDone().wantCharged(1)
		a.wantSent(true, "Do the work.", "sleep 100")
		return
	}
	t.Error("no stopped call reported what it had spent")
}

func TestKillInAToolCall(t *testing.T) {
	a := newAgent(t, sdk.Full, reply{Shell: "true"}, reply{Shell: "sleep 1; kill -9 $PPID"}, done)
	// The second reply is never counted, which would have come after its tool call.
	a.call().wantFailure(sdk.Other, "killed").wantCharged(1).
		wantEvent(sdk.Warning{Message: "a reply broke off, so codex may not have counted its tokens"})
	a.Prompt = "Go on."
	a.call().wantDone().wantCharged(1)
	a.wantSent(true, "Do the work.", "kill -9", "Go on.")
}

func TestSubagentsAreAwaitedAndCharged(t *testing.T) {
	a := newAgent(t, sdk.Write, use("multi_agent_v1__spawn_agent", `{"message": "Help."}`),
		reply{Text: "done", DelayMS: 300}, reply{Subagent: true, Text: "helped", DelayMS: 1000})
	a.call().wantDone().wantCharged(3)
}

func TestCallsShareANewHome(t *testing.T) {
	a := newAgent(t, sdk.Read, reply{Text: "done", Times: -1})
	outcomes := make([]outcome, 4)
	var calls sync.WaitGroup
	for i := range outcomes {
		calls.Go(func() { outcomes[i] = new(*a).call() })
	}
	calls.Wait()
	for _, o := range outcomes {
		o.wantDone().wantCharged(1)
	}
}

func TestTypedOutput(t *testing.T) {
	a := newAgent(t, sdk.Read)
	a.Schema = json.RawMessage(`{"type":"object","properties":{
		"why":{"type":"string"},
		"verdict":{"type":"string","enum":["yes","no"]},
		"counts":{"type":"object","additionalProperties":{"type":"array","items":{"type":"number"}}},
		"extra":{}
	},"required":["verdict","counts","extra"],"additionalProperties":false}`)

	for _, output := range []string{
		`{"counts":{"a":[1.50,12345678901234567890],"b":[]},"extra":[{"map_entries":{}},null],"verdict":"yes","why":null}`,
		`{"counts":{"a":["1"]},"extra":"{}","more":1,"verdict":"maybe","why":2}`,
		`{"counts":[],"why":"wrong, and incomplete"}`,
	} {
		a.Server.Add(reply{Output: json.RawMessage(output)})
		if o := a.call(); o.Err != nil || string(o.Output) != output || len(eventsOf[sdk.ToolUse](o)) > 0 {
			t.Errorf("got %s, %v; want %s", o.Output, o.Err, output)
		}
	}
	if !regexp.MustCompile(`"properties":\{"why":.*"verdict":.*"counts":.*"extra":`).MatchString(a.LastRequest().Body) {
		t.Error("the properties lost their order")
	}

	for text, want := range map[string]string{
		"No JSON.": "No JSON.",
		`So {: {"extra": {"map_entries": [{"key": "a", "value": 1}]}}. Bye.`: `So {: {"extra":{"a":1}}. Bye.`,
		`So {"extra":{"map_entries":[{"key":1}]}}`:                           `So {"extra":{"map_entries":[{"key":1}]}}`,
	} {
		a.Server.Add(reply{Text: text})
		if o := a.call(); o.Err != nil || o.Output != nil || o.Text != want {
			t.Errorf("got %q, %s, %v; want only the text %q", o.Text, o.Output, o.Err, want)
		}
	}
}
