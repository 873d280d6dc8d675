package preview

import "cmp"

// A Staleness says that a session's head is older than its project, because a render has failed since.
type Staleness struct{ Heading, Cause string }

// Stale returns nil unless the session's last render failed. Nobody follows the project of a stopped
// session, so of that one it says only what happened, and not how the project stands now.
func (s Session) Stale() *Staleness {
	cause := s.SourceState.LastError
	if s.Status != Stopped && cause != "" {
		return &Staleness{"Out of date: the last render failed, so this is an earlier picture", cause}
	}
	if s.Poller.LastCaptureErrorAt.After(s.SourceState.LastRenderedAt.Time) {
		cause = cmp.Or(cause, s.Poller.LastCaptureError)
	}
	if s.Status == Stopped && cause != "" {
		return &Staleness{"The session ended with a failed render, so this is an earlier picture", cause}
	}
	return nil
}
