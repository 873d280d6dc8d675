package keeper

import "os"

// AncestorHas says whether a process above this one was started with a variable, as far as this one may see that.
func AncestorHas(variable string) bool {
	parents := map[int]int{}
	for _, p := range processTable() {
		parents[p.pid] = p.parent
	}
	for pid := os.Getppid(); pid > 1; {
		if hasVariable(pid, variable+"=") {
			return true
		}
		child := pid
		pid = parents[child]
		delete(parents, child) // The table was not read in one instant, so it could hold a loop.
	}
	return false
}
