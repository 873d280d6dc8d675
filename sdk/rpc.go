package sdk

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"sync/atomic"
)

// An RPC speaks JSON-RPC 2.0 with a [Process], one message a line. Its methods are for one goroutine, except
// for Request and Notify. The handler runs inside them, in the order of the tool's messages, so a plugin's
// state needs no lock.
type RPC struct {
	process  *Process
	handle   RPCHandler
	requests atomic.Int64
}

// An RPCHandler hears the tool's notifications and requests. It returns the result of a request, or nil
// to refuse it, so that the tool never waits for an answer. It must not wait for the tool either.
type RPCHandler func(RPCMessage) (result any)

// An RPCMessage is a request, a response or a notification. A notification has no ID, and a response no Method.
type RPCMessage struct {
	ID     json.RawMessage `json:"id,omitempty"`
	Method string          `json:"method,omitempty"`
	Params json.RawMessage `json:"params,omitempty"`
	Result json.RawMessage `json:"result,omitempty"`
	Error  *RPCError       `json:"error,omitempty"`
}

// An RPCError is the response to a request that has failed.
type RPCError struct {
	Code    int             `json:"code"`
	Message string          `json:"message"`
	Data    json.RawMessage `json:"data,omitempty"`
}

func (e *RPCError) Error() string { return e.Message }

// outgoing is an [RPCMessage] whose values are not encoded yet.
type outgoing struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id,omitempty"`
	Method  string          `json:"method,omitempty"`
	Params  any             `json:"params,omitempty"`
	Result  any             `json:"result,omitempty"`
	Error   *RPCError       `json:"error,omitempty"`
}

// NewRPC takes over a process. The caller must close the RPC in its place.
func NewRPC(process *Process, handle RPCHandler) *RPC { return &RPC{process: process, handle: handle} }

func (r *RPC) send(m outgoing) {
	m.Version = "2.0"
	r.process.Send(m)
}

// Notify sends a notification.
func (r *RPC) Notify(method string, params any) { r.send(outgoing{Method: method, Params: params}) }

// Request makes a request without waiting, and returns the ID that its response will have.
func (r *RPC) Request(method string, params any) (id string) {
	id = strconv.FormatInt(r.requests.Add(1), 10)
	r.send(outgoing{ID: json.RawMessage(id), Method: method, Params: params})
	return id
}

// Call makes a request, and decodes the response into result unless that is nil. It passes over the
// responses to other requests. The error is an [*RPCError] if the tool refuses, and otherwise that of [RPC.Next].
func (r *RPC) Call(ctx context.Context, method string, params, result any) error {
	for id := r.Request(method, params); ; {
		m, err := r.Next(ctx)
		switch {
		case err != nil:
			return err
		case m.Method != "" || string(m.ID) != id:
			continue
		case m.Error != nil:
			return m.Error
		case result == nil:
			return nil
		}
		if err := json.Unmarshal(m.Result, result); err != nil {
			return fmt.Errorf("%s's response to %s: %w", r.process.program.Name, method, err)
		}
		return nil
	}
}

// Next waits for one message, which the handler has heard unless it is a response. It
// fails with the cause of ctx, or with [Process.BrokeOff] once the tool has ended.
func (r *RPC) Next(ctx context.Context) (RPCMessage, error) {
	for {
		select {
		case <-ctx.Done():
			return RPCMessage{}, context.Cause(ctx)
		case line, open := <-r.process.Lines():
			if !open {
				return RPCMessage{}, r.process.BrokeOff(r.process.program.Name + " ended without an answer")
			}
			var m RPCMessage
			if json.Unmarshal(line, &m) == nil { // A script that wraps the tool may print other things.
				r.hear(m)
				return m, nil
			}
		}
	}
}

func (r *RPC) hear(m RPCMessage) {
	const methodNotFound = -32601
	if m.Method == "" {
		return
	}
	switch result := r.handle(m); {
	case m.ID == nil:
	case result == nil:
		r.send(outgoing{ID: m.ID, Error: &RPCError{Code: methodNotFound, Message: "nobody is there to answer"}})
	default:
		r.send(outgoing{ID: m.ID, Result: result})
	}
}

// Close ends the tool as [Process.Close] does, but the handler hears its last words.
func (r *RPC) Close() {
	r.process.CloseInput()
	for err := error(nil); err == nil; {
		_, err = r.Next(context.Background())
	}
}
