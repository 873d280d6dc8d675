package view

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/runview"
	"github.com/flow/flow/internal/words"
)

// A Report is a run's summary, with the commands that go on from there.
type Report struct {
	event.Summary
	Next        []string        `json:"next"`
	Stages      []runview.Stage `json:"stages,omitzero"` // only for JSON
	NotifyError string          `json:"notify_error,omitempty"`
	Fleet       *Placement      `json:"fleet,omitempty"`
}

// A Placement says where on a fleet a run is.
type Placement struct {
	Repo   string `json:"repo"`
	Commit string `json:"commit"`
	Queue  string `json:"queue"`
	Worker string `json:"worker"` // empty until one has taken the run
	Note   string `json:"note"`   // why it is not getting on
}

// Standing prints how a run stands, and its result.
func (o *Output) Standing(report Report) error {
	if o.JSON {
		return Document(o, report)
	}
	return o.conclude(nil, report)
}

// Submitted prints the id of a run that has been queued.
func (o *Output) Submitted(report Report) error {
	if o.JSON {
		return Document(o, report)
	}
	o.Note(fmt.Sprintf("queued %s at commit %.12s", report.Workflow, report.Fleet.Commit), report.Next...)
	return o.stdout.print(line{{report.ID, plain}})
}

// Detached prints the id of a run that goes on in the background.
func (o *Output) Detached(report Report) error {
	if o.JSON {
		return Document(o, report)
	}
	o.Note("it goes on in the background", report.Next...)
	return o.stdout.print(line{{report.ID, plain}})
}

// conclude prints lines on stdout, and then the summary and the result.
func (o *Output) conclude(lines []line, report Report) error {
	lines = append(lines, report.lines(o.stdout.width())...)
	if !report.reachedEnd() || report.hasNoResult() {
		return o.stdout.print(lines...)
	}
	if err := o.stdout.print(append(lines, nil)...); err != nil {
		return err
	}
	return o.result(report)
}

// Ending closes a run's progress with its summary on stderr, and prints its result on stdout.
func (o *Output) Ending(report Report) error {
	_ = o.stderr.print(append([]line{nil}, report.lines(o.stderr.width())...)...)
	switch {
	case o.JSON:
		return Document(o, report)
	case !report.reachedEnd():
		return nil
	case isTerminal(o.stdout.File) && report.hasNoResult():
		return nil
	case isTerminal(o.stdout.File):
		_ = o.stderr.print(nil)
	}
	return o.result(report)
}

// reachedEnd is true of a run that has succeeded, and of one that has a text to present but whose finally stage failed.
func (r Report) reachedEnd() bool {
	_, presented := r.Present.Text()
	return r.Status == event.Succeeded || presented
}

// hasNoResult is true of a workflow that declares neither a result nor data.
func (r Report) hasNoResult() bool {
	_, presented := r.Present.Text()
	return !presented && string(r.Result.JSON) == "{}"
}

func (o *Output) result(report Report) error {
	present, presented := report.Present.Text()
	if !presented {
		return Document(o, report.Result)
	}
	_, err := fmt.Fprintln(o.stdout, strings.TrimRight(words.Clean(present), "\n"))
	return err
}

func statusMark(status event.Status) span {
	switch status {
	case event.Succeeded:
		return span{"✓ ", green}
	case event.Running:
		return span{"> ", cyan}
	case event.Paused:
		return span{"‖ ", yellow}
	case event.Waiting:
		return span{"? ", yellow}
	case event.Failed, event.Crashed:
		return span{"✗ ", red}
	}
	return span{"· ", yellow}
}

// standing returns a run's status in words, with its mark.
func standing(s event.Summary) (mark span, status string) {
	standing := runview.StandingOf(s)
	if standing.Flawed {
		return span{"! ", yellow}, standing.Text
	}
	return statusMark(s.Status), standing.Text
}

func (r Report) lines(width int) []line {
	const indent = "  "
	s := r.Summary
	mark, status := standing(s)
	elapsed := "  " + words.Milliseconds(s.ElapsedMS)
	lines := []line{{mark, name(s.Workflow, width, bold), {" " + status, mark.style}, {elapsed, faint}}}
	add := func(text string, st style) {
		if text != "" {
			lines = append(lines, wrap(text, indent, st, width)...)
		}
	}
	stands := runview.StandingOf(s)
	add(s.Error, plain)
	add(stands.Reason, plain)
	if s.Calls > 0 {
		tokens := s.Tokens.Input + s.Tokens.CachedInput + s.Tokens.Output
		add(dotted(words.Plural(s.Calls, "agent call"), words.Cost(s.CostUSD, s.UnpricedCalls), words.Tokens(tokens)), faint)
		add(estimated(s), faint)
	}
	for _, edge := range slices.Sorted(maps.Keys(s.Corrections)) {
		if c := s.Corrections[edge]; c.Exhausted > 0 {
			add(fmt.Sprintf("%s: %s, then exhausted", edge, words.Plural(c.Count, runview.EdgeNoun(c))), yellow)
		} else if c.Count > 0 {
			add(fmt.Sprintf("%s: %s", edge, words.Plural(c.Count, runview.EdgeNoun(c))), faint)
		}
	}
	add(strings.Join(stands.Fallbacks, "\n"), yellow)
	add(r.NotifyError, yellow)
	lines = slices.Concat(lines, steeredLines(s, width), allowedLines(stands, width), refusalLines(s.Refusals, width))
	if !s.Undone {
		lines = append(lines, changedFileLines(s.Changes, indent, filesOfRun, width)...)
	}
	if r.Fleet != nil {
		add(r.Fleet.Note, yellow)
		add(dotted("run "+s.ID, s.Stage, r.Fleet.Worker), faint)
	}
	if s.Folder != "" {
		lines = append(lines, line{{indent + s.Folder, faint}})
	}
	if s.Question != nil && !s.Undone {
		text, _ := s.Question.Text.Text()
		var images []string
		for _, image := range s.Question.Images {
			images = append(images, filepath.Join(s.Folder, image.File))
		}
		if lines = append(lines, questionLines(text, images, width)...); s.Question.Last {
			lines = append(lines, lastRejectionLines(width)...)
		}
	}
	for _, command := range r.Next {
		lines = append(lines, line{{indent + command, bold}})
	}
	return lines
}

func allowedLines(standing runview.Standing, width int) (lines []line) {
	for _, failure := range standing.Named {
		stage := failure.Stage
		if failure.Visit > 1 {
			stage += fmt.Sprintf(" (visit %d)", failure.Visit)
		}
		text := strings.TrimSuffix(fmt.Sprintf("  %s was allowed to fail: %s", stage, failure.Error), ": ")
		lines = append(lines, line{{text, yellow}}.cut(min(width, longestLine)))
	}
	if standing.More > 0 {
		lines = append(lines, line{{"  and " + words.Plural(standing.More, "more allowed failure"), yellow}})
	}
	return lines
}

func refusalLines(refusals []event.Refusal, width int) []line {
	const mostShown = 5
	var lines []line
	for _, r := range refusals[:min(len(refusals), mostShown)] {
		text := fmt.Sprintf("  %s was refused %s: %s", r.Stage, r.Tool, r.Detail)
		lines = append(lines, line{{text, yellow}}.cut(min(width, longestLine)))
	}
	if len(refusals) > mostShown {
		lines = append(lines, line{{"  more refusals are in the call records", yellow}})
	}
	return lines
}

// estimated says what the budget was charged for use that nobody reported, in the measures that it limits.
func estimated(s event.Summary) string {
	var amounts []string
	if s.Estimated.CostUSD > 0 && s.Budget.MaxCostUSD > 0 {
		amounts = append(amounts, words.Dollars(s.Estimated.CostUSD))
	}
	if s.Estimated.Tokens > 0 && s.Budget.MaxTokens > 0 {
		amounts = append(amounts, words.Tokens(s.Estimated.Tokens))
	}
	if amounts == nil {
		return ""
	}
	return "the budget also counts an estimated " + strings.Join(amounts, " and ") + " for what was not reported"
}
