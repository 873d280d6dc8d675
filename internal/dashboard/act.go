package dashboard

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/flow/flow/host"
	"github.com/flow/flow/host/event"
	"github.com/flow/flow/host/workflow"
	"github.com/flow/flow/internal/notify"
	"github.com/flow/flow/internal/words"
)

// ActCommand is the one argument with which the dashboard starts flow for [Act].
const ActCommand = "__act"

// An action is what a button asks for. It travels on stdin, since anybody can read arguments.
type action struct {
	Verb       string
	RunsDir    string
	Notify     string
	ID         string
	Question   int64
	Feedback   string
	Now        bool
	Force      bool
	From       event.ForkPoint
	Input      map[string]string
	Changes    host.Changes
	MaxCostUSD *float64
	MaxTokens  *int64
}

// A receipt says that the action has begun, or why not.
type receipt struct {
	Error  string
	Said   string // what the page will not show by itself
	NewRun string // the id of a fork
}

// Act carries out a dashboard's request in a process of its own, so that the
// run outlives the dashboard. It replies as soon as the run is under way.
func Act(ctx context.Context, executable string, request io.Reader, reply io.Writer) error {
	var a action
	if err := json.NewDecoder(request).Decode(&a); err != nil {
		return err
	}
	var r receipt
	options := host.Options{Executable: executable, RunsDir: a.RunsDir, MaxCostUSD: a.MaxCostUSD, MaxTokens: a.MaxTokens}
	notifier := notify.Attach(&options, a.Notify)
	run, err := a.begin(ctx, options, &r)
	if err != nil {
		r.Error = withRemedy(err)
	}
	_ = json.NewEncoder(reply).Encode(r) // the dashboard may have closed
	if run != nil {
		_, err = notifier.Wait(run)
	}
	return err
}

// begin returns no run if none goes on in this process.
func (a action) begin(ctx context.Context, options host.Options, r *receipt) (*host.Run, error) {
	switch a.Verb {
	case "stop":
		_, err := host.Stop(ctx, a.ID, host.StopOptions{Options: options, Reason: "from the dashboard", Now: a.Now})
		return nil, err
	case "undo", "redo":
		undone, err := host.Undo(a.ID, host.UndoOptions{Options: options, Redo: a.Verb == "redo", Force: a.Force})
		if err == nil {
			r.Said = describeUndone(undone)
		}
		return nil, err
	case "resume":
		resume := host.ByPerson(options, a.Changes)
		resume.Feedback, resume.Via = a.Feedback, event.ViaDashboard
		return host.Resume(ctx, a.ID, resume)
	case "tell":
		err := host.Tell(ctx, a.ID, a.Feedback, host.TellOptions{Options: options, Via: event.ViaDashboard})
		if err == nil {
			r.Said = "Sent. The timeline says when an agent has got it."
		}
		return nil, err
	case "fork":
		input := map[string]workflow.Given{}
		for name, text := range a.Input {
			input[name] = workflow.FromText(text)
		}
		run, err := host.Fork(ctx, a.ID, host.ForkOptions{
			Options: options, Stage: a.From.Stage, Visit: a.From.Visit, Input: input, Changes: a.Changes,
			Feedback: a.Feedback, Via: event.ViaDashboard,
		})
		if err == nil {
			r.NewRun = run.ID()
		}
		return run, err
	case "approve", "reject":
		verdict := event.Verdict{
			Approved: a.Verb == "approve", Feedback: a.Feedback, Question: a.Question, Via: event.ViaDashboard,
		}
		return host.Answer(ctx, a.ID, verdict, options)
	}
	return nil, fmt.Errorf("there is no action %q", a.Verb)
}

func describeUndone(undone []host.Undone) string {
	if len(undone) == 0 {
		return "No file had to be changed."
	}
	var lines []string
	for _, u := range undone {
		lines = append(lines, fmt.Sprintf("Changed %s in %s.", words.Plural(u.Changes.Count, "file"), u.Checkout))
		if len(u.Kept) > 0 {
			lines = append(lines, "Left as they are: "+words.Some(u.Kept))
		}
	}
	return strings.Join(lines, "\n")
}

func withRemedy(err error) string {
	if _, changed := errors.AsType[*host.ChangedError](err); changed {
		return err.Error() + "\nChoose which to go on with."
	}
	if _, conflict := errors.AsType[*host.ConflictError](err); conflict {
		return err.Error() + "\nTo continue anyway, choose to overwrite your changes."
	}
	if _, spent := errors.AsType[*host.SpentError](err); spent {
		return err.Error() + "\nGive it a larger budget."
	}
	return err.Error()
}
