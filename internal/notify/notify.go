// Package notify calls for a person when a run needs one or has ended, by running a command of theirs.
package notify

import (
	"context"
	"os"
	"sync/atomic"
	"time"

	"github.com/flow/flow/host"
	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/runview"
)

// Variable names the command where no flag does.
const Variable = "FLOW_NOTIFY"

// longPause is above the longest pause between two retries, which are nobody's concern.
const longPause = 10 * time.Minute

// TakeVariable returns the command in [Variable], and takes it out of this process's environment.
// It may hold a secret, and a run inside a stage is not the one that the person is waiting for.
func TakeVariable() string {
	defer os.Unsetenv(Variable)
	return os.Getenv(Variable)
}

// A Notifier looks after one launch of a run.
type Notifier struct {
	command command
	runsDir string
	asks    bool // a question is put to a person here, while the run stays in this process

	pausedUntil time.Time    // the latest end of any pause so far
	question    atomic.Int64 // the number of the latest question's event
	wake        chan struct{}

	// Only Wait uses these.
	toldQuestion int64
	toldPause    time.Time
}

// Attach has a launch with these options run a shell command, unless that is empty.
// The run must then be waited for with [Notifier.Wait].
func Attach(options *host.Options, script string) *Notifier {
	n := &Notifier{
		command: command{script: script, executable: options.Executable},
		runsDir: options.RunsDir, asks: options.Ask != nil, wake: make(chan struct{}, 1),
	}
	if next := options.OnEvent; script != "" {
		options.OnEvent = func(e event.Event) {
			if n.observe(e); next != nil {
				next(e)
			}
		}
	}
	return n
}

// observe never holds the run up. It only says when there is reason to look at it.
func (n *Notifier) observe(e event.Event) {
	var look bool
	switch body := e.Body.(type) {
	case *event.Launch:
		n.command.secrets = body.Secrets
	case *event.Question:
		n.question.Store(e.Seq)
		look = n.asks // otherwise the run is about to end, and can be answered only then
	case *event.Pause:
		if isDelay(body) && body.Wait.Until.After(n.pausedUntil) {
			n.pausedUntil = body.Wait.Until
		}
		look = isFarOff(n.pausedUntil)
	case *event.StageEnd, *event.StageFail: // which may leave only paused branches
		look = isFarOff(n.pausedUntil)
	}
	if look {
		select {
		case n.wake <- struct{}{}:
		default:
		}
	}
}

// isDelay is false for a wait stage, which the workflow has planned, and which may end with any poll.
func isDelay(pause *event.Pause) bool { return pause != nil && pause.Wait.Reason != event.ForPoll }

func isFarOff(end time.Time) bool { return time.Until(end) > longPause }

// Wait is [host.Run.Wait], with the notifications on the way and at the end. If one fails, [Failure] says why.
func (n *Notifier) Wait(run *host.Run) (summary event.Summary, err error) {
	history, historyErr := host.OpenHistory(n.runsDir)
	if n.command.script == "" || historyErr != nil { // the launch has found its folder in the same way
		return run.Wait()
	}
	ended, end := context.WithCancel(context.Background())
	go func() {
		defer end()
		summary, err = run.Wait()
	}()
	follower := runview.Follower{History: history, ID: run.ID()}
	for {
		select {
		case <-n.wake:
			n.look(&follower)
		case <-ended.Done():
			if summary.Status != event.Waiting || n.toldQuestion != n.question.Load() {
				n.command.send(summary)
			}
			return summary, err
		}
	}
}

// Tell runs the command for a run that has failed before it was launched, and so has no folder to keep an error in.
func (n *Notifier) Tell(summary event.Summary) error {
	if n.command.script == "" {
		return nil
	}
	summary.Error = n.command.redacted(summary.Error)
	return n.command.try(summary)
}

// look tells of a question or a long pause, once for each. A journal that cannot be read ends the run, which is told.
func (n *Notifier) look(follower *runview.Follower) {
	run, stood, err := follower.Update()
	asks := n.asks && stood.Status == event.Waiting && run.OpenQuestion() != n.toldQuestion
	pauses := isDelay(stood.Pause) && isFarOff(stood.Pause.Wait.Until) && !stood.Pause.Wait.Until.Equal(n.toldPause)
	if err != nil || !asks && !pauses {
		return
	}
	whole, err := follower.History.Summary(follower.ID) // with its large values
	if err != nil || whole.Status != stood.Status {
		return
	}
	if asks {
		n.toldQuestion = run.OpenQuestion()
	} else {
		n.toldPause = stood.Pause.Wait.Until
	}
	n.command.send(whole)
}
