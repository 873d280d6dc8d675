package host

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/host/workflow"
	"github.com/flow/flow/internal/engine/agent"
)

// ResumeOptions say how a run goes on. Labels are added to those that it has.
type ResumeOptions struct {
	Options

	// Data replaces the values of the named data.
	Data map[string]workflow.Given
	// Changes says what to do if the workflow's files differ from the run's copy.
	Changes Changes
	// Feedback, unless empty, is a message for the agent that goes on, as from [Tell]. Via says how it came.
	Feedback string
	Via      event.Via

	// These two let a run spend more than it was allowed to, so they are for a
	// person's command, never for an automatic retry.
	GrantCorrection bool // one more, on the edge whose bound failed the run
	ForgiveUnpriced bool // the estimates for unknown costs so far no longer count against the budget
}

// ByPerson returns the options of a resume that a person has asked for, which
// grants one more correction and forgives the calls of unknown cost.
func ByPerson(options Options, changes Changes) ResumeOptions {
	return ResumeOptions{Options: options, Changes: changes, GrantCorrection: true, ForgiveUnpriced: true}
}

// Changes is a choice between a workflow's files and a run's copy of them.
type Changes int

// The choices.
const (
	RefuseChanges Changes = iota // return a [*ChangedError] if they differ
	KeepCopy                     // go on with the run's copy
	Reload                       // go on with the files as they are now
)

// A StatusError is a run whose status rules out what was asked.
type StatusError struct {
	ID     string
	Status event.Status
	Held   bool // another process has the run, which for a waiting one is asking its user
	// Attached says that what holds the run is a person who is in one of its conversations.
	Attached bool
}

func (e *StatusError) Error() string {
	switch {
	case e.Attached:
		return fmt.Sprintf("a person is in a conversation of run %s; leave the agent's program there first", e.ID)
	case e.Status.Live():
		return fmt.Sprintf("run %s is %s", e.ID, e.Status)
	case e.Held:
		return fmt.Sprintf("run %s is asking on the terminal where it runs; answer there", e.ID)
	case e.Status == event.Waiting:
		return fmt.Sprintf("run %s is waiting for a person", e.ID)
	}
	return fmt.Sprintf("run %s has %s", e.ID, e.Status)
}

// A ChangedError lists the files of a workflow that differ from a run's copy.
type ChangedError struct {
	Changes []string
	// CanKeep is false if the copy is damaged, and CanReload if the workflow's file is gone.
	CanKeep, CanReload bool
}

func (e *ChangedError) Error() string {
	return "the workflow's files differ from the run's copy:\n" + strings.Join(e.Changes, "\n")
}

// A SpentError is a run that has reached a limit of its budget. A limit of zero is none.
type SpentError struct {
	MaxCostUSD, CostUSD float64
	MaxTokens, Tokens   int64
}

func (e *SpentError) Error() string {
	budget := event.Budget{MaxCostUSD: e.MaxCostUSD, MaxTokens: e.MaxTokens}
	return (&agent.BudgetError{Budget: budget, Known: event.Amount{CostUSD: e.CostUSD, Tokens: e.Tokens}}).Error()
}

// Resume takes a failed or crashed run on from the stage where it stopped. After
// an error the run's folder is unchanged.
func Resume(ctx context.Context, id string, options ResumeOptions) (_ *Run, err error) {
	message, err := feedbackMessage(options.Feedback, options.Via)
	if err != nil {
		return nil, err
	}
	r, err := reopen(id, options.Options, event.ToResume)
	if err != nil {
		return nil, err
	}
	defer r.launcher.AbandonOn(&err)
	if r.survivors != nil {
		return nil, r.survivors
	}
	if err := r.loadWorkflow(options.Changes); err != nil {
		return nil, err
	}
	budget, used := r.launcher.Budget, event.Amount{CostUSD: r.was.CostUSD, Tokens: r.was.Tokens.Counted()}
	if cost, tokens := budget.Reached(used); cost || tokens {
		return nil, &SpentError{budget.MaxCostUSD, used.CostUSD, budget.MaxTokens, used.Tokens}
	}
	if err := r.checkWork(ctx); err != nil {
		return nil, err
	}
	if err := r.changeData(options.Data); err != nil {
		return nil, err
	}
	if err := r.launcher.CheckResume(ctx, r.data, r.resume.Reloaded); err != nil {
		return nil, err
	}
	if err := r.launcher.CheckPlugins(ctx, r.was.Dir); err != nil {
		return nil, err
	}

	r.resume.Note = "Resumed after: " + cmp.Or(r.was.Error, "flow crashed or was killed")
	r.resume.Data = slices.Sorted(maps.Keys(options.Data))
	r.resume.Forgiven, r.resume.Message = options.ForgiveUnpriced, message
	if options.GrantCorrection && r.was.Status == event.Failed {
		r.resume.Granted, r.resume.GrantedLoop = r.was.Exceeded, r.was.Corrections[r.was.Exceeded].Loop
	}
	if err := r.launcher.LaunchAgain(r.resume, r.data); err != nil {
		return nil, err
	}
	return &Run{id, r.launcher.Proceed(ctx)}, nil
}
