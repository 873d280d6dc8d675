package claude

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"sync"
	"time"
)

const (
	reportLimit = time.Second     // for an interrupted CLI to say what it spent
	exitLimit   = 5 * time.Second // for a finished CLI to exit by itself
)

// A process is the running CLI. Whichever way it is told to end, output ends in bounded time.
type process struct {
	output *io.PipeReader
	exited chan error

	// stop sends SIGINT, on which the CLI ends its commands and saves the
	// conversation. It is killed if that takes too long.
	stop context.CancelFunc

	stdin        io.WriteCloser
	writing      sync.Mutex
	interrupting sync.Once
}

// start runs the CLI and gives it its first inputs.
func start(p profile, in invocation, stderr io.Writer, inputs ...input) (*process, error) {
	ctx, stop := context.WithCancel(context.Background())
	output, stdout := io.Pipe()
	cmd := p.command(ctx, in.args...)
	cmd.Env = append(cmd.Env, in.env...)
	cmd.Stdout, cmd.Stderr = stdout, stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	stdin, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		stop()
		return nil, err
	}
	cli := &process{output: output, exited: make(chan error, 1), stop: stop, stdin: stdin}
	go func() {
		cli.exited <- cmd.Wait()
		stdout.Close()
	}()
	cli.send(inputs...)
	return cli, nil
}

// send writes in the background, since the CLI may not read until its own output
// is read. It waits for the previous send, which keeps inputs in order.
func (c *process) send(inputs ...input) {
	c.writing.Lock()
	go func() {
		defer c.writing.Unlock()
		for _, in := range inputs {
			// A write fails only if the CLI has gone, and its output tells why.
			_ = json.NewEncoder(c.stdin).Encode(in)
		}
	}()
}

// interrupt ends the work at once and asks for the totals, on which the reader
// calls stop. A bare SIGINT reports none if it comes between turns.
func (c *process) interrupt() {
	c.interrupting.Do(func() {
		time.AfterFunc(reportLimit, c.stop)
		go c.send(askInterrupt, askClosingUsage)
	})
}

// finish lets a CLI with nothing left to do exit by itself.
func (c *process) finish() {
	c.stdin.Close()
	time.AfterFunc(exitLimit, c.stop)
}

// wait discards what output is left, and returns how the CLI ended.
func (c *process) wait() error {
	c.stop()
	c.output.Close()
	return <-c.exited
}
