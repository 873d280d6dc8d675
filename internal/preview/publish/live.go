package publish

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/flow/flow/internal/filelock"
	"github.com/flow/flow/internal/preview"
)

// The modes of a live session.
const (
	Manual = preview.Manual
	Poll   = preview.Poll
)

// A Push asks for a step in a project's live session.
type Push struct {
	Request
	Started     time.Time // when the command began
	StepCommand string    // that led to the step; by default the request's
	StageLabel  string
	Note        string
	AgentCalls  []int
	// Series, if set, makes one session of the URLs that are pushed with it and differ only in their ports.
	Series string

	// Mode, if set, starts the session, or starts it again.
	Mode         string
	PollInterval time.Duration

	polled bool
}

// Pushed is a session with its new step.
type Pushed struct {
	Live
	Step preview.Step
}

// Push captures a project and adds a step to its session, which it makes or revives if
// need be. Each recipe has a session of its own. Its options hold unless the request gives others.
func (p *Publisher) Push(ctx context.Context, push Push) (Pushed, error) {
	var err error
	if push.Request, err = push.resolve(); err != nil {
		return Pushed{}, err
	}
	if push.Mode == Poll && push.isURL() {
		return Pushed{}, errors.New("a URL has no saves to poll for; start with --mode manual, and add steps with live push")
	}
	live, err := Status(push.Request)
	if err != nil && !errors.Is(err, ErrNotFound) {
		return Pushed{}, err
	}
	if err == nil && push.Mode == "" {
		push.Producer, push.Recipe = live.Software, live.Recipe
		if push.Options == nil {
			push.Options = live.Options
		}
		// The session's monitor has its tool warm.
		if monitor, err := dialMonitor(live.Dir); err == nil {
			return askMonitor(ctx, monitor, push)
		}
	}
	return p.PushHere(ctx, push)
}

// PushHere is Push with this publisher's own producer, and nothing taken from the session.
func (p *Publisher) PushHere(ctx context.Context, push Push) (pushed Pushed, err error) {
	err = p.withProject(ctx, push.Request, func(ctx context.Context, r Request) error {
		push.Request = r
		captured, err := p.capture(ctx, r)
		if err != nil {
			return err
		}
		pushed, err = p.addStep(ctx, push, captured, func(*Live) bool { return true })
		return err
	})
	if err != nil {
		p.noteFailedPush(context.WithoutCancel(ctx), push, err)
	}
	return pushed, err
}

// noteFailedPush says, in each session that a push might have gone into, that its head is out of date.
func (p *Publisher) noteFailedPush(ctx context.Context, push Push, cause error) {
	var err error
	if push.Request, err = push.resolve(); err != nil {
		return
	}
	_, rendered := errors.AsType[*RenderError](cause)
	found, _ := sessionsNamedAfter(push.Request)
	for _, live := range found {
		// A stage without a recipe has the producer's first, whose session is the one that has the stage's steps.
		isOtherStages := push.Recipe == "" && push.Series != "" &&
			!slices.ContainsFunc(live.History, func(s preview.Step) bool { return s.StageLabel == push.StageLabel })
		// A mistake in the command says nothing of a project that a monitor follows.
		isFollowed := !rendered && live.LiveMode == Poll && monitored(live.Dir)
		if !isOtherStages && !isFollowed && push.fits(live.Software, live.Recipe) &&
			live.Dir == sessionDir(push, live.Software, live.Recipe) {
			noteError(ctx, live, push.hide(p.config.Redact(cause.Error())))
		}
	}
}

// noteError says in a session's head why it is out of date, or for "" that it is not.
func noteError(ctx context.Context, live Live, cause string) {
	// If this cannot be written, there is nowhere else to say so.
	_, _ = change(ctx, requestOf(live), live.Dir, func(_ workbench, head *Live) (bool, error) {
		head.SourceState.LastError, head.SourceState.LastErrorAt = cause, preview.Time{}
		if cause != "" {
			head.SourceState.LastErrorAt = preview.Now()
		}
		if head.Status == preview.Stopped {
			head.retireError()
		}
		return head.Status != "", nil // a session that has been removed stays so
	})
}

// retireError keeps an error as a fact about the last render. Once nobody follows
// the project, it may be fixed at any time, so the error no longer says how it stands.
func (live *Live) retireError() {
	if state := &live.SourceState; state.LastError != "" {
		live.Poller.LastCaptureError, live.Poller.LastCaptureErrorAt = state.LastError, state.LastErrorAt
		state.LastError, state.LastErrorAt = "", preview.Time{}
	}
}

// addStep adds a step, if wanted says so under the session's lock.
func (p *Publisher) addStep(ctx context.Context, push Push, c *Captured, wanted func(*Live) bool) (Pushed, error) {
	dir := sessionDir(push, c.Manifest.Software, c.Manifest.Recipe)
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return Pushed{}, err
	}
	step := preview.Step{
		BundleID:          c.Manifest.BundleID,
		BundleDir:         c.Dir,
		ManifestPath:      filepath.Join(c.Dir, preview.ManifestFile),
		SummaryPath:       filepath.Join(c.Dir, preview.SummaryFile),
		CreatedAt:         c.Manifest.CreatedAt,
		Status:            c.Manifest.Status,
		Cached:            c.Cached,
		PublishReason:     push.reason(),
		Command:           push.hide(p.config.Redact(cmp.Or(push.StepCommand, push.Command))),
		CommandStartedAt:  preview.Time{Time: push.Started},
		SourceFingerprint: c.Manifest.Source.ProjectFingerprint,
		StageLabel:        push.StageLabel,
		Note:              push.hide(p.config.Redact(push.Note)),
		AgentCalls:        push.AgentCalls,
	}
	live, err := change(ctx, push.Request, dir, func(w workbench, live *Live) (bool, error) {
		if !wanted(live) {
			return false, nil
		}
		if push.Mode != "" {
			live.LiveMode, live.SourcePollMS = push.Mode, int(push.PollInterval.Milliseconds())
			live.Poller.Running = push.Mode == Poll
		}
		push.Options = p.redactAll(push.Options)
		live.describe(dir, push.Request, c.Manifest)
		step.CommandFinishedAt = preview.Now()
		return true, live.append(w, step)
	})
	if err != nil {
		return Pushed{}, err
	}
	live.Poller.Running = live.LiveMode == Poll && monitored(dir)
	return Pushed{Live: live, Step: live.History[0]}, nil
}

func (push Push) reason() string {
	switch {
	case push.polled:
		return preview.AutoPoll
	case push.Mode != "":
		return preview.LiveStart
	}
	return preview.ManualPush
}

// Start is Push with a Mode, and then leaves a monitor to keep the session's tool warm and, if the mode says so, poll.
func (p *Publisher) Start(ctx context.Context, push Push) (Pushed, error) {
	pushed, err := p.Push(ctx, push)
	if err == nil {
		err = startMonitor(p.config.Executable, pushed.Dir)
		pushed.Poller.Running = err == nil && push.Mode == Poll
	}
	return pushed, err
}

// Stop ends every active session that a request fits, with its monitor, and returns them, the latest
// first. If none is active, it returns the latest. All history stays.
func Stop(ctx context.Context, r Request) (stopped []Live, err error) {
	found, err := sessions(r)
	for i, live := range found {
		if i == 0 || live.Status == preview.Active {
			live, stopErr := stop(ctx, live)
			stopped, err = append(stopped, live), errors.Join(err, stopErr)
		}
	}
	return stopped, err
}

// StopAll ends every session under a root in which nobody else publishes, and clears away what killed publishers left.
func StopAll(ctx context.Context, root string) (err error) {
	dirs, _ := fs.Glob(os.DirFS(root), "[^.]*/"+preview.LiveDir+"/*")
	for _, dir := range dirs {
		live, readErr := readLive(filepath.Join(root, dir))
		if readErr == nil {
			_, readErr = stop(ctx, live)
		}
		err = errors.Join(err, readErr)
	}
	return errors.Join(err, os.RemoveAll(workDir(root)))
}

// stop signals no process: the monitor sees the status, and its lock shows when it has gone.
func stop(ctx context.Context, live Live) (Live, error) {
	live, err := change(ctx, requestOf(live), live.Dir, func(_ workbench, live *Live) (bool, error) {
		if live.Status != preview.Active {
			return false, nil
		}
		live.Status, live.StoppedAt, live.Poller.Running = preview.Stopped, preview.Now(), false
		live.retireError()
		return true, nil
	})
	if err != nil || !exists(monitorLock(live.Dir)) {
		return live, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, 30*time.Second,
		errors.New("the session is stopped, but its monitor has yet to end"))
	defer cancel()
	lock, err := filelock.Wait(ctx, monitorLock(live.Dir))
	if err == nil {
		removeSocket(live.Dir)
		lock.Release()
	}
	return live, err
}
