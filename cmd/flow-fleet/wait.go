package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/flow/flow/cmd/flow-fleet/internal/fleet"
	"github.com/flow/flow/cmd/internal/cli"
	"github.com/flow/flow/host"
	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/runview"
)

// await follows a run until it rests after an order, and ends as flow run does.
func (a *app) await(ctx context.Context, c fleet.Client, seen fleet.Record, order string) error {
	var said string
	var begun bool
	tell := func(now fleet.Record) bool {
		s := now.Summary
		if begun = begun || s.Status.Live(); begun && s.Status == fleet.Queued {
			return false // it has come to rest, and its outcome is on the way
		}
		line := strings.TrimSpace(fmt.Sprintf("run %s: %s %s %s", s.ID, s.Status, s.Stage, now.Note))
		if s.Pause != nil {
			line = fmt.Sprintf("run %s: %s is %s", s.ID, cmp.Or(s.Stage, "it"), runview.PauseText(s.Pause))
		}
		if line != said {
			said = line
			a.out.Note(line)
		}
		return false
	}
	if order == "" {
		tell(seen)
	}
	run, err := a.watch(ctx, c, seen, order, math.MaxInt64, tell)
	if ctx.Err() != nil {
		a.out.Note("the run goes on", a.command("show", seen.Summary.ID), a.command("stop", seen.Summary.ID))
	}
	if err != nil {
		return err
	}
	return cmp.Or[error](a.out.Ending(a.report(run)), cli.ExitFor(run.Summary.Status))
}

// watch follows a run after an order until it rests, enough says so, or patience is over.
// An error says that the order was refused.
func (a *app) watch(
	ctx context.Context, c fleet.Client, seen fleet.Record, order string, patience time.Duration,
	enough func(fleet.Record) bool,
) (fleet.Record, error) {
	waiting, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	run := a.poll(waiting, c, seen, func(now fleet.Record) bool {
		overtaken := now.Turn == seen.Turn+1 && now.Order != order
		rests := !now.Busy && now.Summary.Status != fleet.Queued
		return now.Closed || now.Turn > seen.Turn && (overtaken || rests || enough(now))
	})
	switch id := run.Summary.ID; {
	case ctx.Err() != nil:
		return run, context.Cause(ctx)
	case run.Turn == seen.Turn:
		run.Note = "No worker of its queue has answered. The request waits until one does."
	case run.Turn == seen.Turn+1 && run.Order != order:
		return run, fmt.Errorf("somebody else has just acted on the run, so this command was ignored\n%s",
			a.command("show", id))
	case run.Refusal != "" && (run.Seq == seen.Seq || run.Summary.Status != event.Crashed):
		return run, fmt.Errorf("the worker %s has refused run %s:\n%s", run.Worker, id, run.Refusal)
	}
	return run, nil
}

// poll returns the run once done says so, or as it last stood when ctx ends. It waits out a server that is away.
func (a *app) poll(ctx context.Context, c fleet.Client, run fleet.Record, done func(fleet.Record) bool) fleet.Record {
	reached := true
	for pause := 50 * time.Millisecond; ; pause = min(pause*5/4, time.Second) {
		select {
		case <-ctx.Done():
			return run
		case <-time.After(pause):
		}
		now, err := c.Get(ctx, run.Summary.ID)
		switch {
		case errors.Is(err, host.ErrNoRun):
			run.Close("Temporal no longer has it")
			return run
		case err != nil && reached && ctx.Err() == nil:
			a.out.Note("Temporal does not answer; still trying: " + err.Error())
		case err == nil:
			if run = now; done(run) {
				return run
			}
		}
		reached = err == nil
	}
}
