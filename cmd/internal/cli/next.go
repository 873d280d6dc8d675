package cli

import (
	"fmt"
	"math"
	"os"
	"os/exec"

	"github.com/flow/flow/host/event"
)

// Self names this program as it was started, for a command that is to be pasted.
func Self(name string) string {
	if onPath, _ := exec.LookPath(name); onPath == os.Args[0] {
		return name
	}
	return os.Args[0]
}

// WaysOn returns the commands that take on a run which waits, has failed or has crashed, and none
// for any other. A run that has spent its budget is offered a larger one.
func WaysOn(s event.Summary, command func(args ...string) string) []string {
	switch {
	case s.Status == event.Waiting:
		return []string{command("approve", s.ID), command("reject", s.ID, "--feedback", "what to change")}
	case s.Status != event.Failed && s.Status != event.Crashed:
		return []string{}
	}
	larger := LargerBudget(s.Budget, event.Amount{CostUSD: s.CostUSD, Tokens: s.Tokens.Counted()})
	return []string{command(append([]string{"resume", s.ID}, larger...)...)}
}

// LargerBudget returns the flags that allow as much again of each limit that has been reached, in whole cents.
func LargerBudget(budget *event.Budget, used event.Amount) (flags []string) {
	cost, tokens := budget.Reached(used)
	if cost {
		flags = append(flags, "--max-cost-usd", fmt.Sprintf("%.2f", math.Ceil((used.CostUSD+budget.MaxCostUSD)*100)/100))
	}
	if tokens {
		flags = append(flags, "--max-tokens", fmt.Sprint(used.Tokens+budget.MaxTokens))
	}
	return flags
}
