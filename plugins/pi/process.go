package pi

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/flow/flow/sdk"
)

const exitLimit = time.Second // for an idle Pi to exit by itself

// A process is the running CLI.
type process struct {
	// stop sends SIGTERM, on which Pi ends its commands. It is killed if that takes too long.
	stop context.CancelCauseFunc

	stdin    io.WriteCloser
	stderr   *sdk.StderrWriter
	nextLine func() ([]byte, error, bool)
	release  func()
	exited   chan struct{}
}

func startProcess(ctx context.Context, s sdk.Settings, args, env []string, emit func(sdk.Event)) (*process, error) {
	ctx, stop := context.WithCancelCause(ctx)
	p := &process{stop: stop, stderr: sdk.NewStderrWriter(emit), exited: make(chan struct{})}
	output, stdout := io.Pipe()
	cmd := s.Command(ctx, tool.Name, args...)
	cmd.Env = append(slices.DeleteFunc(cmd.Env, fromOuterAgent), env...)
	cmd.Stdout, cmd.Stderr = stdout, p.stderr

	var err error
	if p.stdin, err = cmd.StdinPipe(); err == nil {
		err = cmd.Start()
	}
	if err != nil {
		stop(nil)
		return nil, err
	}
	next, stopReading := iter.Pull2(sdk.Lines(output))
	p.nextLine, p.release = next, func() {
		stopReading()
		output.Close()
	}
	go func() {
		defer close(p.exited)
		exit := cmd.Wait()
		if ctx.Err() != nil {
			exit = context.Cause(ctx)
		}
		stdout.CloseWithError(p.brokeOff(exit))
	}()
	return p, nil
}

// brokeOff is the error for whoever still expects a line from a CLI that has ended.
func (p *process) brokeOff(exit error) error {
	message := "pi ended early"
	if exit != nil {
		message += fmt.Sprintf(" (%v)", exit)
	}
	if printed := strings.TrimSpace(p.stderr.String()); printed != "" {
		message += ": " + printed
	}
	return errors.New(message)
}

// send writes in the background, since Pi may not read until its own output is
// read. A write fails only if Pi has gone, and then next tells why.
func (p *process) send(in input) {
	go func() { _ = json.NewEncoder(p.stdin).Encode(in) }()
}

// next returns a line of output, which is valid until the following one.
func (p *process) next() ([]byte, error) {
	line, err, ok := p.nextLine()
	if !ok {
		return nil, io.ErrUnexpectedEOF
	}
	return line, err
}

// close ends the CLI, which abandons any work, and waits for a limited time.
func (p *process) close() {
	p.stdin.Close()
	defer time.AfterFunc(exitLimit, func() { p.stop(nil) }).Stop()
	for _, err := p.next(); err == nil; {
		_, err = p.next()
	}
	p.release()
	<-p.exited
	p.stop(nil)
}
