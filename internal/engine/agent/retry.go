package agent

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/engine/state"
	"github.com/flow/flow/internal/lang/eval"
	"github.com/flow/flow/sdk"
)

// This file is the one policy for failed calls. Plugins only say what kind of failure it was.

// These make eight pauses of 5, 10, 20, 40, 80, 160, 300 and 300 seconds, which is about 15 minutes in all.
const (
	defaultRetries           = 8
	firstPause, longestPause = 5 * time.Second, 5 * time.Minute
	defaultWaitUpTo          = 6 * time.Hour
	defaultIdleTimeout       = 10 * time.Minute
	// maxLimits bounds the limits that one visit waits out, since a provider can name one end after another.
	maxLimits = 10
)

func retriesOf(agent *eval.Settings) int { return *cmp.Or(agent.Retries, new(defaultRetries)) }

func waitUpTo(agent *eval.Settings) time.Duration {
	return *cmp.Or(agent.WaitUpTo, new(defaultWaitUpTo))
}

// Account names what a limit applies to: a runtime and a model, with the variables by which a stage signs in elsewhere.
func (runtimes Runtimes) Account(agent *eval.Settings) string {
	account := strings.TrimSuffix(agent.Runtime+"/"+agent.Model, "/")
	var own []string
	if r := runtimes[agent.Runtime]; r != nil { // a test has no runtimes
		for _, variable := range slices.Concat(r.Description.Variables, r.healthOf(agent).Variables) {
			if text, set := agent.Env[variable.Name]; set {
				own = append(own, variable.Name+"="+text)
			}
		}
	}
	if len(own) == 0 && len(agent.Options) <= len("{}") {
		return account
	}
	return fmt.Sprintf("%s %.4x", account, sha256.Sum256(fmt.Append(nil, own, agent.Options)))
}

// A Choice is the agent that is to make an attempt.
type Choice struct {
	Agent *eval.Settings
	Index int // among the stage's agents; 0 is its own, and the fallbacks follow
	// LimitEnds is zero unless all the agents are under a limit. This one's is then the first to end.
	LimitEnds time.Time
}

// Choose returns the first of a stage's agents that is still to be tried, and is not known to be under a limit.
func (runtimes Runtimes) Choose(agents []*eval.Settings, retries state.Retries, limits map[string]time.Time) Choice {
	var soonest Choice
	for i := min(retries.Fallback, len(agents)-1); i < len(agents); i++ {
		ends := limits[runtimes.Account(agents[i])]
		if !ends.After(time.Now()) {
			return Choice{Agent: agents[i], Index: i}
		}
		if soonest.Agent == nil || ends.Before(soonest.LimitEnds) {
			soonest = Choice{Agent: agents[i], Index: i, LimitEnds: ends}
		}
	}
	return soonest
}

// CanWait says whether the choice's limit ends soon enough to wait for that.
func (c Choice) CanWait() bool { return time.Until(c.LimitEnds) <= waitUpTo(c.Agent) }

// LimitError is the failure of an attempt that is not made, since its agent is known to be under a limit.
func (c Choice) LimitError() error {
	return Explain(c.Agent, &sdk.Failure{
		Kind: sdk.RateLimit, Message: "an earlier call in this run reached the agent's usage limit", ResetsAt: c.LimitEnds,
	})
}

// A Setback is a failed attempt at an agent stage.
type Setback struct {
	Failure *sdk.Failure
	Agents  []*eval.Settings
	Choice  Choice // who made it
	Work    state.Work
	Limits  map[string]time.Time // as they were known before
}

// Retry decides whether a setback is followed by another attempt. It returns nil if the stage is to fail.
func (runtimes Runtimes) Retry(s Setback) *event.Retry {
	agent, retries := s.Choice.Agent, s.Work.Retries
	switch s.Failure.Kind {
	case sdk.Context, sdk.Refused:
		// A request that fails in a conversation with nothing else in it would fail in the next one too.
		if s.Work.HadHistory && !retries.Restarted && retriesOf(agent) > 0 {
			return &event.Retry{Reason: event.InNewConversation}
		}
		return nil
	case sdk.RateLimit:
		if s.Failure.ResetsAt.After(time.Now()) {
			limits := map[string]time.Time{}
			maps.Copy(limits, s.Limits)
			limits[runtimes.Account(agent)] = s.Failure.ResetsAt
			if retries.Limits >= maxLimits || !runtimes.Choose(s.Agents, retries, limits).CanWait() {
				return nil
			}
			return &event.Retry{Reason: event.AfterLimit}
		}
	case sdk.Passing, sdk.Stalled:
	default:
		return nil
	}
	if most := retriesOf(agent); retries.Passing < most {
		pause := min(firstPause<<min(retries.Passing, 10), longestPause)
		pause += rand.N(pause / 10) // so that branches which have failed together do not come back together
		notBefore := time.Now().Add(min(pause, waitUpTo(agent))).UTC().Truncate(time.Millisecond)
		return &event.Retry{Reason: event.AfterPassingFailure, Count: retries.Passing + 1, Max: most, NotBefore: notBefore}
	}
	if next := s.Choice.Index + 1; next < len(s.Agents) {
		return &event.Retry{Reason: event.WithFallback, Fallback: next}
	}
	return nil
}

// EndsRun is true of a limit that flow will not wait for, or that has outlasted the retries. Every later call would
// meet it too, so allow_failure does not cover it, unless the workflow has itself said how long it is willing to wait.
func (s Setback) EndsRun() bool {
	agent, endIsKnown := s.Choice.Agent, s.Failure.ResetsAt.After(time.Now())
	return s.Failure.Kind == sdk.RateLimit && agent.WaitUpTo == nil && (endIsKnown || agent.Retries == nil)
}

// watchForStall ends a call with a failure once nothing has called the returned function for the agent's idle timeout.
// Time in which the agent waits for flow does not count.
func watchForStall(
	ctx context.Context, agent *eval.Settings, waitsForFlow func() bool, abort context.CancelCauseFunc,
) (sawLife func()) {
	// Counting steps means that a suspension or a laptop's sleep uses up only one, however long it is.
	const steps = 20
	timeout := cmp.Or(agent.IdleTimeout, defaultIdleTimeout)
	var quiet atomic.Int32
	go func() {
		for quiet.Add(1) <= steps {
			select {
			case <-ctx.Done():
				return
			case <-time.After(timeout / steps):
			}
			if waitsForFlow() {
				quiet.Store(0)
			}
		}
		abort(&sdk.Failure{Kind: sdk.Stalled, Message: fmt.Sprintf("the agent has shown no sign of life for %v", timeout)})
	}()
	return func() { quiet.Store(0) }
}

// Explain adds to a runtime's failure its name, its kind and what to do about it.
func Explain(agent *eval.Settings, err error) error {
	failure, ok := errors.AsType[*sdk.Failure](err)
	if !ok {
		return err
	}
	var remedy string
	switch {
	case failure.Kind == sdk.Auth:
		remedy = "\nsign in to " + agent.Runtime + " again, or correct its key"
	case failure.Kind == sdk.RateLimit && !failure.ResetsAt.IsZero():
		remedy = "\nthe limit ends at " + failure.ResetsAt.Local().Format("2006-01-02 15:04:05 MST")
	case failure.Kind == sdk.Context:
		remedy = "\na resume starts a new conversation; if that fails too, ask for less at once"
	}
	return fmt.Errorf("%s (%s): %w%s", agent.Runtime, failure.Kind, err, remedy)
}
