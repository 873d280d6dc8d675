// Package devtools speaks the little of the Chrome DevTools Protocol that a screenshot needs,
// over the pipes of --remote-debugging-pipe, where each message is JSON that ends in a zero byte.
package devtools

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"sync"
)

// ErrClosed means that the browser has hung up.
var ErrClosed = errors.New("the browser has ended")

// A Session addresses the browser, or one of its pages. It is safe for concurrent use.
type Session struct {
	conn *conn
	id   string // empty for the browser
}

type conn struct {
	writing  sync.Mutex
	commands io.Writer
	closed   chan struct{}

	mu       sync.Mutex
	lastID   int
	waiting  map[int]chan<- message
	handlers map[subscription]func(json.RawMessage)
}

type subscription struct{ session, event string }

// A message is a command, the reply with the same ID, or an event, which has none.
type message struct {
	ID      int             `json:"id"`
	Session string          `json:"sessionId,omitempty"`
	Method  string          `json:"method"`
	Params  json.RawMessage `json:"params"`
	Result  json.RawMessage `json:"result,omitempty"`
	Error   struct {
		Message string `json:"message"`
	} `json:"error,omitzero"`
}

// Connect returns the browser's session, which lasts until replies ends.
func Connect(commands io.Writer, replies io.Reader) Session {
	c := &conn{
		commands: commands,
		closed:   make(chan struct{}),
		waiting:  map[int]chan<- message{},
		handlers: map[subscription]func(json.RawMessage){},
	}
	go c.read(bufio.NewReader(replies))
	return Session{conn: c}
}

// Attached returns the session with an id that [AttachToTarget] gave.
func (s Session) Attached(id string) Session { return Session{s.conn, id} }

// Closed is closed once the browser has hung up.
func (s Session) Closed() <-chan struct{} { return s.conn.closed }

// Forget drops the session's handlers.
func (s Session) Forget() {
	s.conn.mu.Lock()
	defer s.conn.mu.Unlock()
	maps.DeleteFunc(s.conn.handlers, func(to subscription, _ func(json.RawMessage)) bool { return to.session == s.id })
}

func (c *conn) read(replies *bufio.Reader) {
	defer close(c.closed)
	for {
		data, err := replies.ReadBytes(0)
		var m message
		if err != nil || json.Unmarshal(data[:len(data)-1], &m) != nil {
			return
		}
		c.mu.Lock()
		reply, handle := c.waiting[m.ID], c.handlers[subscription{m.Session, m.Method}]
		delete(c.waiting, m.ID)
		c.mu.Unlock()
		if reply != nil {
			reply <- m
		} else if handle != nil {
			handle(m.Params)
		}
	}
}

// send returns the channel on which the reply will come.
func (c *conn) send(command message) (<-chan message, error) {
	reply := make(chan message, 1)
	c.mu.Lock()
	c.lastID++
	command.ID, c.waiting[c.lastID] = c.lastID, reply
	c.mu.Unlock()

	data, err := json.Marshal(command)
	if err != nil {
		return nil, err
	}
	c.writing.Lock()
	defer c.writing.Unlock()
	if _, err := c.commands.Write(append(data, 0)); err != nil {
		return nil, ErrClosed
	}
	return reply, nil
}

// A Method is a command that takes P and returns R.
type Method[P, R any] string

// Call sends the command, and waits for its result.
func (m Method[P, R]) Call(ctx context.Context, s Session, params P) (result R, err error) {
	reply, err := m.send(s, params)
	if err != nil {
		return result, err
	}
	select {
	case <-ctx.Done():
		return result, context.Cause(ctx)
	case <-s.Closed():
		return result, ErrClosed
	case r := <-reply:
		if r.Error.Message != "" {
			return result, fmt.Errorf("the browser refused %s: %s", m, r.Error.Message)
		}
		return result, json.Unmarshal(r.Result, &result)
	}
}

// Do is Call for a command whose result does not matter.
func (m Method[P, R]) Do(ctx context.Context, s Session, params P) error {
	_, err := m.Call(ctx, s, params)
	return err
}

// Post sends the command without waiting, as a handler must. If the browser has ended, the next Call says so.
func (m Method[P, R]) Post(s Session, params P) { _, _ = m.send(s, params) }

func (m Method[P, R]) send(s Session, params P) (<-chan message, error) {
	encoded, err := json.Marshal(params)
	if err != nil {
		return nil, err
	}
	return s.conn.send(message{Session: s.id, Method: string(m), Params: encoded})
}

// An Event is a notice that carries P.
type Event[P any] string

// Handle sets the session's one handler of the event. Handlers run one at a time, in the order
// of their events, and no reply is read meanwhile.
func (e Event[P]) Handle(s Session, handle func(P)) {
	s.conn.mu.Lock()
	defer s.conn.mu.Unlock()
	s.conn.handlers[subscription{s.id, string(e)}] = func(data json.RawMessage) {
		var params P
		_ = json.Unmarshal(data, &params) // a field of an unforeseen type stays empty, and the rest still counts
		handle(params)
	}
}
