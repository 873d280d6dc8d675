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

// ResumeArgs are the arguments that take a failed run on, with a larger budget if its own is spent.
func ResumeArgs(s event.Summary) []string {
	if s.Budget != nil && s.CostUSD >= s.Budget.MaxCostUSD {
		return []string{"resume", s.ID, "--max-cost-usd", LargerBudget(s.CostUSD, s.Budget.MaxCostUSD)}
	}
	return []string{"resume", s.ID}
}

// LargerBudget allows as much again, in whole cents.
func LargerBudget(costUSD, maxCostUSD float64) string {
	return fmt.Sprintf("%.2f", math.Ceil((costUSD+maxCostUSD)*100)/100)
}
