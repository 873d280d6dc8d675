package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/duration"
	"github.com/flow/flow/internal/engine/stage"
	"github.com/flow/flow/internal/proc"
	"github.com/flow/flow/sdk"
)

const (
	defaultEvery       = 30 * time.Second
	defaultPollTimeout = 10 * time.Minute
	// lastPollTime is what a poll gets although the wait's time is up, so that work which is done by then counts.
	lastPollTime = 30 * time.Second
)

// A poller makes one poll of a wait, or stands in for that.
type poller func(context.Context, stage.Site) (stage.Result, error)

// A schedule says when a wait polls, and for how long.
type schedule struct {
	every, pollTimeout, timeout time.Duration
	// deadline is by the wall clock, so that a laptop's sleep counts, and the time until a crashed run is resumed.
	deadline time.Time
}

func (a attempt) schedule() (schedule, error) {
	block, scope := a.site.Block, a.site.Scope
	every, everyErr := scope.Duration(block.Wait.Every)
	pollTimeout, pollErr := scope.Duration(block.Wait.PollTimeout)
	timeout, err := a.timeout()
	return schedule{
		every: cmp.Or(every, defaultEvery), pollTimeout: cmp.Or(pollTimeout, defaultPollTimeout), timeout: timeout,
		deadline: a.runner.stage(a.site.Path).Work.Began.Add(timeout).Round(0),
	}, errors.Join(everyErr, pollErr, err)
}

// wait polls until the work is done, a poll fails or the time is up. However many polls that takes, it is one pause.
func (a attempt) wait(ctx context.Context, poll poller) (result stage.Result, err error) {
	s, err := a.schedule()
	if err != nil {
		return result, err
	}
	result, err = a.pollOnce(ctx, poll, s)
	isOver := func() bool { // A test does not really wait, so its first poll is also its last.
		return err != nil || result.NotYet == "" || a.runner.test != nil || !time.Now().Before(s.deadline)
	}
	if !isOver() {
		pause := &event.Pause{
			Wait: event.Wait{Reason: event.ForPoll, Until: s.deadline}, Detail: "it looks again every " + duration.Text(s.every),
		}
		if err := a.runner.journal.Record(a.site.Path, pause); err != nil {
			return result, err
		}
		for a.site.PollLog = result.Log; !isOver(); {
			if err := a.restBetweenPolls(ctx, s); err != nil {
				return result, err // The attempt's failure ends the pause, so a stopped run never seems to go on.
			}
			result, err = a.pollOnce(ctx, poll, s)
		}
		err = cmp.Or(err, a.runner.journal.Record(a.site.Path, &event.PauseEnd{Reason: event.ForPoll}))
	}
	timedOut := err == nil && result.NotYet != ""
	if result.Fields == nil {
		result.Fields = stage.Fields{}
	}
	if result.Fields["timed_out"] = stage.Field(timedOut); timedOut {
		err = &sdk.Failure{Kind: sdk.Timeout, Message: fmt.Sprintf(
			"timed out after %s; a longer timeout on the stage gives it more time\nthe last poll: %s",
			duration.Text(s.timeout), result.NotYet)}
	}
	return result, err
}

func (a attempt) restBetweenPolls(ctx context.Context, s schedule) error {
	// This records something only the first time, or if another branch has been at work since.
	if err := a.runner.leaveCheckouts(); err != nil {
		return halt{err}
	}
	return a.restUntil(ctx, time.Now().Add(min(s.every, time.Until(s.deadline))))
}

// pollOnce sets the result's NotYet also for a poll that hangs, and for one of which until is false.
func (a attempt) pollOnce(ctx context.Context, poll poller, s schedule) (stage.Result, error) {
	limit := min(s.pollTimeout, max(time.Until(s.deadline), lastPollTime))
	hung := fmt.Errorf("it had not ended after %s", duration.Text(limit.Round(time.Millisecond)))
	timer := proc.NewTimer(ctx, limit, hung)
	defer timer.Close()
	result, err := poll(timer, a.site)
	until := a.site.Block.Wait.Until
	switch {
	case errors.Is(err, hung) && proc.SurvivorsIn(err) == nil:
		result.NotYet, err = hung.Error(), nil
	case err == nil && result.NotYet == "" && until != nil:
		var done bool
		if done, err = a.seeingPoll(result).Scope.Bool(until); !done {
			result.NotYet = "until is false: " + a.runner.binding.Workflow.Written(until)
		}
	}
	return result, err
}

// seeingPoll returns the site at which self is the result of a poll.
func (a attempt) seeingPoll(result stage.Result) stage.Site {
	fields := stage.Fields{"ok": stage.Field(true), "timed_out": stage.Field(false)}
	maps.Copy(fields, result.Fields)
	e := ending{runner: a.runner, site: a.site, record: &event.StageEnd{Result: fields}}
	e.rescope()
	e.site.Scope.Polled, e.site.Scope.Dir = true, a.site.Scope.Dir // which may be a worktree of its own
	return e.site
}
