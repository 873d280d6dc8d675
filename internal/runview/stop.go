package runview

import (
	"strings"
	"syscall"

	"github.com/flow/flow/host"
	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/engine/journal"
)

// IsStop says whether the error of a run or an attempt means that somebody has stopped it, with flow stop or Ctrl-C.
// The journal has only the words, which begin with the cause. A failure of the work begins with its stage or gate.
func IsStop(failure string) bool {
	return strings.HasPrefix(failure, new(journal.StopRequest).Error()) ||
		strings.HasPrefix(failure, host.Interrupt{Signal: syscall.SIGINT}.Error())
}

// IsStopping says whether a run has been asked to stop, and has yet to.
func IsStopping(s event.Summary) bool {
	return s.Status.Live() && journal.Folder(s.Folder).StopRequest() != nil
}
