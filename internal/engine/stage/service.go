package stage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/flow/flow/internal/engine/confine"
	"github.com/flow/flow/internal/engine/journal"
	"github.com/flow/flow/internal/proc"
)

// A service is a program that runs beside stages.
type service struct {
	name        string
	output      *journal.Capture
	confinement *proc.Confinement

	life   context.Context // ends once the program and all that it started have
	cancel context.CancelFunc
}

func startService(site Site, name string, command proc.Command) *service {
	s := &service{name: name, output: site.Tools.Files.CaptureLog(site.Path, 4<<10), confinement: command.Confinement}
	command.Stdout, command.Stderr = s.output.Stdout, s.output.Stderr
	// It outlives the stage that starts it.
	ctx, cancel := context.WithCancel(context.Background())
	life, die := context.WithCancelCause(context.Background())
	s.life, s.cancel = life, cancel
	go func() {
		exit, err := site.Tools.Pool.Run(ctx, command)
		if err = errors.Join(s.output.Close(), err); err != nil {
			die(fmt.Errorf("the service %q failed: %w", name, err))
		} else {
			die(s.failure(fmt.Sprintf("ended with exit code %d", exit.Code)))
		}
	}()
	return s
}

// stop returns an error if the service leaves a process that cannot be ended.
func (s *service) stop() error {
	s.cancel()
	<-s.life.Done()
	if err := proc.SurvivorsIn(context.Cause(s.life)); err != nil {
		return fmt.Errorf("the service %q did not end: %w", s.name, err)
	}
	return nil
}

func (s *service) failure(what string) error {
	end := lastLines(strings.TrimSpace(s.output.End()), 15) + explainDenial(confine.Denied(s.confinement, s.output.End()))
	return fmt.Errorf("the service %q %s\n%s", s.name, what, strings.TrimSpace(end+"\nits log: "+s.output.LogPath()))
}

func (s *service) awaitReady(ctx context.Context, pool *proc.Pool, probe proc.Command, timeout time.Duration) error {
	waiting := proc.NewTimer(ctx, timeout, context.DeadlineExceeded)
	defer waiting.Close()
	defer context.AfterFunc(s.life, waiting.Close)()
	probe.Retry = readyInterval
	switch _, err := pool.Run(waiting, probe); {
	case err == nil:
		return nil
	case waiting.Err() == nil || proc.SurvivorsIn(err) != nil:
		return fmt.Errorf("cannot tell whether the service %q is ready: %w", s.name, err)
	}
	if cause := cmp.Or(context.Cause(ctx), context.Cause(s.life)); cause != nil {
		return cause
	}
	return s.failure(fmt.Sprintf("was not ready after %v; a longer timeout on it gives it more time", timeout))
}
