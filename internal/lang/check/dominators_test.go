package check

import (
	"math/rand/v2"
	"testing"
)

// One node dominates another if taking it out cuts the other off.
func TestDominatorsAgreeWithTheirDefinition(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		graph := make([][]int, 1+random.IntN(14))
		for from := range graph {
			for range random.IntN(4) {
				graph[from] = append(graph[from], random.IntN(len(graph)))
			}
		}
		reachedWithout := func(removed int) map[int]bool {
			reached := map[int]bool{}
			for queue := []int{0}; len(queue) > 0; queue = queue[1:] {
				if node := queue[0]; node != removed && !reached[node] {
					reached[node] = true
					queue = append(queue, graph[node]...)
				}
			}
			return reached
		}
		tree, reachable := newDominators(graph), reachedWithout(-1)
		for a := range graph {
			without := reachedWithout(a)
			for b := range graph {
				if want := reachable[b] && !without[b]; tree.dominates(a, b) != want {
					t.Fatalf("in %v, that %d dominates %d is %t", graph, a, b, want)
				}
			}
		}
	}
}
