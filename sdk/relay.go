package sdk

import (
	"slices"
	"strings"
	"sync"
)

// A Relay passes Request.Messages on to a tool that echoes each message of the user as it enters
// the conversation, and emits [Heard] for those echoes. It is safe for concurrent use, and must be stopped.
type Relay struct {
	messages <-chan Message
	emit     func(Event)
	send     func(text string)

	mu               sync.Mutex
	started, stopped bool
	unheard          []Message
	done             chan struct{}
}

// NewRelay returns a relay that calls send from a goroutine of its own. send must not wait.
func NewRelay(request Request, emit func(Event), send func(text string)) *Relay {
	return &Relay{messages: request.Messages, emit: emit, send: send, done: make(chan struct{})}
}

// Echo takes a text that the tool has added to the conversation as the user's, and says whether it is a message.
// The first is taken for the prompt, and only from then on are messages sent.
func (r *Relay) Echo(text string) (isMessage bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.started {
		r.started = true
		r.emit(Heard{})
		go r.pass()
	}
	r.unheard = slices.DeleteFunc(r.unheard, func(m Message) bool { // A tool may join several messages.
		before, after, found := strings.Cut(text, strings.TrimSpace(m.Text))
		if found {
			text, isMessage = before+after, true
			r.emit(Heard{ID: m.ID})
		}
		return found
	})
	return isMessage
}

func (r *Relay) pass() {
	for {
		select {
		case <-r.done:
			return
		case m := <-r.messages:
			r.mu.Lock()
			if !r.stopped {
				r.unheard = append(r.unheard, m)
				r.send(m.Text)
			}
			r.mu.Unlock()
		}
	}
}

// StopIfHeard stops the relay unless the tool has yet to echo a message, and says whether it did.
// It is for a tool that starts another turn for a message which comes too late for this one.
func (r *Relay) StopIfHeard() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.unheard) == 0 {
		r.stop()
	}
	return r.stopped
}

// Stop sends no more messages. It may be called more than once.
func (r *Relay) Stop() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.stop()
}

func (r *Relay) stop() {
	if !r.stopped {
		r.stopped = true
		close(r.done)
	}
}
