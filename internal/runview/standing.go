package runview

import (
	"maps"
	"slices"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/words"
)

// A Standing is a run's status as the views give it, so that a success
// which has passed over failures does not look like a whole one.
type Standing struct {
	Text   string
	Reason string                 // why the run is paused, at more length than in Text
	Flawed bool                   // the run has succeeded with allowed failures
	Named  []event.AllowedFailure // as many of those as a view names
	More   int                    // how many others there are
	// Fallbacks has a sentence for each profile that has stood in for an agent.
	Fallbacks []string
}

// StandingOf returns the standing of the run that has this summary.
func StandingOf(s event.Summary) Standing {
	const mostNamed = 10
	named := s.AllowedFailures[:min(len(s.AllowedFailures), mostNamed)]
	standing := Standing{Text: string(s.Status), Named: named, More: s.AllowedFailureCount - len(named)}
	if standing.Flawed = s.Status == event.Succeeded && s.AllowedFailureCount > 0; standing.Flawed {
		standing.Text += " with " + words.Plural(s.AllowedFailureCount, "allowed failure")
	}
	if pause := s.Pause; pause != nil && s.Status == event.Paused {
		standing.Text, standing.Reason = pausedUntil(pause), pause.Detail
		if reason := pause.Wait.Reason; reason == event.ForLimit || reason == event.ForRetry {
			standing.Text += " for a " + string(reason)
		}
	}
	stages := map[string][]string{}
	for _, fallback := range s.Fallbacks {
		stages[fallback.Profile] = append(stages[fallback.Profile], fallback.Stage)
	}
	for _, profile := range slices.Sorted(maps.Keys(stages)) {
		standing.Fallbacks = append(standing.Fallbacks, "the fallback "+profile+" took over "+words.Some(stages[profile]))
	}
	if s.Undone {
		standing.Text += ", undone"
	}
	if s.Attached {
		standing.Text += ", with a person attached"
	}
	return standing
}
