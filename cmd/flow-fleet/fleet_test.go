package main

import (
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/flow/flow/cmd/flow-fleet/internal/fleet"
	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/testing/agenttest"
	"github.com/flow/flow/internal/testing/flowtest"
	"github.com/flow/flow/internal/testing/standin"
)

func TestTwentyRunsOutliveAWorkerAndTheServer(t *testing.T) {
	t.Parallel()
	s := newSite(t, `workflow "w" { result = input.n * 2 }
input "n" { type = number }
locals { trace = "echo $FLOW_RUN_ID $FLOW_STAGE $WORKER >> $SITE/trace" }
code "first" { script = local.trace }
code "hold" { script = "${local.trace}; until test -f $SITE/go; do sleep 0.2; done" }
code "last" { script = local.trace }`)
	var ids []string
	for n := range 20 {
		ids = append(ids, s.submit("--input", "n="+strconv.Itoa(n)))
	}
	a := s.worker("a", 3)
	s.worker("b", 3)
	s.await("six runs at work", func() bool { return strings.Count(s.read("trace"), "hold") == 6 })

	end(a, syscall.SIGKILL)
	s.await("word of the absent worker", func() bool { return s.count(fleet.Away) == 3 })
	if running, queued := s.count(event.Running), s.count(fleet.Queued); running != 3 || queued != 14 {
		t.Errorf("%d runs are running and %d queued, want 3 and 14", running, queued)
	}

	// Runs go on while the server is away.
	end(s.server, syscall.SIGKILL)
	s.write("go", "")
	s.await("b's runs", func() bool { return strings.Count(s.read("trace"), "last b") == 3 })
	s.startServer()
	s.worker("a", 3)
	s.await("every run's end", func() bool { return s.count(event.Succeeded) == 20 })

	trace, repeats := s.read("trace"), 0
	for n, id := range ids {
		run := s.fleet(0, "show", id)
		folders, _ := filepath.Glob(filepath.Join(s.dir, "*", "runs", id))
		if string(run.Result.JSON) != strconv.Itoa(2*n) || len(folders) != 1 || folders[0] != run.Folder {
			t.Errorf("run %d has the result %s, in %v", n, run.Result.JSON, folders)
		}
		if strings.Count(trace, id+" first") != 1 || strings.Count(trace, id+" last") != 1 {
			t.Errorf("a finished stage of %s did not run exactly once:\n%s", id, trace)
		}
		repeats += strings.Count(trace, id+" hold") - 1
	}
	if repeats != 3 {
		t.Errorf("%d stages ran again, want only the 3 that were killed:\n%s", repeats, trace)
	}
}

func TestAPersonDecides(t *testing.T) {
	t.Parallel()
	s := newSite(t, `workflow "w" { result = { heard = data.heard, branch = trimspace(stage.draft.stdout) } }
data "heard" {}
code "draft" {
  run = ["git", "branch", "--show-current"]
  set = { heard = self.feedback }
}
gate "person" {
  ask     = "Is draft ${self.visit} good?"
  back_to = "draft"
  max     = 1
}`)
	id, stopped := s.submit("--label", "team=core"), s.submit()
	s.commit(`workflow "later" {}` + "\n" + `code "a" {}`)
	worker := s.worker("a", 1)

	// The first keeps its commit, and while it waits its slot is free.
	if run := s.awaitStatus(id, event.Waiting); run.Workflow != "w" || run.Labels["team"] != "core" {
		t.Errorf("it is %s, with %v", run.Workflow, run.Labels)
	}
	s.awaitStatus(stopped, event.Waiting)
	s.expect(0, "later succeeded", "flow-fleet", "submit", "w.hcl", "--repo", "repo", "--wait")
	s.expect(0, "stopped (not needed)", "flow-fleet", "stop", stopped, "--reason", "not needed")
	s.expect(2, "its status is waiting", "flow-fleet", "resume", id)

	s.expect(3, "Is draft 2 good?", "flow-fleet", "reject", id[:6], "--feedback", "one", "--wait")
	failed := s.fleet(1, "reject", id, "--feedback", "two", "--wait")
	if failed.Exceeded != "person.rejected" {
		t.Errorf("it ended with %q", failed.Error)
	}

	// Nothing but a person takes a failed run on, and an order waits for its worker.
	end(worker, syscall.SIGTERM)
	s.expect(0, "The request waits", "flow-fleet", "resume", stopped)
	s.expect(2, "its status is queued", "flow-fleet", "resume", stopped)
	s.worker("a", 1)
	s.awaitStatus(stopped, event.Waiting)
	if now := s.fleet(0, "show", id); now.Status != event.Failed || !now.Updated.Equal(failed.Updated) {
		t.Errorf("the failed run is now %s", now.Status)
	}
	s.expect(0, "w succeeded", "flow", "approve", stopped, "--runs-dir", "a/runs")
	s.expect(2, "the answer was not used", "flow-fleet", "reject", stopped, "--wait")

	s.expect(3, "Is draft 4 good?", "flow-fleet", "resume", id, "--wait") // visit 3 gives the kept rejection
	s.expect(0, `"branch": "main"`, "flow-fleet", "approve", id, "--wait")
	s.expect(0, `two"`, "flow-fleet", "show", id)
	s.expect(2, "its status is succeeded", "flow-fleet", "approve", id)
}

func TestAnAgentIsStoppedAndNoCostForgiven(t *testing.T) {
	t.Parallel()
	agenttest.Require(t, "claude")
	s := newSite(t, `workflow "w" { result = stage.work.text }
agent "work" {
  runtime = "claude"
  access  = "full"
  prompt  = "Work."
}`)
	busy := standin.Reply{Shell: "echo $$ > " + s.dir + "/pid; exec sleep 100"}
	model := standin.Start(busy, busy, standin.Reply{Text: "Done."})
	defer model.Close()
	env, err := agenttest.Prepare("claude", t.TempDir(), model.URL)
	s.check(err)
	worker := s.worker("a", 1, env...)
	id := s.submit("--max-cost-usd", "1", "--max-tokens", "40000")
	pid := s.awaitProcess("pid")

	queued := s.submit()
	if run := s.fleet(0, "stop", queued); run.Status != event.Failed || run.Error != "stopped while it was queued" {
		t.Errorf("the queued run is %s: %s", run.Status, run.Error)
	}

	// The call that dies with its worker is charged an estimate of over 40,000 tokens, which only a person can drop.
	end(worker, syscall.SIGTERM)
	s.await("the agent's end", func() bool { return !flowtest.Alive(pid) })
	s.worker("a", 1, env...)
	if run := s.awaitStatus(id, event.Failed); run.UnpricedCalls != 1 || len(model.Requests()) != 1 {
		t.Errorf("after %d requests it failed with: %s", len(model.Requests()), run.Error)
	}
	s.fleet(0, "resume", id)
	pid = s.awaitProcess("pid")

	run := s.fleet(0, "stop", id, "--now", "--reason", "enough")
	if run.Status != event.Failed || !strings.Contains(run.Error, "stopped (enough)") || flowtest.Alive(pid) {
		t.Errorf("the run is %s (%s), and the agent's command alive: %v", run.Status, run.Error, flowtest.Alive(pid))
	}
	s.expect(0, `"Done."`, "flow-fleet", "resume", id, "--wait")
}

func TestARestartedWorkerKeepsAStopAndStartsNothingTwice(t *testing.T) {
	t.Parallel()
	s := newSite(t, `workflow "w" {}
code "hold" { script = "echo hold >> $SITE/trace; until test -f $SITE/go; do sleep 0.2; done" }
code "deploy" { script = "echo deploy >> $SITE/trace" }`)
	stopped, stoppedAway, lost := s.submit(), s.submit(), s.submit()
	worker := s.worker("a", 3)
	s.await("the runs", func() bool { return s.read("trace") == "hold\nhold\nhold\n" })
	s.fleet(0, "stop", stopped)
	s.await("the request", func() bool { return s.read("a/runs/"+stopped+"/stop.json") != "" })
	end(worker, syscall.SIGTERM)
	s.awaitStatus(stoppedAway, fleet.Away)
	s.fleet(0, "stop", stoppedAway)
	s.check(os.RemoveAll(filepath.Join(s.dir, "a", "runs", lost)))

	s.write("go", "")
	s.worker("a", 3)
	for id, reason := range map[string]string{stopped: "stopped", stoppedAway: "stopped", lost: "there is no run"} {
		if run := s.awaitStatus(id, event.Failed); !strings.Contains(run.Error, reason) {
			t.Errorf("run %s failed with %q, want %q", id, run.Error, reason)
		}
	}
	if trace := s.read("trace"); trace != "hold\nhold\nhold\n" {
		t.Errorf("something has run since:\n%s", trace)
	}
}

func TestAWorkerDiesInACloneWithAnAnswerInHand(t *testing.T) {
	t.Parallel()
	// Escaped for JSON, the result is six times as long, and more than Temporal takes.
	s := newSite(t, `workflow "w" { result = stage.large.stdout }
code "branch" { run = ["git", "branch", "--show-current"] }
gate "person" { ask = "Ship ${trimspace(stage.branch.stdout)}?" }
code "large" { script = "head -c 450000 /dev/zero | tr '\\0' '<'" }`)
	s.check(os.Mkdir(filepath.Join(s.dir, "hooks"), 0o755))
	const hook = "#!/bin/sh\ntest -f $SITE/slow || exit 0\nrm $SITE/slow; echo $$ > $SITE/pid; exec sleep 100\n"
	s.check(os.WriteFile(filepath.Join(s.dir, "hooks/post-checkout"), []byte(hook), 0o755))
	worker := s.worker("a", 1,
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=core.hooksPath", "GIT_CONFIG_VALUE_0="+s.dir+"/hooks")
	asking := s.submit()
	s.awaitStatus(asking, event.Waiting)

	s.write("slow", "")
	cloning := s.submit("--ref", "refs/heads/main")
	pid := s.awaitProcess("pid")
	s.fleet(0, "reject", asking, "--feedback", "No.") // which waits for the slot
	end(worker, syscall.SIGTERM)
	s.await("Git's end", func() bool { return !flowtest.Alive(pid) })
	s.expect(0, "w succeeded", "flow", "approve", asking, "--runs-dir", "a/runs")

	s.worker("a", 1)
	run := s.awaitStatus(asking, event.Succeeded)
	if !strings.Contains(run.Fleet.Note, "the answer was not used") ||
		!strings.Contains(string(run.Result.JSON), "$too_large") {
		t.Errorf("the note is %q, and the result has %d bytes", run.Fleet.Note, len(run.Result.JSON))
	}
	s.awaitStatus(cloning, event.Waiting)
	s.expect(0, "Ship main?", "flow-fleet", "show", cloning)
}

func TestRefusals(t *testing.T) {
	t.Parallel()
	s := newSite(t, `workflow "w" {}
input "n" { type = number }
code "a" {
  env = { TOKEN = secret("TOKEN") }
  run = ["env"]
}`)
	submit := func(text string, args ...string) {
		t.Helper()
		s.expect(2, text, append([]string{"flow-fleet", "submit", "--input", "n=1"}, args...)...)
	}
	submit("cannot fetch HEAD from missing; check --repo", "w.hcl", "--repo", "missing")
	submit("cannot fetch nope from", "w.hcl", "--repo", "repo", "--ref", "nope")
	submit("has no file x.hcl at HEAD", "x.hcl", "--repo", "repo")
	submit("not a path inside a repository", "../w.hcl", "--repo", "repo")
	submit("holds a user or a password", "w.hcl", "--repo", "https://token@"+s.address+"/repo")
	submit("w.hcl:2:1: ", "w.hcl", "--repo", "repo", "--input", "n=one")
	submit("above zero", "w.hcl", "--repo", "repo", "--max-cost-usd", "0")
	s.expect(2, "there is no run", "flow-fleet", "show", "last")

	// What only a worker can know comes from there, and after it any worker may take the run.
	worker := s.worker("a", 1, `FLOW_NOTIFY=cat > "$SITE/told"`)
	submit("TOKEN", "w.hcl", "--repo", "repo", "--wait")
	if told := s.read("told"); !strings.Contains(told, `"status":"failed"`) || !strings.Contains(told, "TOKEN") {
		t.Errorf("the worker's notify command got %q", told)
	}
	s.expect(2, "another worker is using", "flow-fleet", "worker", "--dir", "a")
	end(worker, syscall.SIGTERM)
	s.worker("b", 1, append(throughTLS(s, "the-api-key"), "TOKEN=the-workers-secret")...)
	s.expect(0, "w succeeded", "flow-fleet", "resume", "last", "--wait")
	logs, _ := filepath.Glob(filepath.Join(s.dir, "b/runs/*/logs/*"))
	seen := s.read(strings.TrimPrefix(logs[0], s.dir))
	if !strings.Contains(seen, "WORKER=b") || strings.Contains(seen, "TEMPORAL") {
		t.Errorf("the stage's variables are:\n%s", seen)
	}

	s.commit(`workflow "w" {}` + "\n" + `code "a" { next = "b" }`)
	submit(`w.hcl:2:19: Unknown stage`, "w.hcl", "--repo", "repo")
	end(s.server, syscall.SIGKILL)
	if stored := s.read("temporal.db") + s.read("temporal.db-wal"); !strings.Contains(stored, "w.hcl") ||
		strings.Contains(stored, "the-workers-secret") {
		t.Error("Temporal should have stored the run, and no secret")
	}
	submit("cannot reach Temporal at "+s.address, "w.hcl", "--repo", "repo")
	s.expect(2, "cannot reach Temporal", "flow-fleet", "worker", "--dir", "c")
}

// throughTLS puts a proxy that wants TLS and a key before the server, and returns Temporal's variables for it.
func throughTLS(s *site, key string) []string {
	forward := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: s.address})
	transport := &http.Transport{Protocols: &http.Protocols{}}
	transport.Protocols.SetUnencryptedHTTP2(true)
	forward.Transport, forward.ErrorLog = transport, log.New(io.Discard, "", 0)
	proxy := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+key {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		forward.ServeHTTP(w, r)
	}))
	proxy.EnableHTTP2 = true
	proxy.StartTLS()
	s.Cleanup(proxy.Close)
	return []string{
		"TEMPORAL_ADDRESS=" + proxy.Listener.Addr().String(), "TEMPORAL_API_KEY=" + key,
		"TEMPORAL_TLS_SERVER_CA_CERT_DATA=" + string(pem.EncodeToMemory(
			&pem.Block{Type: "CERTIFICATE", Bytes: proxy.Certificate().Raw})),
	}
}

func TestAPauseIsShownAndTold(t *testing.T) {
	t.Parallel()
	s := newSite(t, `workflow "w" {}
code "limit" { script = "echo rate_limit 1h > faults" }
agent "a" {
  runtime = "penny"
  access  = "full"
  prompt  = "Go."
}`)
	s.worker("one", 1, "FLOW_PLUGIN_PATH="+flowtest.Bin(), `FLOW_NOTIFY=echo $FLOW_STATUS >> "$SITE/told"`)
	s.start("wait.log", s.command("flow-fleet", "submit", "w.hcl", "--repo", "repo", "--wait"))
	s.await("the pause", func() bool { return strings.Contains(s.read("wait.log"), ": a is paused until") })
	s.expect(0, "penny has reached its limit", "flow-fleet", "show", "last")
	s.expect(0, "for a limit", "flow-fleet", "list")
	if run := s.fleet(0, "stop", "last"); run.Status != event.Failed || run.Pause != nil {
		t.Errorf("after a stop it is %s, with the pause %v", run.Status, run.Pause)
	}
	s.await("both notifications", func() bool { return s.read("told") == "paused\nfailed\n" })
}
