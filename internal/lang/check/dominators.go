package check

import "slices"

// dominators answers, in constant time, whether every path from a graph's node 0 to one node goes through another.
type dominators struct {
	// A node's subtree of the dominator tree is the places from first to first+size. An unreachable node has size 0.
	first, size []int
}

func (t dominators) reaches(node int) bool { return t.size[node] > 0 }

// dominates is true of a node and itself.
func (t dominators) dominates(a, b int) bool {
	return t.reaches(b) && t.first[a] <= t.first[b] && t.first[b] < t.first[a]+t.size[a]
}

func newDominators(successors [][]int) dominators {
	order, parents, predecessors := searchDepthFirst(successors)
	immediate := immediateDominators(parents, predecessors)
	t := dominators{first: make([]int, len(successors)), size: make([]int, len(successors))}
	for i, node := range slices.Backward(order) {
		if t.size[node]++; i > 0 {
			t.size[order[immediate[i]]] += t.size[node]
		}
	}
	used := make([]int, len(order)) // It counts the places that each node's children have taken so far.
	for i := 1; i < len(order); i++ {
		above := immediate[i]
		t.first[order[i]] = t.first[order[above]] + 1 + used[above]
		used[above] += t.size[order[i]]
	}
	return t
}

// searchDepthFirst lists the reachable nodes. Its other results are indexed by, and hold, places in that list.
func searchDepthFirst(successors [][]int) (order, parents []int, predecessors [][]int) {
	place, seen := make([]int, len(successors)), make([]bool, len(successors))
	var visit func(node, parent int)
	visit = func(node, parent int) {
		place[node], seen[node] = len(order), true
		order, parents, predecessors = append(order, node), append(parents, parent), append(predecessors, nil)
		for _, next := range successors[node] {
			if !seen[next] {
				visit(next, place[node])
			}
			predecessors[place[next]] = append(predecessors[place[next]], place[node])
		}
	}
	visit(0, 0)
	return order, parents, predecessors
}

// immediateDominators is Lengauer and Tarjan's algorithm with path compression, on nodes in depth-first order.
// The shorter iterative one is quadratic on a common workflow: a long one in which each stage can end the run.
func immediateDominators(parents []int, predecessors [][]int) []int {
	n := len(parents)
	immediate, semi, ancestor, best := make([]int, n), make([]int, n), make([]int, n), make([]int, n)
	for v := range n {
		semi[v], best[v], ancestor[v] = v, v, -1
	}
	// lowest returns the node with the least semidominator on the linked path above v.
	var lowest func(v int) int
	lowest = func(v int) int {
		if above := ancestor[v]; above >= 0 && ancestor[above] >= 0 {
			if u := lowest(above); semi[u] < semi[best[v]] {
				best[v] = u
			}
			ancestor[v] = ancestor[above]
		}
		return best[v]
	}
	waiting := make([][]int, n)
	for w := n - 1; w > 0; w-- {
		for _, v := range predecessors[w] {
			semi[w] = min(semi[w], semi[lowest(v)])
		}
		parent := parents[w]
		waiting[semi[w]], ancestor[w] = append(waiting[semi[w]], w), parent
		for _, v := range waiting[parent] {
			immediate[v] = parent
			if u := lowest(v); semi[u] < semi[v] {
				immediate[v] = u
			}
		}
		waiting[parent] = nil
	}
	for w := 1; w < n; w++ {
		if immediate[w] != semi[w] {
			immediate[w] = immediate[immediate[w]]
		}
	}
	return immediate
}
