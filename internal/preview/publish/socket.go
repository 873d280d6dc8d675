package publish

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"github.com/flow/flow/internal/filelock"
	"github.com/flow/flow/internal/plugin/launch"
)

// A push reaches a monitor through a socket. A session's path may be too long for
// one, so it is in a private temporary folder, which the monitor's lock file names.
const socketName = "monitor.sock"

func listen(dir string, lock filelock.Lock) (net.Listener, error) {
	removeSocket(dir) // of a monitor that was killed
	private, err := os.MkdirTemp(launch.SocketRoot(), "flow-")
	if err != nil {
		return nil, err
	}
	path := filepath.Join(private, socketName)
	listener, err := net.Listen("unix", path)
	if err == nil {
		_, err = lock.WriteString(path)
		err = errors.Join(err, lock.Truncate(int64(len(path))))
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(private))
	}
	return listener, nil
}

// removeSocket clears away what a monitor that was killed has left. It needs the lock.
func removeSocket(dir string) {
	content, _ := os.ReadFile(monitorLock(dir))
	path := string(content)
	if filepath.Base(path) != socketName {
		return
	}
	// One that still answers is that of the session from which this one was copied.
	if conn, err := net.Dial("unix", path); err == nil {
		conn.Close()
	} else if errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, os.ErrNotExist) {
		os.Remove(path)
		_ = syscall.Rmdir(filepath.Dir(path))
	}
}

func dialMonitor(dir string) (net.Conn, error) {
	if !monitored(dir) {
		return nil, os.ErrNotExist
	}
	path, err := os.ReadFile(monitorLock(dir))
	if err != nil {
		return nil, err
	}
	return net.Dial("unix", string(path))
}

type reply struct {
	Pushed       Pushed
	Error        string
	RenderFailed bool
}

func askMonitor(ctx context.Context, conn net.Conn, push Push) (pushed Pushed, err error) {
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	var r reply
	if err = json.NewEncoder(conn).Encode(push); err == nil {
		err = json.NewDecoder(conn).Decode(&r)
	}
	switch {
	case err != nil:
		return pushed, cmp.Or(context.Cause(ctx), fmt.Errorf("the session's monitor went away; push again: %w", err))
	case r.RenderFailed:
		return pushed, &RenderError{Err: errors.New(r.Error)}
	case r.Error != "":
		return pushed, errors.New(r.Error)
	}
	return r.Pushed, nil
}

func (m *monitor) serve(ctx context.Context, listener net.Listener) {
	var pushes sync.WaitGroup
	defer pushes.Wait()
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		pushes.Go(func() { m.answer(ctx, conn) })
	}
}

func (m *monitor) answer(ctx context.Context, conn net.Conn) {
	defer conn.Close()
	var push Push
	_ = conn.SetReadDeadline(time.Now().Add(10 * time.Second))
	if json.NewDecoder(conn).Decode(&push) != nil {
		return
	}
	_ = conn.SetReadDeadline(time.Time{})
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		_, _ = io.Copy(io.Discard, conn) // returns when the asker goes away
		cancel()
	}()

	m.lastUsed.Store(new(time.Now()))
	pushed, err := m.PushHere(ctx, push)
	r := reply{Pushed: pushed}
	if err != nil {
		_, r.RenderFailed = errors.AsType[*RenderError](err)
		r.Error = err.Error()
	}
	_ = json.NewEncoder(conn).Encode(r)
}
