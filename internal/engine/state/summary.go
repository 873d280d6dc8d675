package state

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/flow/flow/host/event"
)

// Status is what the events say. Only the run's lock tells whether one that is running has crashed.
func (s *State) Status() event.Status {
	switch {
	case s.End != nil:
		return s.End.Status
	case s.Question != nil:
		return event.Waiting
	}
	if pause, _ := s.pause(); pause != nil {
		return event.Paused
	}
	return event.Running
}

// IdleStatus is the status of a run that is known to have no process.
func (s *State) IdleStatus() event.Status {
	if status := s.Status(); !status.Live() {
		return status
	}
	return event.Crashed
}

// Summary says how the run stood at its latest event. It lacks only Folder.
func (s *State) Summary() event.Summary {
	summary := event.Summary{
		ID:            s.Launch.ID,
		Workflow:      s.Launch.Workflow,
		Subject:       s.Launch.Subject,
		Status:        s.Status(),
		Steps:         []string{},
		Data:          maps.Clone(s.Data),
		Labels:        map[string]string{},
		Dir:           s.Dir,
		StartDir:      s.Launch.Dir,
		StartedFrom:   s.Launch.StartedFrom,
		CostUSD:       s.Ledger.CostUSD,
		Budget:        s.Launch.Budget,
		Calls:         s.Ledger.Calls - s.inheritedCalls,
		UnpricedCalls: s.Ledger.Unpriced,
		Tokens:        s.Ledger.Tokens,
		Started:       s.started,
		Updated:       s.updated,
		ElapsedMS:     s.elapsed.Milliseconds(),
		PausedMS:      s.paused.Milliseconds(),
		Question:      s.Question,
		Corrections:   map[string]event.Correction{},
		Refusals:      append([]event.Refusal{}, s.Refusals...),

		AllowedFailures:     append([]event.AllowedFailure{}, s.allowed...),
		AllowedFailureCount: s.allowedCount,

		ForkOf:   s.ForkOf,
		Unheard:  s.unheard(),
		Attached: s.attached,
	}
	if summary.Budget != nil {
		summary.Estimated = s.Estimates.Charged
	}
	maps.Copy(summary.Labels, s.Launch.Labels)
	if s.Position != "end" {
		summary.Stage = s.Position
	}
	for _, step := range s.Launch.Steps {
		summary.Steps = append(summary.Steps, step.Name)
		if summary.Stage == "" || slices.Contains(step.Stages, s.Position) {
			summary.Step = step.Name
		}
	}
	for _, path := range append([]string{""}, slices.Sorted(maps.Keys(s.Subflows))...) {
		frame := s.FrameAt(path)
		summary.Exceeded = cmp.Or(summary.Exceeded, frame.Exceeded)
		summary.RejectionKept = summary.RejectionKept || frame.rejection != nil
		for name, bound := range frame.bounds {
			edge := frame.Edges[Path(path, name)]
			summary.Corrections[Path(path, name)] = event.Correction{
				Count: edge.Total, Max: bound, Exhausted: edge.Exhausted, Loop: edge.asked && !edge.corrected,
			}
		}
	}
	s.addChanges(&summary)
	summary.Fallbacks = slices.Clone(s.fallbacks)
	if pause, path := s.pause(); pause != nil {
		summary.Pause, summary.Stage = pause, cmp.Or(path, summary.Stage)
	}
	if s.Question != nil {
		summary.Stage = s.asker
	}
	if end := s.End; end != nil {
		summary.Error, summary.Result, summary.Present = end.Error, end.Result, end.Present
		summary.Failure = end.Failure
	}
	return summary
}

// noteAllowed counts a stage's end if it is a failure that the workflow has allowed.
func (s *State) noteAllowed(path string, visit int, end *event.StageEnd) {
	if !end.FailureAllowed {
		return
	}
	if s.allowedCount++; len(s.allowed) < maxListed {
		text, _ := end.Result["error"].Text() // one that is too long for its record is left to the journal
		firstLine, _, _ := strings.Cut(text, "\n")
		start := fmt.Sprintf("%.200s", firstLine)
		s.allowed = append(s.allowed, event.AllowedFailure{Stage: path, Visit: visit, Error: start})
	}
}

// OpenCalls counts the calls that have begun and not ended.
func (s *State) OpenCalls() int { return len(s.calls) }
