package state

import (
	"maps"
	"time"

	"github.com/flow/flow/host/event"
)

func (s *State) begin(at time.Time) {
	*s = State{
		Frame:     newFrame(),
		Subflows:  map[string]*Frame{},
		Checkouts: map[string]*Checkout{},
		Limits:    map[string]time.Time{},
		pauses:    map[string]*event.Pause{},
		underWay:  map[string]string{},
		Stages:    map[string]*Stage{},
		told:      map[string]bool{},
		started:   at,
		updated:   at,
		calls:     map[int]*call{},
	}
}

func (s *State) launch(launch *event.Launch, at time.Time) {
	if s.Launch == nil {
		s.Position, s.Dir = launch.First, launch.Dir
	}
	s.Launch, s.Data = launch, map[string]event.Value{}
	maps.Copy(s.Data, launch.Data)
	s.bounds = launch.Bounds
	resume := launch.Resume
	if resume == nil {
		return
	}
	if resume.Fork != nil {
		for _, c := range s.calls { // The runtime cannot fork a conversation in the middle of a call.
			c.conversation.State = ""
		}
		clear(s.calls)
		s.fork(resume.Fork, at)
	}
	if s.resume(resume); resume.Message != nil {
		s.tell(resume.Message)
	}
}

func (s *State) resume(resume *event.Resume) {
	// Whatever these calls had yet to report is lost.
	for _, c := range s.calls {
		s.Estimates.loseReply(c)
		s.countUnpriced(c)
	}
	clear(s.calls)
	clear(s.pauses)
	clear(s.underWay)
	// Whoever resumes a failed run may have signed in elsewhere. After a crash it goes on as it would have.
	if resume.After == event.Failed {
		clear(s.Limits)
	}
	if resume.Forgiven {
		s.Estimates.Charged = event.Amount{}
	}
	for _, stage := range s.Stages {
		if resume.Reloaded || len(resume.Data) > 0 {
			stage.Work.Changed, stage.Work.Admitted = true, false
		}
		if resume.After == event.Failed || resume.Fork != nil {
			stage.Work.Began = time.Time{}
		}
		stage.Work.open = stage.Work.open && resume.After == event.Waiting
		if resume.After == event.Failed {
			stage.Work.Retries = Retries{}
		}
		if stage.Work.Calls > 0 {
			stage.Work.Resumed = resume.Note
		}
	}
	s.resumeFrame("", &s.Frame, resume)
	for path, frame := range s.Subflows {
		s.resumeFrame(path, frame, resume)
	}
	s.End = nil
}

func (s *State) resumeFrame(path string, frame *Frame, resume *event.Resume) {
	if resume.Granted != "" && frame.Exceeded != "" {
		edge := frame.Edges[frame.Exceeded]
		edge.Granted++
		frame.Edges[frame.Exceeded] = edge
		if frame.rejection != nil { // The gate need not ask again, and can now send the work back.
			s.stage(Path(path, frame.Position)).Work.Verdict = frame.rejection
		}
	}
	if stage := s.Stages[Path(path, frame.Position)]; stage != nil && frame.Failure != "" {
		stage.Work.Resumed = resume.Note
	}
	// A run that crashed after a stage had decided its end still comes to that end.
	if resume.After == event.Failed {
		frame.Closing, frame.Failure, frame.Exceeded, frame.rejection = nil, "", "", nil
	}
}
