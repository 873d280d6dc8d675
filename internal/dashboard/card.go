package dashboard

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/runview"
)

// stopped is how the pages show a run that has failed only because somebody stopped it.
const stopped event.Status = "stopped"

// byUrgency has those that need a person first.
var byUrgency = []event.Status{
	event.Waiting, event.Crashed, event.Failed, event.Paused, event.Running, stopped, event.Succeeded,
}

// A card is a run among others.
type card struct {
	*event.Summary
	Project string // as much of its directory as tells that from the others
}

// State is the run's status, or [stopped].
func (c card) State() event.Status {
	if c.Status == event.Failed && runview.IsStop(c.Error) {
		return stopped
	}
	return c.Status
}

// Stopping says that the run has been asked to stop, and has yet to.
func (c card) Stopping() bool { return runview.IsStopping(*c.Summary) }

// needsPerson says that the run has not ended, and goes no further by itself.
func (c card) needsPerson() bool {
	return (c.Status == event.Waiting || c.Status == event.Crashed) && !c.Undone
}

func moreUrgent(a, b card) int {
	return slices.Index(byUrgency, a.State()) - slices.Index(byUrgency, b.State())
}

// needyFirst leaves the order of the runs that need nobody as it is.
func needyFirst(a, b card) int {
	switch x, y := a.needsPerson(), b.needsPerson(); {
	case x && y:
		return moreUrgent(a, b)
	case x:
		return -1
	case y:
		return 1
	}
	return 0
}

// Standing gives the status in words, and names the allowed failures.
func (c card) Standing() runview.Standing {
	shown := *c.Summary
	shown.Status = c.State()
	standing := runview.StandingOf(shown)
	if c.Stopping() {
		standing.Text = "stopping"
	}
	return standing
}

// Progress has the state of each step.
func (c card) Progress() (steps []step) {
	state := "done"
	for _, name := range c.Steps {
		if steps = append(steps, step{name, state}); name == c.Step && c.Status != event.Succeeded {
			steps[len(steps)-1].State, state = string(c.State()), "ahead"
		}
	}
	return steps
}

type step struct{ Name, State string }

// Reason is the first line of the error, or why the run is paused.
func (c card) Reason() string {
	const longest = 200
	line, _, _ := strings.Cut(cmp.Or(c.Error, c.Standing().Reason), "\n")
	return strings.ToValidUTF8(line[:min(len(line), longest)], "")
}

// projectNames gives each directory the shortest end of its path that no other has.
func projectNames(dirs []string) map[string]string {
	ends := func(dir string) (ends []string) {
		parts := strings.Split(dir, string(filepath.Separator))
		for i := range slices.Backward(parts) {
			ends = append(ends, strings.Join(parts[i:], "/"))
		}
		return ends
	}
	sharing, names := map[string]int{}, map[string]string{}
	for _, dir := range dirs {
		for _, end := range ends(dir) {
			sharing[end]++
		}
	}
	for _, dir := range dirs {
		own := ends(dir)
		names[dir] = own[max(0, slices.IndexFunc(own, func(end string) bool { return sharing[end] == 1 && end != "" }))]
	}
	return names
}
