package stage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/flow/flow/internal/proc"
	"github.com/flow/flow/internal/tail"
)

// A service is a program that runs beside stages.
type service struct {
	name string
	log  string
	end  tail.Buffer // of its output

	life   context.Context // ends once the program and all that it started have
	cancel context.CancelFunc
}

func (v *Visit) startService(name string, command proc.Command) *service {
	log := v.Journal.CreateLog(v.Path)
	s := &service{name: name, log: log.Path(), end: tail.Buffer{Size: 4 << 10}}
	stdout, stderr := v.Redactor.Writer(io.MultiWriter(log, &s.end)), v.Redactor.Writer(io.MultiWriter(log, &s.end))
	command.Stdout, command.Stderr = stdout, stderr
	// It outlives the stage that starts it.
	ctx, cancel := context.WithCancel(context.Background())
	life, die := context.WithCancelCause(context.Background())
	s.life, s.cancel = life, cancel
	go func() {
		exit, err := v.Pool.Run(ctx, command)
		if err = errors.Join(cmp.Or(stdout.Flush(), stderr.Flush(), log.Close()), err); err != nil {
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
	end := lastLines(strings.TrimSpace(s.end.String()), 15)
	return fmt.Errorf("the service %q %s\n%s", s.name, what, strings.TrimSpace(end+"\nits log: "+s.log))
}

func (s *service) awaitReady(ctx context.Context, pool *proc.Pool, probe proc.Command, timeout time.Duration) error {
	waiting, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	defer context.AfterFunc(s.life, cancel)()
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
