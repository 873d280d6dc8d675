package mcp

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"sync"

	"github.com/flow/flow/sdk"
)

// RelayCommand and a socket's path, as its arguments, make the flow executable call [Relay].
const RelayCommand = "__relay"

// passVariable holds what a relay must say first. The socket's folder keeps other users
// out, and this keeps out the user's other agents, whose sandboxes hide it from them.
const passVariable = "FLOW_RELAY_PASS"

// A Listener serves one agent's CLI, through a relay that the CLI starts as a server on stdio.
// That needs no port, passes no proxy, and is the one transport that every CLI has.
type Listener struct {
	socket, pass string
	stop         context.CancelFunc
	serving      sync.WaitGroup
}

// Listen serves on a new Unix socket, until ctx ends or the listener is closed. The socket's
// folder must be closed to other users, and the caller removes it.
func (s *Server) Listen(ctx context.Context, socket string) (*Listener, error) {
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: socket})
	if err != nil {
		return nil, err
	}
	listener.SetUnlinkOnClose(false) // By then the agent may have made the path lead elsewhere.
	l := &Listener{socket: socket, pass: rand.Text()}
	ctx, l.stop = context.WithCancel(ctx)
	context.AfterFunc(ctx, func() { listener.Close() })
	l.serving.Go(func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			l.serving.Go(func() { l.serve(ctx, s, conn) })
		}
	})
	return l, nil
}

func (l *Listener) serve(ctx context.Context, s *Server, conn net.Conn) {
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	said := make([]byte, len(l.pass))
	if _, err := io.ReadFull(conn, said); err == nil && subtle.ConstantTimeCompare(said, []byte(l.pass)) == 1 {
		_ = s.Serve(ctx, conn, conn) // The CLI reports a connection that breaks.
	}
}

// Client returns how a CLI reaches the listener, given the flow executable.
func (l *Listener) Client(name, executable string) sdk.MCPServer {
	return sdk.MCPServer{
		Name: name, Run: []string{executable, RelayCommand, l.socket}, Env: map[string]string{passVariable: l.pass},
	}
}

// Close cancels the calls that are under way, and waits for them. It may be called more than once.
func (l *Listener) Close() {
	l.stop()
	l.serving.Wait()
}

// Relay connects two streams to a [Listener], until that hangs up.
func Relay(socket string, in io.Reader, out io.Writer) error {
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: socket})
	if err != nil {
		return fmt.Errorf("cannot reach the run, whose tools last as long as one agent call: %w", err)
	}
	defer conn.Close()
	if _, err := io.WriteString(conn, os.Getenv(passVariable)); err != nil {
		return err
	}
	go func() {
		_, _ = io.Copy(conn, in) // If this fails, so does the other direction.
		_ = conn.CloseWrite()
	}()
	if answered, _ := io.Copy(out, conn); answered == 0 {
		return errors.New("the run has not answered: its tools are only for the agent that it has given them to")
	}
	return nil
}
