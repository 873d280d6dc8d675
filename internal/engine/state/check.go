package state

import (
	"errors"
	"fmt"

	"github.com/flow/flow/host/event"
)

// maxItems is more than the largest value can hold.
const maxItems = 1 << 24

// Check returns an error if the event cannot follow those before it. It changes nothing.
func (s *State) Check(e event.Event) error {
	if _, launch := e.Body.(*event.Launch); s.Launch == nil && !launch {
		return errors.New("the first record is not a launch")
	}
	if start, ok := e.Body.(*event.StageStart); ok {
		return s.checkStart(e.Stage, start)
	}
	if s.FrameOf(e.Stage) == nil {
		return fmt.Errorf("%q is in a subflow that is not under way", e.Stage)
	}
	switch body := e.Body.(type) {
	case *event.Closing:
		if s.FrameAt(e.Stage) == nil {
			return fmt.Errorf("the subflow %q is not under way", e.Stage)
		}
	case *event.Pause, *event.PauseEnd:
		if s.End != nil {
			return errors.New("the run has ended")
		}
	case *event.StageEnd:
		return s.FrameOf(e.Stage).checkAppend(body)
	case *event.FanOut:
		return checkFanOut(e.Stage, body)
	case *event.Checkpoint:
		return s.checkCheckpoint(e.Stage, body)
	case *event.Merge:
		if s.Checkouts[body.Checkout] == nil {
			return fmt.Errorf("the run has never entered %s", body.Checkout)
		}
	case *event.MergeEnd:
		if c := s.Checkouts[body.Checkout]; c == nil || c.Merge.Plan == nil {
			return fmt.Errorf("no merge into %s has begun", body.Checkout)
		}
	case *event.Conversation:
		return s.checkCall(body.Call)
	case *event.Usage:
		return s.checkCall(body.Call)
	case *event.Activity:
		return s.checkCall(body.Call)
	case *event.Heard:
		return s.checkCall(body.Call)
	case *event.CallEnd:
		return s.checkCall(body.Call)
	}
	return nil
}

func (s *State) checkStart(path string, start *event.StageStart) error {
	outer, needsOuter := s.Stages[start.Parent], start.Branch || start.Item != nil
	if needsOuter && outer == nil || s.FrameAt(s.subflowOf(start)) == nil || s.holds(path, start.Parent) {
		return fmt.Errorf("%q is in %q, which is not under way", path, start.Parent)
	}
	if item := start.Item; item != nil {
		if fanOut := outer.Work.FanOut; fanOut == nil || item.Index < 0 || item.Index >= fanOut.Count {
			return fmt.Errorf("%q has no item %d", start.Parent, item.Index)
		}
	}
	return nil
}

func (f *Frame) checkAppend(end *event.StageEnd) error {
	for name := range end.Append {
		if _, known := f.Data[name]; !known {
			return fmt.Errorf("there is no data %q to append to", name)
		}
	}
	return nil
}

func checkFanOut(path string, fanOut *event.FanOut) error {
	if fanOut.Count < 0 || fanOut.Count > maxItems {
		return fmt.Errorf("%q cannot have %d items", path, fanOut.Count)
	}
	for _, index := range fanOut.Kept {
		if index < 0 || index >= fanOut.Count {
			return fmt.Errorf("%q has no item %d", path, index)
		}
	}
	return nil
}

func (s *State) checkCall(number int) error {
	if s.calls[number] == nil {
		return fmt.Errorf("call %d is not under way", number)
	}
	return nil
}

func (s *State) checkCheckpoint(path string, c *event.Checkpoint) error {
	switch {
	case c.When == event.Entering || c.When == event.Failing:
	case s.Checkouts[c.Checkout] == nil:
		return fmt.Errorf("the run has never entered %s", c.Checkout)
	case c.When == event.AfterStage && (s.Stage(path).Work.Open == nil || c.Changes == nil):
		return fmt.Errorf("%q has no checkpoint before it", path)
	}
	return nil
}
