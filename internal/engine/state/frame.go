package state

import (
	"cmp"
	"slices"

	"github.com/flow/flow/host/event"
)

// A Frame is one workflow under way: the run's own, or a subflow.
type Frame struct {
	Start   *event.SubflowStart // nil in the run's own
	Closing *Closing            // nil until the finally stage is due

	Position string // the name of the stage that runs now or next, or "end"
	Failure  string // why the workflow must fail, once a stage has decided that
	Exceeded string
	Dir      string
	Data     map[string]event.Value // in a subflow, only what has been set
	Feedback []Feedback

	DataChanges   map[string]int           // how often stages have set each
	Edges         map[string]Edge          // by their stage's path and their outcome
	Conversations map[string]*Conversation // by name

	rejection *event.Verdict // a person's, if that is what has exceeded the bound
	bounds    map[string]int
	stages    []string // the paths of those that are written in a subflow, which end with it
}

// Closing is the end of a workflow that has a finally stage.
type Closing struct {
	End     event.Closing
	Done    bool   // the finally stage has ended
	Failure string // and why it failed
}

// An Edge counts how often an edge was taken.
type Edge struct {
	Total     int
	Exhausted int
	Streak    int // what counts against the bound: a gate's starts afresh
	Granted   int // by resumes, on top of the bound

	asked, corrected bool // a stage has asked for it; it has done so to correct work
}

// Feedback waits for the next agent stage.
type Feedback struct {
	Edge string
	event.Feedback
}

// Path returns what a name in a subflow is called in the whole run. The run's own workflow is the subflow "".
func Path(subflow, name string) string {
	if subflow == "" {
		return name
	}
	return subflow + "." + name
}

func newFrame() Frame {
	return Frame{
		Data: map[string]event.Value{}, DataChanges: map[string]int{},
		Edges: map[string]Edge{}, Conversations: map[string]*Conversation{},
	}
}

// FrameAt returns the frame of the subflow with this path, or nil.
func (s *State) FrameAt(subflow string) *Frame {
	if subflow == "" {
		return &s.Frame
	}
	return s.Subflows[subflow]
}

// FrameOf returns the frame of the workflow in which a stage is written.
func (s *State) FrameOf(stage string) *Frame { return s.FrameAt(s.Stage(stage).subflow) }

func (s *State) startSubflow(path string, start *event.SubflowStart) {
	s.stage(path).Work.Changed = false
	if frame := s.Subflows[path]; frame != nil {
		frame.Start, frame.bounds = start, start.Bounds
		return
	}
	caller, frame := s.FrameOf(path), newFrame()
	frame.Start, frame.Position, frame.bounds = start, start.First, start.Bounds
	frame.Dir, frame.Feedback = cmp.Or(start.Dir, caller.Dir), caller.Feedback
	s.Subflows[path] = &frame
}

// advance takes the frame past a stage that has ended, and leaves this feedback waiting.
func (f *Frame) advance(path string, end *event.StageEnd, waiting []Feedback) {
	f.setData(end)
	if f.Closing != nil {
		f.Closing.Done = true
		return
	}
	if end.MoveTo != "" {
		f.Dir = end.MoveTo
	}
	if end.Edge != nil {
		edge := f.Edges[end.Edge.Name]
		edge.asked, edge.corrected = true, edge.corrected || end.Corrects()
		f.Edges[end.Edge.Name] = edge
	}
	if end.Treatment == event.Fatal {
		f.Failure = end.Error
		if end.Edge != nil && end.Edge.Exhausted {
			f.Exceeded = end.Edge.Name
		}
		return
	}

	f.Position, f.Feedback = end.Next, waiting
	f.count(path, end)
	if end.Edge != nil && end.Feedback != nil {
		// An edge's newer word replaces its older one.
		f.Feedback = slices.DeleteFunc(slices.Clone(waiting), func(old Feedback) bool { return old.Edge == end.Edge.Name })
		f.Feedback = append(f.Feedback, Feedback{end.Edge.Name, *end.Feedback})
	}
}

func (f *Frame) setData(end *event.StageEnd) {
	for name, v := range end.Set {
		f.Data[name] = v
		f.DataChanges[name]++
	}
	for name, added := range end.Append {
		parts := f.Data[name].Parts
		if parts == nil {
			parts = []event.Value{f.Data[name]}
		}
		f.Data[name] = event.Value{Parts: append(parts, added)} // Whoever holds the earlier value sees only its own parts.
		f.DataChanges[name]++
	}
}

func (f *Frame) count(path string, end *event.StageEnd) {
	if asked := end.Edge; asked != nil {
		edge := f.Edges[asked.Name]
		if asked.Exhausted {
			edge.Exhausted++
		} else {
			edge.Total++
			edge.Streak++
		}
		f.Edges[asked.Name] = edge
	}
	if end.Skipped { // A gate that has not judged keeps its count.
		return
	}
	sentBack := end.Outcome == "rejected" && end.Treatment != event.Exhausted
	if (end.Kind == "gate" || end.Kind == "commit" || end.Kind == "merge") && !sentBack {
		f.resetStreak(path)
	}
}

// resetStreak starts the count of a stage's rejections afresh.
func (f *Frame) resetStreak(path string) {
	edge := f.Edges[path+".rejected"]
	edge.Streak, edge.Granted = 0, 0
	f.Edges[path+".rejected"] = edge
}
