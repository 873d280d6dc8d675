package state

import (
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/flow/flow/host/event"
)

// A Stage is what the run knows of one stage, or of one item of a for_each.
type Stage struct {
	Kind        string
	Visits      int                    // that have ended
	Result      map[string]event.Value // of the latest of those
	Items       *Items                 // likewise, with for_each
	CallsBefore int                    // how many calls the run had made by then
	Spans       []Span                 // of the visits that have ended
	Work        Work                   // in the visit that has not ended
	// Done is a branch that has ended in the present visit of its outer stage.
	Done bool

	subflow string
	start   *event.StageStart // the latest
	members []string          // the branches of a parallel stage that have started in any visit
}

// Items are the results of a for_each, in its order.
type Items struct {
	Keys    []string // nil for a list
	Results []map[string]event.Value
}

// Work is what a stage has done so far in a visit, over all its attempts.
type Work struct {
	attempt int  // the number of the latest
	open    bool // the latest attempt has neither failed nor been abandoned

	// Admitted says that the stage's when has been found true.
	Admitted bool
	// Began is when the visit began, or when a person last resumed it after a failure.
	Began time.Time

	Resumed string // the note for an agent whose work a resume takes up

	Ledger
	Answer *event.Answer // the latest
	Unfit  int           // how many answers did not fit the output type

	Spans []Span // of its attempts that are over, if it has checkpoints
	Open  *Span  // of the attempt that is not
	// Reverted says which protected files were put back, until the agent has been told.
	Reverted *event.Revert
	Breaches int // how many of its answers were dropped for that

	Retries Retries
	// HadHistory says that the latest call's conversation held more than that call's request.
	HadHistory bool

	// Told has the messages that its agent has heard, which a new conversation gets again.
	Told []*event.Message

	Verdict *event.Verdict
	Waited  time.Duration // for the verdict

	// Changed says that a person has changed the data or the files since the collection or the input was fixed.
	Changed  bool
	FanOut   *event.FanOut
	branches []string // the paths of those that have started
	heard    bool     // an agent in the stage has had the feedback
	failure  *event.StageFail
}

// NextAttempt returns the number of the attempt that the stage's next start begins, or takes up after a wait.
func (s Stage) NextAttempt() int {
	if s.Work.open {
		return s.Work.attempt
	}
	return s.Work.attempt + 1
}

// StartedAs returns the stage's kind as of its latest start.
func (s Stage) StartedAs() string {
	if s.start == nil {
		return ""
	}
	return s.start.Kind
}

// InRoot is true of a stage that is written in the run's own workflow, and is not an item.
func (s Stage) InRoot() bool { return s.subflow == "" && !s.isItem() }

func (s Stage) isBranch() bool { return s.start != nil && s.start.Branch }

func (s Stage) isItem() bool { return s.start != nil && s.start.Item != nil }

// Stage returns what is known of a stage, which may be nothing.
func (s *State) Stage(path string) Stage {
	if stage := s.Stages[path]; stage != nil {
		return *stage
	}
	return Stage{}
}

func (s *State) stage(path string) *Stage {
	if s.Stages[path] == nil {
		s.Stages[path] = &Stage{}
	}
	return s.Stages[path]
}

// ItemsSoFar returns the results of a for_each in its present visit, or nil for any other stage.
func (s *State) ItemsSoFar(path string) *Items {
	work := s.Stage(path).Work
	if work.FanOut == nil {
		return nil
	}
	items := &Items{Results: make([]map[string]event.Value, work.FanOut.Count)}
	if work.FanOut.Map {
		items.Keys = make([]string, work.FanOut.Count)
	}
	for _, path := range work.branches {
		branch := s.Stage(path)
		if branch.Done && branch.isItem() && branch.start.Item.Index < len(items.Results) {
			item := branch.start.Item
			if items.Results[item.Index] = branch.Result; item.Key != nil && items.Keys != nil {
				items.Keys[item.Index] = *item.Key
			}
		}
	}
	return items
}

// StartedBranches returns the paths of the branches or items that have started in a stage's present visit.
func (s *State) StartedBranches(path string) []string {
	return slices.Clone(s.Stage(path).Work.branches)
}

// HasOpenSubflow says whether a subflow has begun and not ended in a stage or its branches.
func (s *State) HasOpenSubflow(path string) bool {
	return s.Subflows[path] != nil || slices.ContainsFunc(s.Stage(path).Work.branches, s.HasOpenSubflow)
}

// holds says whether inner is the stage outer, or a branch of it at any depth.
func (s *State) holds(outer, inner string) bool {
	return outer == inner ||
		slices.ContainsFunc(s.Stage(outer).Work.branches, func(branch string) bool { return s.holds(branch, inner) })
}

// subflowOf returns the path of the subflow in which a starting stage is written.
func (s *State) subflowOf(start *event.StageStart) string {
	if start.Branch {
		return s.Stage(start.Parent).subflow
	}
	return start.Parent
}

func (s *State) startStage(path string, start *event.StageStart, at time.Time) {
	outer, subflow := s.Stages[start.Parent], s.subflowOf(start)
	stage := s.stage(path)
	if frame := s.Subflows[subflow]; frame != nil && stage.start == nil {
		frame.stages = append(frame.stages, path)
	}
	if start.Branch && stage.Work.attempt == 0 {
		outer.Work.branches = append(outer.Work.branches, path)
	}
	if start.Branch && start.Item == nil && (stage.start == nil || stage.start.Parent != start.Parent) {
		outer.members = append(outer.members, path)
	}
	stage.subflow, stage.start, s.underWay[path] = subflow, start, start.Parent
	if used := (event.Fallback{Stage: path, Profile: start.Fallback}); used.Profile != "" &&
		len(s.fallbacks) < maxListed && !slices.Contains(s.fallbacks, used) {
		s.fallbacks = append(s.fallbacks, used)
	}
	if start.When != nil {
		stage.Work.Admitted = *start.When
	}
	if stage.Work.Began.IsZero() {
		stage.Work.Began = at
	}
	stage.Work.attempt, stage.Work.open, stage.Work.failure = stage.NextAttempt(), true, nil
}

// fanOut fixes a collection, and forgets the items of an earlier one that are not in it.
func (s *State) fanOut(path string, fanOut *event.FanOut) {
	work := &s.stage(path).Work
	var kept []string
	for _, inner := range work.branches {
		index, stays := fanOut.Kept[inner]
		branch := s.stage(inner)
		if !stays || !branch.isItem() {
			s.release(inner)
			delete(s.Stages, inner)
			continue
		}
		branch.start = new(*branch.start)
		branch.start.Item = &event.Item{Index: index, Key: branch.start.Item.Key}
		kept = append(kept, inner)
	}
	work.FanOut, work.branches, work.Changed = fanOut, kept, false
}

func (s *State) endStage(path string, end *event.StageEnd) {
	stage, frame, items := s.stage(path), s.FrameOf(path), s.ItemsSoFar(path)
	heard, waiting := stage.Work.heard || end.Kind == "agent" && items == nil && !end.Skipped, frame.Feedback
	if inner := s.Subflows[path]; inner != nil {
		waiting = inner.Feedback
	} else if heard {
		waiting = nil
	}
	if verdict := stage.Work.Verdict; verdict != nil && !verdict.Approved &&
		end.Treatment == event.Fatal && end.Edge != nil && end.Edge.Exhausted {
		frame.rejection = verdict
	}
	delete(s.underWay, path)
	s.retireMessages(path)
	s.forgetUnstarted(path)
	s.release(path)
	s.noteAllowed(path, stage.Visits+1, end)
	stage.Spans = append(stage.Spans, stage.Work.Spans...)
	stage.Kind, stage.Result, stage.Items = end.Kind, end.Result, items
	if stage.Visits, stage.Work = stage.Visits+1, (Work{}); end.Skipped {
		s.forgetResults(path)
	} else {
		stage.CallsBefore = s.Ledger.Calls
	}
	if heard && stage.start != nil && stage.start.Parent != "" {
		s.stage(stage.start.Parent).Work.heard = true
	}
	if stage.Done = stage.isBranch(); !stage.Done {
		frame.advance(path, end, waiting)
	}
}

// BranchSoFar returns what a branch has come to in the present visit of its
// parallel stage. One that has not started in that visit has no result.
func (s *State) BranchSoFar(path string) (result map[string]event.Value, items *Items) {
	branch := s.Stage(path)
	if branch.Done {
		return branch.Result, branch.Items
	}
	fail := branch.Work.failure
	if fail == nil {
		return nil, nil
	}
	message, _ := json.Marshal(fail.Error) // a string always encodes
	result = map[string]event.Value{}
	maps.Copy(result, fail.Result)
	result["ok"], result["error"] = event.Value{JSON: []byte("false")}, event.Value{JSON: message}
	return result, nil
}

// forgetUnstarted drops the results of the branches that a parallel stage never
// started in its present visit, since those results are about earlier work.
func (s *State) forgetUnstarted(path string) {
	for _, member := range s.Stage(path).members {
		if branch := s.Stages[member]; branch != nil && branch.start != nil && branch.start.Parent == path &&
			!branch.Done && branch.Work.attempt == 0 {
			branch.Result, branch.Items = nil, nil
		}
	}
}

// forgetResults drops the results of a skipped stage and of its branches, since those are about earlier work.
func (s *State) forgetResults(path string) {
	stage := s.stage(path)
	stage.Result, stage.Items = nil, nil
	for _, member := range stage.members {
		if branch := s.Stages[member]; branch != nil && branch.start != nil && branch.start.Parent == path {
			branch.Result, branch.Items = nil, nil
		}
	}
}

// release forgets all that was under way in a stage, so that it is new in the next visit.
func (s *State) release(path string) {
	if frame := s.Subflows[path]; frame != nil {
		delete(s.Subflows, path)
		for _, inner := range frame.stages {
			s.release(inner)
			delete(s.Stages, inner)
		}
	}
	for _, inner := range s.Stage(path).Work.branches {
		s.release(inner)
		if branch := s.Stages[inner]; branch == nil || branch.isItem() {
			delete(s.Stages, inner)
		} else if branch.Done {
			branch.Done = false
		} else { // it has failed, and its outer stage has allowed that
			branch.Result, _ = s.BranchSoFar(inner)
			branch.Items, branch.Work = nil, Work{}
		}
	}
}

func (s *State) failStage(path string, fail *event.StageFail) {
	s.Question = nil
	stage := s.stage(path)
	stage.Work.failure, stage.Work.open = fail, false
	delete(s.pauses, path)
	delete(s.underWay, path)
	if s.retry(path, fail); fail.Retry != nil {
		return
	}
	if closing := s.FrameOf(path).Closing; closing != nil && !stage.isBranch() {
		closing.Done, closing.Failure = true, fail.Error
		s.release(path) // a finally stage starts afresh each time
		stage.Work = Work{attempt: stage.Work.attempt}
	}
	if !fail.Interrupted {
		// The answers that led to this failure would only lead to it again.
		stage.Work.Answer, stage.Work.Unfit, stage.Work.Breaches, stage.Work.Verdict = nil, 0, 0, nil
	}
	// With no work to lose, a resume evaluates the collection again, so that a person can correct it.
	if stage.Work.FanOut != nil && !slices.ContainsFunc(stage.Work.branches, s.hasWork) {
		s.release(path)
		stage.Work.FanOut, stage.Work.branches = nil, nil
	}
}

func (s *State) hasWork(branch string) bool {
	stage := s.Stage(branch)
	return stage.Done || stage.Work.Calls > 0 || s.Subflows[branch] != nil
}
