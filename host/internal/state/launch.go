package state

import (
	"maps"
	"time"

	"github.com/flow/flow/host/event"
)

func (s *State) begin(at time.Time) {
	*s = State{
		Stages:        map[string]*Stage{},
		Edges:         map[string]Edge{},
		Conversations: map[string]*Conversation{},
		started:       at,
		updated:       at,
		calls:         map[int]*call{},
	}
}

func (s *State) launch(launch *event.Launch) {
	if s.Launch == nil {
		s.Position, s.Dir = launch.First, launch.Dir
	}
	s.Launch, s.Data = launch, map[string]event.Value{}
	maps.Copy(s.Data, launch.Data)
	if launch.Resume != nil {
		s.resume(launch.Resume)
	}
}

func (s *State) resume(resume *event.Resume) {
	// Whatever these calls had yet to report is lost.
	for _, c := range s.calls {
		s.Ledger.Unpriced++
		s.stage(c.stage).Visit.Unpriced++
	}
	clear(s.calls)
	if resume.Forgiven {
		s.Ledger.Forgiven = s.Ledger.Unpriced
	}
	if resume.Granted != "" {
		edge := s.Edges[resume.Granted]
		edge.Granted++
		s.Edges[resume.Granted] = edge
	}
	if stage := s.Stages[s.Position]; stage != nil && (stage.Visit.Calls > 0 || s.Failure != "") {
		stage.Visit.Resumed = resume.Note
	}
	// A run that crashed after a stage had decided its end still comes to that end.
	if s.End != nil {
		s.End, s.Failure, s.Exceeded = nil, "", ""
	}
}
