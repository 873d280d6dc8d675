package keeper

import (
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// MarkVariable tells a keeper the mark of its owner. A mark is the name of a variable that all
// of one owner's processes inherit.
const MarkVariable = "FLOW_KEEPER_MARK"

// EndMarked ends the processes of the owner with this mark. It gives the keepers among them
// time to finish, since a living keeper knows its processes for certain.
func EndMarked(mark string) (ended int, survivors []Survivor) {
	owner := tagOf(mark, 0)
	return end(newFinder(os.Getpid(), func(p process) bool {
		return slices.ContainsFunc(tagsOn(p.pid), owner.sameOwner) || hasVariable(p.pid, mark+"=")
	}), 3*leftoverGrace, nil)
}

// EndOrphans kills what a killed keeper has left of a job with this variable, which is a mark and its value.
func EndOrphans(keeper int, variable string) (ended int, survivors []Survivor) {
	return end(orphansOf(keeper, variable), 0, nil)
}

// orphansOf returns a finder of what a killed keeper has left. A program that it had only
// forked has no variable yet, but is in its session.
func orphansOf(keeper int, variable string) func() []process {
	mark, _, _ := strings.Cut(variable, "=")
	own := tagOf(mark, keeper)
	return newFinder(keeper, func(p process) bool {
		session, _ := unix.Getsid(p.pid)
		return session == keeper || slices.Contains(tagsOn(p.pid), own) || hasVariable(p.pid, variable+"\x00")
	})
}

// newFinder returns a finder of the processes for which isRoot holds and all below them, except one that is spared.
// It keeps hold of a process whose parent has since ended.
func newFinder(spared int, isRoot func(process) bool) func() []process {
	known := map[identity]bool{}
	return func() []process {
		table := slices.DeleteFunc(processTable(), func(p process) bool { return p.pid == spared })
		found := descendants(table, func(p process) bool { return known[p.identity] || isRoot(p) })
		for _, p := range found {
			known[p.identity] = true
		}
		return found
	}
}
