package runview

import (
	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/words"
)

// A Standing is a run's status as the views give it, so that a success
// which has passed over failures does not look like a whole one.
type Standing struct {
	Text   string
	Flawed bool                   // the run has succeeded with allowed failures
	Named  []event.AllowedFailure // as many of those as a view names
	More   int                    // how many others there are
}

// StandingOf returns the standing of the run that has this summary.
func StandingOf(s event.Summary) Standing {
	const mostNamed = 10
	named := s.AllowedFailures[:min(len(s.AllowedFailures), mostNamed)]
	standing := Standing{Text: string(s.Status), Named: named, More: s.AllowedFailureCount - len(named)}
	if standing.Flawed = s.Status == event.Succeeded && s.AllowedFailureCount > 0; standing.Flawed {
		standing.Text += " with " + words.Plural(s.AllowedFailureCount, "allowed failure")
	}
	if s.Undone {
		standing.Text += ", undone"
	}
	return standing
}
