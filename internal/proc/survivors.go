package proc

import (
	"errors"
	"fmt"
	"strings"

	"github.com/flow/flow/internal/fault"
	"github.com/flow/flow/internal/proc/guard"
	"github.com/flow/flow/internal/proc/keeper"
)

// A SurvivorsError names the processes that could not be ended, such as those that have become another user's.
type SurvivorsError struct {
	leftBy    string
	survivors []keeper.Survivor
}

func (e *SurvivorsError) Error() string {
	const most = 20
	var names []string
	for _, s := range e.survivors[:min(most, len(e.survivors))] {
		names = append(names, fmt.Sprintf("%d %q", s.PID, s.Name))
	}
	if len(e.survivors) > most {
		names = append(names, fmt.Sprintf("and %d more", len(e.survivors)-most))
	}
	return fmt.Sprintf("%s left processes that this user cannot end: %s; end them as root",
		e.leftBy, strings.Join(names, ", "))
}

func survivorsError(leftBy string, survivors []keeper.Survivor) error {
	if len(survivors) == 0 {
		return nil
	}
	return fault.Mark(&SurvivorsError{leftBy, survivors})
}

// SurvivorsIn returns the part of an error which says that something of a program has outlived it: a process,
// or a change that was to be put back. It returns nil if there is none.
func SurvivorsIn(err error) error {
	var left []error
	if survivors, ok := errors.AsType[*SurvivorsError](err); ok {
		left = append(left, survivors)
	}
	if changes, ok := errors.AsType[*guard.RestoreError](err); ok {
		left = append(left, changes)
	}
	return fault.Mark(errors.Join(left...))
}
