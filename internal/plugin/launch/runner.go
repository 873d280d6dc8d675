package launch

import (
	"bytes"
	"context"
	"io"
	"sync"

	"github.com/flow/flow/internal/proc"
	"github.com/flow/flow/internal/tail"
)

// A keptProcess is a go-plugin runner that puts the plugin under a keeper.
type keptProcess struct {
	pool    *proc.Pool
	command proc.Command
	stdout  io.ReadCloser
	stderr  tail.Buffer

	mu      sync.Mutex
	process *proc.Process
	killed  bool

	done chan struct{} // closed once exit and err are set
	exit proc.Exit
	err  error
}

func newKeptProcess(pool *proc.Pool, command proc.Command) *keptProcess {
	return &keptProcess{pool: pool, command: command, stderr: tail.Buffer{Size: 256 << 10}, done: make(chan struct{})}
}

func (k *keptProcess) Start(context.Context) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.killed {
		return proc.ErrKilled
	}
	reader, writer := io.Pipe()
	k.stdout = reader
	k.command.Stdout = &handshakeWriter{handshake: writer, rest: &k.stderr}
	k.command.Stderr = &k.stderr
	if k.process, k.err = k.pool.Start(k.command); k.err != nil {
		return k.err
	}
	go func() {
		k.exit, k.err = k.process.Wait()
		close(k.done)
		writer.Close()
	}()
	return nil
}

func (k *keptProcess) kill() {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.killed = true
	if k.process != nil {
		k.process.Kill()
	}
}

func (k *keptProcess) Kill(context.Context) error {
	k.kill()
	return nil
}

func (k *keptProcess) Wait(context.Context) error {
	<-k.done
	return k.err
}

// ID is empty until the process has started, which tells go-plugin that there is nothing to kill.
func (k *keptProcess) ID() string {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.process == nil {
		return ""
	}
	return k.Name()
}

func (k *keptProcess) Name() string                    { return k.command.Args[0] }
func (k *keptProcess) Stdout() io.ReadCloser           { return k.stdout }
func (k *keptProcess) Stderr() io.ReadCloser           { return io.NopCloser(&bytes.Reader{}) }
func (k *keptProcess) Diagnose(context.Context) string { return "" }

func (k *keptProcess) PluginToHost(network, address string) (string, string, error) {
	return network, address, nil
}

func (k *keptProcess) HostToPlugin(network, address string) (string, string, error) {
	return network, address, nil
}

// A handshakeWriter shows go-plugin only the first line of a plugin's output,
// because its reader gives up on a long line and the plugin would then block.
type handshakeWriter struct {
	handshake io.WriteCloser
	rest      io.Writer
	written   int
	done      bool
}

func (w *handshakeWriter) Write(p []byte) (int, error) {
	const longest = 8 << 10
	if w.done {
		return w.rest.Write(p)
	}
	line, rest, ended := bytes.Cut(p, []byte("\n"))
	line = line[:min(len(line), longest-w.written)]
	w.written += len(line)
	if _, err := w.handshake.Write(line); err != nil {
		return 0, err
	}
	if ended || w.written == longest {
		w.done = true
		w.handshake.Close()
	}
	_, err := w.rest.Write(rest)
	return len(p), err
}
