package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/testing/agenttest"
	"github.com/flow/flow/internal/testing/flowtest"
	"github.com/flow/flow/internal/testing/standin"
)

type reply = standin.Reply

// A fault is something that a provider does to a run of one agent stage.
type fault struct {
	name     string
	only     string  // the one runtime that it applies to, if not to all
	settings string  // of the stage; by default it has one quick retry
	replies  []reply // without any, nothing listens

	// calls says how each call ends: "answer" or a kind of failure. After the first,
	// "new" comes before that if the call begins another conversation.
	calls string
	// differs has the calls on a runtime whose CLI behaves otherwise, as docs/agents.md says.
	differs map[string]string
	resume  []reply // if set, the run fails, and a resume must succeed once the model has these
}

func faults() []fault {
	const (
		retried = "Resumed after"
		worked  = "WORKED-42"
		idle    = `idle_timeout = "8s"` + "\n" + `retry { wait_up_to = "1ms" }`
		longMS  = 10_000
	)
	work, done := reply{Shell: "echo WORKED-$((6*7)) | tee work.txt"}, reply{Text: "done"}
	// The fault outlasts the CLI's own retries. Only a request that still holds the work gets the answer.
	midway := func(r reply) []reply {
		r.Unless, r.Times = retried, -1
		return []reply{work, r, {Match: worked, Text: "done"}}
	}
	// Only a request without the work gets the answer, and it must name the file that has changed.
	poisoned := func(r reply) []reply {
		r.Match, r.Times = worked, -1
		return []reply{work, r, {Match: "- work.txt", Text: "done"}}
	}
	always := func(r reply) []reply {
		r.Times = -1
		return []reply{r}
	}
	untilResumed := func(r reply) []reply {
		r.Unless = retried
		return always(r)
	}
	// Gemini CLI keeps no conversation whose first request it has given up on.
	forgotten := func(first string) map[string]string {
		return map[string]string{"gemini": first + ", conversation_lost, new answer"}
	}
	subagent := json.RawMessage(`{"description": "wait", "prompt": "Wait.", "subagent_type": "general-purpose"}`)

	return []fault{
		{name: "overload", replies: midway(reply{Status: 529}), calls: "passing, answer"},
		{name: "first request", replies: append(untilResumed(reply{Status: 500}), done), calls: "passing, answer"},
		{name: "cut stream", replies: midway(reply{Text: "half", Cut: true}), calls: "passing, answer"},
		{name: "error in mid-stream", replies: midway(reply{Text: "half", Broken: true}), calls: "passing, answer"},
		{name: "refused connection", calls: "passing, passing"},
		{
			name: "429 with no end", replies: midway(reply{Status: 429}), calls: "rate_limit, answer",
			differs: map[string]string{"opencode": "passing, answer"},
		},

		{name: "limit", settings: "retry {}", replies: midway(reply{LimitS: 8}), calls: "rate_limit until, answer"},
		{
			name: "distant limit", settings: "retry {}", replies: []reply{{LimitS: 7 * 3600}},
			calls: "rate_limit until, answer", resume: []reply{done}, differs: forgotten("rate_limit until"),
		},

		{name: "silent server", settings: idle, replies: midway(reply{Hang: true}), calls: "stalled, answer"},
		{
			name: "silent stream", settings: idle, replies: midway(reply{Text: "half", Cut: true, Silent: true}),
			calls: "stalled, answer",
		},
		{
			name: "long work", settings: idle, calls: "answer",
			replies: []reply{{ThinkMS: longMS, Shell: "sleep 10"}, {ThinkMS: longMS, Hidden: true, Text: "done"}, done},
			differs: map[string]string{"opencode": "stalled, answer", "gemini": "stalled, answer"},
		},
		{name: "long subagent", only: "claude", settings: idle, calls: "answer", replies: []reply{
			{Tool: "Agent", Input: subagent}, {Text: "done", Times: -1},
			{Subagent: true, Shell: "sleep 10"}, {Subagent: true, Text: "waited"},
		}},

		{name: "poisoned conversation", replies: poisoned(reply{Status: 400}), calls: "refused, new answer"},
		{
			name: "outgrown context", replies: poisoned(reply{Status: 400, Message: "prompt is too long"}),
			calls: "context, new answer",
		},
		{
			name: "output limit", settings: "retry { attempts = 0 }", calls: "context, new answer",
			replies: untilResumed(reply{Text: "half", Truncated: true}), resume: []reply{done},
		},

		{name: "refused request", replies: always(reply{Status: 400}), calls: "refused"},
		{
			name: "sign-in", replies: untilResumed(reply{Status: 401}), calls: "auth, answer", resume: []reply{done},
			differs: forgotten("auth"),
		},
		{name: "unknown model", calls: "other", replies: always(reply{
			Status: 404, Code: "model_not_found", Message: "The model is not found.",
		})},
		{name: "no money", calls: "other", replies: always(reply{
			Status: 429, Code: "insufficient_quota", Message: "You exceeded your current quota.",
		})},
	}
}

// TestFaults shows each row of the table in docs/retries.md on each CLI.
func TestFaults(t *testing.T) {
	t.Parallel()
	var group errgroup.Group
	group.SetLimit(5) // The runs mostly wait, so there are more at once than t.Parallel would allow.
	for _, f := range faults() {
		for _, runtime := range agentCLIs {
			if f.only == "" || f.only == runtime {
				group.Go(func() error {
					t.Run(f.name+"/"+runtime, func(t *testing.T) { f.test(t, runtime) })
					return nil
				})
			}
		}
	}
	_ = group.Wait()
}

func (f fault) test(t *testing.T, runtime string) {
	agenttest.Require(t, runtime)
	skipIfOptional(t, runtime, f.name, "output limit")
	if calls, differs := f.differs[runtime]; differs {
		f.calls = calls
	}
	model := standin.Start(f.replies...)
	defer model.Close()
	if f.replies == nil {
		model.Close()
	}
	flow := f.prepare(t, runtime, model.URL)

	run := flow("run", "ask.hcl")
	if f.resume != nil {
		if run.Status != event.Failed {
			t.Fatalf("the run is %s before its resume", run.Status)
		}
		model.Add(f.resume...)
		run = flow("resume", run.ID)
	}
	if got := callsOf(t, run); got != f.calls {
		t.Errorf("the calls ended in %q, want %q", got, f.calls)
	}
	if succeeded := run.Status == event.Succeeded; succeeded != strings.HasSuffix(f.calls, "answer") {
		t.Errorf("the run is %s", run.Status)
	}
}

// prepare returns a function that runs flow in a new repository, which holds the workflow ask.hcl.
func (f fault) prepare(t *testing.T, runtime, modelURL string) func(args ...string) event.Summary {
	dir := t.TempDir()
	workflow := fmt.Sprintf(`workflow "ask" {}
		agent "a" {
			runtime = %q
			model   = %q
			access  = "full"
			prompt  = "Answer."
			timeout = "3m"
			%s
		}`, runtime, models[runtime][0], cmp.Or(f.settings, "retry {\n attempts = 1\n wait_up_to = \"1ms\"\n}"))
	if err := os.WriteFile(filepath.Join(dir, "ask.hcl"), []byte(workflow), 0o644); err != nil {
		t.Fatal(err)
	}
	if err := exec.Command("git", "init", "-q", dir).Run(); err != nil {
		t.Fatal(err)
	}
	env, err := userEnv(t.TempDir(), modelURL, runtime)
	if err != nil {
		t.Fatal(err)
	}
	cache := filepath.Join(flowtest.Bin(), "cache")
	env = append(env, "NODE_COMPILE_CACHE="+filepath.Join(cache, "node"))
	if slices.ContainsFunc(f.replies, func(r reply) bool { return r.LimitS > 0 }) {
		env = append(env, "ANTHROPIC_API_KEY=", "CLAUDE_CODE_OAUTH_TOKEN="+agenttest.Key) // a subscription
	}
	return func(args ...string) (run event.Summary) {
		var progress strings.Builder
		cmd := exec.CommandContext(t.Context(), filepath.Join(flowtest.Bin(), "flow"), append(args, "--json")...)
		cmd.Dir, cmd.Env, cmd.Stderr = dir, env, &progress
		output, _ := cmd.Output() // The summary tells of a failure.
		t.Log(&progress)
		if err := json.Unmarshal(output, &run); err != nil {
			t.Fatal(err)
		}
		return run
	}
}

// callsOf describes a run's calls as [fault] does. A limit with a known end has "until" after it.
func callsOf(t *testing.T, run event.Summary) string {
	var calls []string
	for n := 1; n <= run.Calls; n++ {
		var call event.CallRecord
		content, err := os.ReadFile(fmt.Sprintf("%s/calls/%d.json", run.Folder, n))
		if err = cmp.Or(err, json.Unmarshal(content, &call)); err != nil {
			t.Fatal(err)
		}
		end := "answer"
		if call.Failure != nil {
			if end = call.Failure.Kind; !call.Failure.ResetsAt.IsZero() {
				end += " until"
			}
		}
		if call.New && n > 1 {
			end = "new " + end
		}
		calls = append(calls, end)
	}
	return strings.Join(calls, ", ")
}
