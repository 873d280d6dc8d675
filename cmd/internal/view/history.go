package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/flow/flow/host"
	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/words"
)

// Event prints an event as one line of JSON.
func (o *Output) Event(e event.Event) error {
	encoded, err := e.MarshalJSON()
	if err != nil {
		return err
	}
	return writeJSON(o.stdout, string(encoded)+"\n")
}

// Story prints all that a run has done, how it stands, and its result.
// Of a long for_each it tells only the items that did not go well, unless allItems is set.
func (o *Output) Story(history host.History, id string, allItems bool, reportOf func(event.Summary) Report) error {
	width := o.stdout.width()
	s := newStory()
	s.folding = !allItems
	s.fullText = func(stored event.Value) (string, error) { return history.Text(id, stored) }
	var lines []line
	summary, err := history.Replay(id, func(e event.Event) {
		if o.JSON {
			s.run.Apply(e)
		} else {
			lines = append(lines, s.tell(e, width)...)
		}
	})
	if err != nil {
		return err
	}
	report := reportOf(summary)
	if o.JSON {
		report.Stages = s.run.Stages(s.fullText)
		return Document(o, report)
	}
	return o.conclude(slices.Concat(lines, s.unfinished(s.run.Attempts(), report.Status, width), []line{nil}), report)
}

// Runs prints a table of runs, with their directories if they are from several.
func (o *Output) Runs(runs []event.Summary, withDirs bool) error {
	if o.JSON {
		return Document(o, append([]event.Summary{}, runs...))
	}
	var dirs []string
	if withDirs || slices.ContainsFunc(runs, func(run event.Summary) bool { return run.StartDir != runs[0].StartDir }) {
		dirs = append(dirs, "DIRECTORY")
		for _, run := range runs {
			dirs = append(dirs, run.StartDir)
		}
	}
	return o.runTable(runs, dirs)
}

// FleetRuns prints a table of runs with their workers.
func (o *Output) FleetRuns(reports []Report) error {
	if o.JSON {
		return Document(o, append([]Report{}, reports...))
	}
	runs, workers := make([]event.Summary, len(reports)), []string{"WORKER"}
	for i, report := range reports {
		runs[i], workers = report.Summary, append(workers, report.Fleet.Worker)
	}
	return o.runTable(runs, workers)
}

// runTable ends in one more column, with its heading, unless that is nil.
func (o *Output) runTable(runs []event.Summary, column []string) error {
	rows := []line{heading("ID", "WORKFLOW", "STATUS", "STAGE", "STARTED", "TOOK", "COST")}
	for _, run := range runs {
		cost := ""
		if run.Calls > 0 {
			cost = spent(run.CostUSD, run.UnpricedCalls)
		}
		mark, status := standing(run)
		rows = append(rows, line{
			{run.ID, plain}, {run.Workflow, plain}, {status, mark.style}, {run.Stage, plain},
			{words.Ago(run.Started), plain}, {words.Milliseconds(run.ElapsedMS), plain}, {cost, plain},
		})
	}
	for i, text := range column {
		rows[i] = append(rows[i], span{text, faint})
	}
	return o.stdout.print(table(rows, o.stdout.width())...)
}

// spent is a cost for a column that says what it is.
func spent(knownUSD float64, unpricedCalls int) string {
	return strings.TrimPrefix(words.Cost(knownUSD, unpricedCalls), "cost ")
}

// Pruned prints the runs that were removed, or would be.
func (o *Output) Pruned(runs []event.Summary, dryRun bool) error {
	verb := "removed"
	if dryRun {
		verb = "would remove"
	}
	defer o.Note(verb + " " + words.Plural(len(runs), "run"))
	if len(runs) == 0 && !o.JSON {
		return nil
	}
	return o.Runs(runs, true)
}

// Stopped says how a run stands after flow stop.
func (o *Output) Stopped(report Report) error {
	if report.Status.Live() || report.Status == event.Waiting {
		o.Note(fmt.Sprintf("run %s will stop once the stage %q has ended", report.ID, report.Stage))
	} else {
		_ = o.stderr.print(report.lines(o.stderr.width())...)
	}
	if o.JSON {
		return Document(o, report)
	}
	return nil
}
