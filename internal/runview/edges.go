package runview

import (
	"fmt"

	"github.com/flow/flow/host/event"
)

// These are what the views call one passage of a bounded edge.
const (
	correction = "correction"
	repeat     = "repeat"
)

// EdgeNoun says what the count of a bounded edge is a count of.
func EdgeNoun(edge event.Correction) string {
	if edge.Loop {
		return repeat
	}
	return correction
}

// EdgeCount says how far a bounded edge has counted, as in "correction 2 of 3" or "no repeat left".
// It is empty for nil, and for an end that took no such edge.
func EdgeCount(end *event.StageEnd) string {
	if end == nil || end.Edge == nil {
		return ""
	}
	switch noun := EdgeNoun(event.Correction{Loop: !end.Corrects()}); end.Treatment {
	case event.Exhausted:
		return "no " + noun + " left"
	case event.SentBack:
		return fmt.Sprintf("%s %d of %d", noun, end.Edge.Count, end.Edge.Max)
	}
	return ""
}

// Count is [EdgeCount] for the attempt's own end.
func (a *Attempt) Count() string { return EdgeCount(a.End) }

// Grant says what a resume has granted, as in "one more correction on tests.rejected". It is empty for nothing.
func Grant(resume *event.Resume) string {
	if resume.Granted == "" {
		return ""
	}
	return "one more " + EdgeNoun(event.Correction{Loop: resume.GrantedLoop}) + " on " + resume.Granted
}
