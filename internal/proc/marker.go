package proc

import (
	"crypto/sha256"
	"fmt"

	"github.com/flow/flow/internal/proc/keeper"
)

// A marker is the name of a variable that all of one owner's processes inherit.
// The owner is in the name so that a run inside a run carries both markers.
type marker string

func markerOf(owner string) marker {
	sum := sha256.Sum256([]byte(owner))
	return marker(fmt.Sprintf("FLOW_MARK_%X", sum[:8]))
}

func (m marker) entry(value string) string { return string(m) + "=" + value }

// Sweep ends what a dead pool with this owner left, and returns how many
// processes that was. It removes their temporary folders too. Any error is a [*SurvivorsError].
func Sweep(owner string) (int, error) {
	m := markerOf(owner)
	ended, survivors := keeper.EndMarked(string(m))
	m.removeTempDirs()
	return ended, survivorsError("the run", survivors)
}

// Mark returns the variable, as NAME=VALUE, by which [Sweep] knows a process that no pool has started.
func Mark(owner string) string { return markerOf(owner).entry("unkept") }
