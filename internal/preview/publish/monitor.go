package publish

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/flow/flow/internal/filelock"
	"github.com/flow/flow/internal/preview"
	"github.com/flow/flow/internal/shell"
)

// MonitorCommand is the argument, followed by a session's folder, for which the flow executable must call Monitor.
const MonitorCommand = "__monitor"

const (
	// DefaultTimeout bounds a render that nobody has given a timeout.
	DefaultTimeout = 10 * time.Minute
	// manualIdleLimit ends the monitor of a manual session that was never stopped. Pushes then start their own tool.
	manualIdleLimit = 30 * time.Minute
	monitorTick     = 50 * time.Millisecond
)

func monitorLock(dir string) string { return filepath.Join(dir, preview.MonitorLock) }

func monitored(dir string) bool { return filelock.Held(monitorLock(dir)) }

// startMonitor returns once the session has a monitor. That outlives this process, so no keeper holds it.
func startMonitor(executable, dir string) error {
	if monitored(dir) {
		return nil
	}
	cmd := &exec.Cmd{
		Path:        executable,
		Args:        []string{"flow", MonitorCommand, dir},
		Dir:         "/",
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	report, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return err
	}
	said, _ := io.ReadAll(report)
	go func() { _ = cmd.Wait() }()
	if !monitored(dir) {
		return fmt.Errorf("the step is published, but the session's monitor did not start: %s", said)
	}
	return nil
}

// A monitor serves one live session.
type monitor struct {
	*Publisher
	dir      string
	live     atomic.Pointer[Live] // the head as it was last read
	lastUsed atomic.Pointer[time.Time]
}

// Monitor serves a session until that is stopped or removed, or ctx ends. It calls ready once it has the session.
func (p *Publisher) Monitor(ctx context.Context, dir string, ready func()) error {
	lock, err := filelock.Try(monitorLock(dir))
	if err != nil {
		return err
	}
	defer lock.Release()
	defer p.Close() // so that when the lock is free, the tool is gone too
	listener, err := listen(dir, lock)
	if err != nil {
		return err
	}
	defer os.RemoveAll(filepath.Dir(listener.Addr().String()))
	live, err := readLive(dir)
	if err != nil {
		return errors.Join(err, listener.Close())
	}
	m := &monitor{Publisher: p, dir: dir}
	m.live.Store(&live)
	m.lastUsed.Store(new(time.Now()))
	ready()

	ctx, cancel := context.WithCancelCause(ctx)
	var work sync.WaitGroup
	work.Go(func() { m.serve(ctx, listener) })
	work.Go(func() { m.poll(ctx) })
	m.follow(ctx)
	cancel(errors.New("the session was stopped"))
	listener.Close()
	work.Wait()
	return nil
}

// follow keeps the head current, and returns when the monitor is no longer wanted.
func (m *monitor) follow(ctx context.Context) {
	var read stamp
	for sleep(ctx, monitorTick) {
		if now := stampOf(filepath.Join(m.dir, preview.SessionFile)); now != read || now == (stamp{}) {
			live, err := readLive(m.dir)
			if err != nil || live.Status != preview.Active {
				return
			}
			read = now
			m.live.Store(&live)
		}
		if m.live.Load().LiveMode != Poll && time.Since(*m.lastUsed.Load()) > manualIdleLimit {
			return
		}
	}
}

// poll publishes each state of the project that has held still for one interval, once.
func (m *monitor) poll(ctx context.Context) {
	// This only warms the tool; a render reports what is wrong.
	_, _ = m.Check(ctx, requestOf(*m.live.Load()))

	var handled stamps
	seen := stampsOf(m.live.Load().ProjectPath)
	for sleep(ctx, time.Duration(m.live.Load().SourcePollMS)*time.Millisecond) {
		live, now := *m.live.Load(), seen.again()
		steady := maps.Equal(now, seen)
		if seen = now; live.LiveMode != Poll || !steady || maps.Equal(now, handled) {
			continue
		}
		// These stamps are from before the render, so an edit during it shows at the next look.
		started := time.Now()
		watched, err := m.publishChange(ctx, live)
		switch {
		case err == nil:
			handled, seen = watched, watched
		case !errors.Is(err, errChanging) && ctx.Err() == nil:
			handled = watchedAfter(err, now, started)
			seen = handled
			noteError(ctx, live, err.Error())
		}
	}
}

// watchedAfter adds the files that a failed render depended on, for the cure may be in one that is new to the project.
func watchedAfter(err error, before stamps, started time.Time) stamps {
	watched := maps.Clone(before)
	if failure, ok := errors.AsType[*RenderError](err); ok {
		for path, now := range stampsOf(failure.dependencies...) {
			if _, known := before[path]; known {
				continue
			}
			if now.changed >= started.UnixNano() {
				now = stamp{} // it may have been fixed during the render, so it counts as changed
			}
			watched[path] = now
		}
	}
	return watched
}

func (m *monitor) publishChange(ctx context.Context, live Live) (watched stamps, err error) {
	push := Push{Request: requestOf(live), Started: time.Now(), polled: true}
	push.Timeout = DefaultTimeout
	push.Command = shell.Join(append([]string{"flow", "preview", "live", "start", "--mode", Poll}, push.flags()...)...)
	err = m.withProject(ctx, push.Request, func(ctx context.Context, r Request) error {
		captured, err := m.capture(ctx, r)
		if err != nil {
			return err
		}
		watched = captured.watched
		pushed, err := m.addStep(ctx, push, captured, func(head *Live) bool {
			return head.Status == preview.Active &&
				head.SourceState.LastRenderedFingerprint != captured.Manifest.Source.ProjectFingerprint
		})
		if err == nil && pushed.SourceState.LastError != "" { // a broken scene is back to what the head shows
			noteError(ctx, live, "")
		}
		return err
	})
	return watched, err
}

// sleep says whether ctx still lives.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
