package state

import (
	"cmp"
	"slices"
	"time"

	"github.com/flow/flow/host/event"
)

// A message is one that an agent may still have to hear.
//
// The first agent to hear it settles whom it is for. That is the agent alone, or if the agent
// is in a parallel stage or a for_each, one agent in each of the branches that have yet to end.
type message struct {
	*event.Message
	within string          // the path of the stage with whose visit it ends; empty until it is heard
	heard  map[string]bool // by the path of the branch
}

func (s *State) applySteering(e event.Event) {
	switch body := e.Body.(type) {
	case *event.Message:
		s.tell(body)
	case *event.Heard:
		s.hear(e.Stage, body.ID)
	case *event.Attach:
		s.attach(e.Stage, body)
	}
}

func (s *State) tell(told *event.Message) {
	s.messages, s.told[told.ID] = append(s.messages, &message{Message: told, heard: map[string]bool{}}), true
}

// WasTold says whether the message with this id is on record.
func (s *State) WasTold(id string) bool { return s.told[id] }

// MessagesFor returns the messages that a stage's agent has yet to hear, oldest first.
func (s *State) MessagesFor(path string) (due []*event.Message) {
	if len(s.messages) == 0 {
		return nil
	}
	lineage := s.lineage(path)
	within, branch := s.audience(lineage)
	for _, m := range s.messages {
		if (m.To == "" || slices.Contains(lineage, m.To)) && cmp.Or(m.within, within) == within && !m.heard[branch] {
			due = append(due, m.Message)
		}
	}
	return due
}

// lineage returns the path of a stage, and then those of the stages around it.
func (s *State) lineage(path string) (paths []string) {
	for path != "" && !slices.Contains(paths, path) {
		paths, path = append(paths, path), cmp.Or(s.Stage(path).start, &event.StageStart{}).Parent
	}
	return paths
}

// audience returns the outermost stage with branches in a lineage, and its innermost branch.
// Without any branch, both are the stage itself.
func (s *State) audience(lineage []string) (within, branch string) {
	for _, path := range lineage {
		if stage := s.Stage(path); stage.isBranch() {
			within, branch = stage.start.Parent, cmp.Or(branch, path)
		}
	}
	if branch == "" && len(lineage) > 0 {
		return lineage[0], lineage[0]
	}
	return within, branch
}

// hear drops the agent's answer so far, since that was given without the message.
func (s *State) hear(path, id string) {
	i := slices.IndexFunc(s.messages, func(m *message) bool { return m.ID == id })
	if i < 0 {
		return
	}
	m, work := s.messages[i], &s.stage(path).Work
	within, branch := s.audience(s.lineage(path))
	m.within, m.heard[branch] = within, true
	work.Told, work.Answer, work.Unfit = append(slices.Clip(work.Told), m.Message), nil, 0
}

// retireMessages drops those that were for the visit to a stage which has ended.
func (s *State) retireMessages(path string) {
	s.messages = slices.DeleteFunc(s.messages, func(m *message) bool { return m.within == path })
}

// unheard returns the texts of the messages that no agent has heard.
func (s *State) unheard() (texts []string) {
	for _, m := range s.messages {
		if m.within == "" && len(texts) < maxListed {
			texts = append(texts, m.Text)
		}
	}
	return texts
}

// attach forgets what the conversation holds, since the person may compact it.
func (s *State) attach(path string, attach *event.Attach) {
	s.attached = true
	if c := s.FrameOf(path).Conversations[attach.Conversation]; c != nil {
		c.State, c.Held = attach.State, nil
	}
}

// Conversations returns copies of those that can be continued, with the one that was used last in front.
func (s *State) Conversations() (all []Conversation) {
	add := func(frame *Frame) {
		for _, c := range frame.Conversations {
			if c.State != "" {
				all = append(all, *c)
			}
		}
	}
	add(&s.Frame)
	for _, frame := range s.Subflows {
		add(frame)
	}
	slices.SortFunc(all, func(a, b Conversation) int { return b.lastCall - a.lastCall })
	return all
}

// fork makes a new run of the records so far. It has spent nothing, and has yet to enter its checkouts.
func (s *State) fork(fork *event.Fork, at time.Time) {
	s.ForkOf, s.Undo, s.Question = fork, nil, nil
	s.started, s.elapsed, s.paused = at, 0, 0
	s.inheritedCalls, s.Ledger, s.Estimates.Charged = s.Ledger.Calls, Ledger{Calls: s.Ledger.Calls}, event.Amount{}
	clear(s.Limits)
	for subflow, dir := range fork.Dirs {
		if frame := s.FrameAt(subflow); frame != nil {
			frame.Dir = dir
			for _, c := range frame.Conversations {
				c.Inherited = true
			}
		}
	}
	for _, checkout := range s.Checkouts {
		checkout.Entered = false
	}
	for _, stage := range s.Stages {
		work := &stage.Work
		if work.Open != nil { // No checkpoint has the work that an answer would be about.
			work.Answer, work.Unfit = nil, 0
		}
		work.Open, work.Retries, work.Changed = nil, Retries{}, work.Changed || len(fork.Input) > 0
	}
}
