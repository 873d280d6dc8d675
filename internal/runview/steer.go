package runview

import (
	"fmt"
	"strings"
	"time"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/words"
)

// A Message is a person's word to the run's agents, with what has become of it.
type Message struct {
	*event.Message
	Seq  int64
	Time time.Time
	// HeardBy has the paths of the stages whose agents have got it. It is empty while the message waits.
	HeardBy []string
}

func (r *Run) tell(e event.Event, message *event.Message) {
	r.Messages = append(r.Messages, &Message{Message: message, Seq: e.Seq, Time: e.Time})
	whom := "the agent"
	if message.To != "" {
		whom = message.To
	}
	r.note(nil, e, Note{Text: fmt.Sprintf("a message for %s: %s", whom, strings.TrimSpace(message.Text))})
}

func (r *Run) hear(e event.Event, heard *event.Heard) {
	for _, message := range r.Messages {
		if message.ID == heard.ID {
			message.HeardBy = append(message.HeardBy, e.Stage)
		}
	}
	r.note(nil, e, Note{Text: e.Stage + " has got the message"})
}

func (r *Run) attach(e event.Event, attach *event.Attach) {
	r.attached = true
	r.note(nil, e, Note{Text: fmt.Sprintf("a person opened the conversation of %s in %s", e.Stage, attach.Runtime)})
}

// fork begins the run's own clock and its own spending. The attempts before it keep what they took in the first run.
func (r *Run) fork(e event.Event, fork *event.Fork) {
	r.ForkOf, r.root.Spent = fork, Spent{}
	r.checkouts.dir = fork.Dirs[""]
	r.note(nil, e, Note{Text: ForkText(fork)})
	if warning := StaleText(fork); warning != "" {
		r.note(nil, e, Note{Text: warning, Warning: true})
	}
	r.Noted = nil // a view of the launch tells of both
}

// Inherited says that the record with this number is a copy of one from the run that this one is a fork of.
func (r *Run) Inherited(seq int64) bool { return r.ForkOf != nil && seq < r.ForkOf.Seq }

// ForkText says where a run has branched off.
func ForkText(fork *event.Fork) string {
	text := fmt.Sprintf("forked from run %s at %s", fork.ID, fork.ForkPoint)
	if len(fork.Input) > 0 {
		text += ", with new input: " + words.Some(fork.Input)
	}
	return text
}

// StaleText warns of the results that a fork's new input has not shaped. It is empty if there are none.
func StaleText(fork *event.Fork) string {
	if len(fork.Stale) == 0 {
		return ""
	}
	return "these stages ran with the earlier input, and their results stand: " + words.Some(fork.Stale)
}

// LastRejection is what a person is told at a question whose Last is set.
const LastRejection = "No correction is left, so a rejection stops the run. " +
	"A resume then gives your feedback to the agent."
