package stage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/flow/flow/internal/engine/state"
	"github.com/flow/flow/internal/lang/config"
	"github.com/flow/flow/internal/proc"
)

const (
	defaultReadyTimeout = time.Minute
	readyInterval       = 100 * time.Millisecond
)

// Services are those of one workflow under way. The zero value has none running.
// Only Port may be called concurrently.
type Services struct {
	running map[*config.Service]*service

	mu    sync.Mutex
	ports map[string]int
}

// promised holds the ports that services have been given and may have yet to bind.
var promised sync.Map

// Port returns a service's port, which stays the same until the process ends.
func (s *Services) Port(name string) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ports == nil {
		s.ports = map[string]int{}
	}
	for s.ports[name] == 0 {
		listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
		if err != nil {
			return 0, fmt.Errorf("cannot find a free port: %w", err)
		}
		defer listener.Close() // not before, so that the next try gets another
		port := listener.Addr().(*net.TCPAddr).Port
		if _, taken := promised.LoadOrStore(port, true); !taken {
			s.ports[name] = port
		}
	}
	return s.ports[name], nil
}

// Keep stops the services that are not wanted, and starts the others in order, each
// once the one before is ready. The context that it returns ends if one of them does.
func (s *Services) Keep(
	ctx context.Context, outside Site, wanted []*config.Service,
) (context.Context, context.CancelFunc, error) {
	if err := s.stopExcept(wanted); err != nil {
		return nil, nil, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	release := func() {
		// A death fails one stage. The next that wants the service starts it again.
		for written, running := range s.running {
			if running.life.Err() != nil && errors.Is(context.Cause(ctx), context.Cause(running.life)) {
				delete(s.running, written)
			}
		}
		cancel(nil)
	}
	for _, written := range wanted {
		if err := s.start(ctx, outside, written); err != nil {
			release()
			return nil, nil, err
		}
		life := s.running[written].life
		if life.Err() != nil {
			cancel(context.Cause(life))
			release()
			return nil, nil, context.Cause(life)
		}
		unwatch := context.AfterFunc(life, func() { cancel(context.Cause(life)) })
		context.AfterFunc(ctx, func() { unwatch() })
	}
	return ctx, release, nil
}

// Stop ends all the services, and waits for them. An error names the processes that could not be ended.
func (s *Services) Stop() error {
	err := s.stopExcept(nil)
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, port := range s.ports {
		promised.Delete(port)
	}
	return err
}

func (s *Services) stopExcept(wanted []*config.Service) (err error) {
	stopped, stopping := make(chan error), 0
	for written, running := range s.running {
		if !slices.Contains(wanted, written) {
			go func() { stopped <- running.stop() }()
			stopping++
			delete(s.running, written)
		}
	}
	for range stopping {
		err = errors.Join(err, <-stopped)
	}
	return err
}

func (s *Services) start(ctx context.Context, site Site, written *config.Service) error {
	if s.running[written] != nil {
		return nil
	}
	site.Path = state.Path(site.Subflow, "service."+written.Name)
	port, portErr := s.Port(written.Name)
	c, commandErr := planCommand(site, written.Command)
	probe, probeErr := site.Scope.Texts(written.Ready)
	timeout, timeoutErr := site.Scope.Duration(written.Timeout)
	if err := errors.Join(portErr, commandErr, probeErr, timeoutErr); err != nil {
		return err
	}
	// PORT wins over flow's own environment, and the service's env wins over PORT.
	command := c.program
	command.Env = slices.Insert(command.Env, len(site.Tools.Env), "PORT="+strconv.Itoa(port))
	started := startService(site, written.Name, command)
	if len(probe) > 0 {
		probe := proc.Command{Args: probe, Env: command.Env, Dir: command.Dir, Stdout: io.Discard, Stderr: io.Discard}
		if command.Confinement != nil { // it shares the service's temporary folder, which must outlive it
			probe.Confinement = command.Confinement.Beside()
		}
		if err := started.awaitReady(ctx, site.Tools.Pool, probe, cmp.Or(timeout, defaultReadyTimeout)); err != nil {
			return errors.Join(err, started.stop())
		}
	}
	if s.running == nil {
		s.running = map[*config.Service]*service{}
	}
	s.running[written] = started
	return nil
}
