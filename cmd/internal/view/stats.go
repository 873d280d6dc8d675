package view

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/stats"
	"github.com/flow/flow/internal/words"
)

// Stats prints what some runs add up to.
func (o *Output) Stats(report stats.Report) error {
	if o.JSON {
		return Document(o, report)
	}
	workflows := []line{heading("WORKFLOW", "RUNS", "TIME", "COST", "OUTCOMES")}
	for _, w := range report.Workflows {
		workflows = append(workflows, runsRow(span{w.Workflow, plain}, w.Runs))
	}
	if len(report.Workflows) > 1 {
		workflows = append(workflows, runsRow(span{"in all", bold}, report.Total))
	}
	lines := table(workflows, math.MaxInt) // a figure that is cut short would mislead

	agents := []line{heading("RUNTIME", "MODEL", "CALLS", "FAILED", "TIME", "COST", "TOKENS")}
	for _, a := range report.Agents {
		tokens := strings.TrimSuffix(words.Tokens(a.Tokens.Input+a.Tokens.CachedInput+a.Tokens.Output), " tokens")
		agents = append(agents, cells(a.Runtime, cmp.Or(a.Model, "its default"), strconv.Itoa(a.Calls),
			strconv.Itoa(a.Failed), words.Milliseconds(a.ElapsedMS), spent(a.CostUSD, a.UnpricedCalls), tokens))
	}
	gates := []line{heading("GATE", "WORKFLOW", "SENT BACK", "REJECTED")}
	for _, g := range report.Gates {
		if g.Rejected > 0 || g.SentBack > 0 {
			rejected := fmt.Sprintf("%d of %d", g.Rejected, g.Verdicts)
			gates = append(gates, cells(g.Stage, g.Workflow, strconv.Itoa(g.SentBack), rejected))
		}
	}
	for _, rows := range [][]line{agents, gates} {
		if len(rows) > 1 {
			lines = append(append(lines, nil), table(rows, math.MaxInt)...)
		}
	}
	return o.stdout.print(lines...)
}

func runsRow(name span, runs stats.Runs) line {
	var outcomes []string
	for _, status := range event.Statuses() {
		if count := runs.Outcomes[status]; status == event.Succeeded && runs.Flawed > 0 {
			outcomes = append(outcomes, fmt.Sprintf("%d %s (%d with allowed failures)", count, status, runs.Flawed))
		} else if count > 0 {
			outcomes = append(outcomes, fmt.Sprintf("%d %s", count, status))
		}
	}
	return append(line{name}, cells(strconv.Itoa(runs.Runs), words.Milliseconds(runs.ElapsedMS),
		spent(runs.CostUSD, runs.UnpricedCalls), strings.Join(outcomes, ", "))...)
}
