// Package mcp gives agents flow's tools through the Model Context Protocol. A [Server] speaks the protocol on a
// stream, [Previews] makes the tools that render, and [Listen] and [Relay] connect an agent's CLI to a run.
//
// It has only the part of the protocol that tools need. The official SDK would add a quarter of a
// millisecond to each start of flow, which starts itself for every keeper and plugin.
package mcp

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/flow/flow/internal/plainjson"
	"github.com/flow/flow/internal/version"
	"github.com/flow/flow/sdk"
)

// protocolVersions are those that the server speaks, the newest first. Later clients fall back on them.
var protocolVersions = []string{"2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"}

// The error codes of JSON-RPC.
const (
	parseError     = -32700
	invalidRequest = -32600
	methodNotFound = -32601
	invalidParams  = -32602
)

const (
	longestMessage = 16 << 20
	// progressInterval is well below the minute after which some clients give up on a silent call.
	progressInterval = 10 * time.Second
)

// A Server offers tools. It may serve several clients at once.
type Server struct {
	Instructions string // for the model, about the tools as a whole
	Tools        []Tool
}

// A session is one client's connection.
type session struct {
	*Server

	writing sync.Mutex
	out     io.Writer

	calls   sync.WaitGroup
	cancels sync.Map // of the calls that are under way, by their request's id
}

// Serve answers the messages in a stream until that or ctx ends. It then cancels the calls that are
// under way, and waits for them. If ctx has ended it, the caller should close the stream.
func (s *Server) Serve(ctx context.Context, in io.Reader, out io.Writer) error {
	client := &session{Server: s, out: out}
	defer client.calls.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	scanner, lines := bufio.NewScanner(in), make(chan []byte)
	scanner.Buffer(nil, longestMessage)
	go func() {
		defer close(lines)
		for ctx.Err() == nil && scanner.Scan() {
			select {
			case lines <- bytes.Clone(scanner.Bytes()):
			case <-ctx.Done():
			}
		}
	}()
	for {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case line, open := <-lines:
			if !open && errors.Is(scanner.Err(), bufio.ErrTooLong) {
				return fmt.Errorf("a message is over the limit of %d MiB", longestMessage>>20)
			} else if !open {
				return scanner.Err()
			}
			client.receive(ctx, line)
		}
	}
}

// params has those of all the methods that the server knows.
type params struct {
	ProtocolVersion string          `json:"protocolVersion"`
	RequestID       json.RawMessage `json:"requestId"`
	Name            string          `json:"name"`
	Arguments       json.RawMessage `json:"arguments"`
	Meta            struct {
		ProgressToken json.RawMessage `json:"progressToken"`
	} `json:"_meta"`
}

func (s *session) receive(ctx context.Context, line []byte) {
	var m sdk.RPCMessage
	var p params
	switch {
	case len(bytes.TrimSpace(line)) == 0:
	case !json.Valid(line):
		s.refuse(json.RawMessage("null"), parseError, "the message is not JSON; send one object on each line")
	case json.Unmarshal(line, &m) != nil:
		s.refuse(json.RawMessage("null"), invalidRequest, "the message is no JSON-RPC request, and batches are not taken")
	case m.Method == "": // The server asks nothing, so it has no use for a response.
	case m.Params != nil && json.Unmarshal(m.Params, &p) != nil:
		s.refuse(m.ID, invalidParams, "the params do not fit "+m.Method)
	case m.ID != nil:
		s.answer(ctx, m, p)
	case m.Method == "notifications/cancelled":
		if cancel, running := s.cancels.Load(string(p.RequestID)); running {
			cancel.(context.CancelFunc)()
		}
	}
}

func (s *session) answer(ctx context.Context, m sdk.RPCMessage, p params) {
	switch m.Method {
	case "initialize":
		type info struct {
			Name    string `json:"name"`
			Version string `json:"version"`
		}
		s.send(sdk.RPCMessage{ID: m.ID, Result: encode(struct {
			ProtocolVersion string              `json:"protocolVersion"`
			Capabilities    map[string]struct{} `json:"capabilities"`
			ServerInfo      info                `json:"serverInfo"`
			Instructions    string              `json:"instructions,omitempty"`
		}{
			protocolVersions[max(0, slices.Index(protocolVersions, p.ProtocolVersion))],
			map[string]struct{}{"tools": {}}, info{"flow", version.Flow}, s.Instructions,
		})})
	case "ping":
		s.send(sdk.RPCMessage{ID: m.ID, Result: encode(struct{}{})})
	case "tools/list":
		s.send(sdk.RPCMessage{ID: m.ID, Result: encode(map[string][]Tool{"tools": s.Tools})})
	case "tools/call":
		s.call(ctx, m.ID, p)
	default:
		s.refuse(m.ID, methodNotFound, "there is no method "+m.Method)
	}
}

// call starts a tool. Its failure is a result, since the model is to read that and do better.
func (s *session) call(ctx context.Context, id json.RawMessage, p params) {
	i := slices.IndexFunc(s.Tools, func(t Tool) bool { return t.Name == p.Name })
	if i < 0 {
		s.refuse(id, invalidParams, fmt.Sprintf("there is no tool %q", p.Name))
		return
	}
	ctx, cancel := context.WithCancel(ctx)
	s.cancels.Store(string(id), cancel)
	s.calls.Go(func() {
		var progress sync.WaitGroup
		if p.Meta.ProgressToken != nil {
			progress.Go(func() { s.reportProgress(ctx, p.Meta.ProgressToken) })
		}
		content, err := s.Tools[i].call(ctx, p.Arguments)
		if err != nil {
			content = []Content{Text(err.Error())}
		}
		wanted := ctx.Err() == nil
		s.cancels.Delete(string(id))
		cancel()
		if progress.Wait(); wanted {
			s.send(sdk.RPCMessage{ID: id, Result: encode(struct {
				Content []Content `json:"content"`
				IsError bool      `json:"isError"`
			}{content, err != nil})})
		}
	})
}

func (s *session) reportProgress(ctx context.Context, token json.RawMessage) {
	for n := 1; ; n++ {
		select {
		case <-ctx.Done():
			return
		case <-time.After(progressInterval):
			s.send(sdk.RPCMessage{Method: "notifications/progress", Params: encode(struct {
				Token    json.RawMessage `json:"progressToken"`
				Progress int             `json:"progress"`
			}{token, n})})
		}
	}
}

// refuse answers a request with an error. A notification has no id, and gets no answer.
func (s *session) refuse(id json.RawMessage, code int, message string) {
	if id != nil {
		s.send(sdk.RPCMessage{ID: id, Error: &sdk.RPCError{Code: code, Message: message}})
	}
}

func (s *session) send(m sdk.RPCMessage) {
	line := encode(struct {
		Version string `json:"jsonrpc"`
		sdk.RPCMessage
	}{"2.0", m})
	s.writing.Lock()
	defer s.writing.Unlock()
	_, _ = s.out.Write(append(line, '\n')) // A client that has gone also ends the input.
}

func encode[T any](v T) json.RawMessage {
	encoded, _ := plainjson.Marshal(v) // The messages hold only text, numbers and valid JSON.
	return encoded
}
