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
	case s.Budget != nil && s.CostUSD >= s.Budget.MaxCostUSD:
		return []string{command("resume", s.ID, "--max-cost-usd", LargerBudget(s.CostUSD, s.Budget.MaxCostUSD))}
	}
	return []string{command("resume", s.ID)}
}

// LargerBudget allows as much again, in whole cents.
func LargerBudget(costUSD, maxCostUSD float64) string {
	return fmt.Sprintf("%.2f", math.Ceil((costUSD+maxCostUSD)*100)/100)
}
