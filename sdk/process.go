package sdk

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"
)

// A Process is a running tool that takes and gives lines of JSON. Its methods are safe for concurrent use.
// However it is told to end, its output ends in bounded time. The caller must close it.
type Process struct {
	program Program
	stop    context.CancelCauseFunc
	stdin   io.WriteCloser
	stderr  *StderrWriter

	lines chan []byte
	exit  error // It is set before lines is closed.

	mu      sync.Mutex
	written chan struct{} // It is closed once all that has been sent is written.
}

// Start runs a program, and emits its standard error unless emit is nil. The end of ctx stops
// it, so a plugin that must first ask its tool what it spent passes [context.WithoutCancel].
func (s Settings) Start(ctx context.Context, program Program, emit func(Event)) (*Process, error) {
	ctx, stop := context.WithCancelCause(ctx)
	p := &Process{program: program, stop: stop, stderr: NewStderrWriter(emit), lines: make(chan []byte)}
	output, stdout := io.Pipe()
	cmd := program.Command(ctx, s)
	cmd.Stdout, cmd.Stderr = stdout, p.stderr
	var err error
	if p.stdin, err = cmd.StdinPipe(); err == nil {
		err = cmd.Start()
	}
	if err != nil {
		stop(nil)
		return nil, err
	}
	go func() {
		p.exit = cmd.Wait()
		stdout.Close()
	}()
	go p.read(ctx, output)
	return p, nil
}

// read hands on the output until the tool has ended, and then notes why it was stopped, if it was.
func (p *Process) read(ctx context.Context, output io.Reader) {
	defer close(p.lines)
	for line, err := range Lines(output) {
		if err != nil {
			p.stop(fmt.Errorf("flow cannot read its output: %w", err))
			break
		}
		p.lines <- bytes.Clone(line)
	}
	_, _ = io.Copy(io.Discard, output)
	if cause := context.Cause(ctx); cause != nil && !errors.Is(cause, context.Canceled) {
		p.exit = cause
	}
}

// Lines gives each line of the tool's output, JSON or not. It is closed once the tool has ended.
func (p *Process) Lines() <-chan []byte { return p.lines }

// Send writes a message as a line of JSON, after those that were sent before it. It does not wait, since a tool
// may not read until its own output is read. A message that JSON cannot hold stops the tool.
func (p *Process) Send(message any) {
	line, err := json.Marshal(message)
	if err != nil {
		p.stop(fmt.Errorf("flow cannot write its input: %w", err))
		return
	}
	// A write fails only if the tool has gone, which the end of its output shows.
	p.inTurn(func() { _, _ = p.stdin.Write(append(line, '\n')) })
}

// inTurn does something to the tool's input in the background, once all that came before is done.
func (p *Process) inTurn(action func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	earlier, done := p.written, make(chan struct{})
	p.written = done
	go func() {
		defer close(done)
		if earlier != nil {
			<-earlier
		}
		action()
	}()
}

// CloseInput lets the tool exit by itself, and stops it if that takes longer than [Program.ExitLimit].
func (p *Process) CloseInput() {
	p.inTurn(func() { p.stdin.Close() })
	time.AfterFunc(cmp.Or(p.program.ExitLimit, time.Second), func() { p.stop(nil) })
}

// Stop sends [Program.StopSignal] and does not wait. [Process.BrokeOff] gives the first cause, which may be nil.
func (p *Process) Stop(cause error) { p.stop(cause) }

// Close closes the tool's input, and returns once it has ended. Lines that nobody has taken are lost.
func (p *Process) Close() {
	p.CloseInput()
	for range p.lines { //nolint:revive // A tool cannot end until its output has been read.
	}
}

// BrokeOff is [BrokeOff] for this tool, which it closes first.
func (p *Process) BrokeOff(message string) error {
	p.Close()
	return BrokeOff(message, p.exit, p.stderr)
}

// BrokeOff returns the failure of a tool that ended before it had said what it was asked.
// It adds to the message how the tool ended, and the end of its standard error.
func BrokeOff(message string, exit error, stderr *StderrWriter) error {
	if exit != nil {
		message += fmt.Sprintf(" (%v)", exit)
	}
	if printed := stderr.String(); printed != "" {
		message += ": " + printed
	}
	return &Failure{Kind: Other, Message: message}
}

// Dispatch decodes a tool's event as the type that a handler takes, and calls the handler with it.
func Dispatch[E any](handler func(E), data []byte) error {
	var event E
	if err := json.Unmarshal(data, &event); err != nil {
		return fmt.Errorf("the tool printed an event that flow cannot read: %w", err)
	}
	handler(event)
	return nil
}
