package view

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/words"
)

// A story turns a run's events into lines that stay on the screen, and keeps
// what is needed to say what is going on now.
type story struct {
	// verbose also tells of what a live view only shows in passing.
	verbose bool
	// fullText, if set, reads feedback from the run's folder, to be told at length.
	fullText func(event.Value) (string, error)

	launch   *event.Launch
	launched time.Time
	costUSD  float64
	step     int                     // from 1; 0 before the first
	top      activeStage             // stands for the run
	active   map[string]*activeStage // by path
	current  *activeStage            // the one that the event in hand is about
}

const detailIndent = "    "

func (s *story) tell(e event.Event, width int) []line {
	switch body := e.Body.(type) {
	case *event.Launch:
		return s.tellLaunch(e, body, width)
	case *event.StageStart:
		s.current = s.open(e, body)
	default:
		s.current = s.active[e.Stage]
	}
	stage := s.current
	if stage == nil {
		return nil
	}
	lines := s.place(stage, s.tellStage(e, max(width-stage.depth*line{guide}.width(), 20)))
	if stage.waiting {
		return append(lines, s.top.flush()...) // what led to a question belongs above it
	}
	return lines
}

func (s *story) tellStage(e event.Event, width int) []line {
	switch body := e.Body.(type) {
	case *event.StageStart:
		return s.tellStart(e, body)
	case *event.FanOut:
		s.current.total = body.Count
	case *event.StageEnd:
		return s.tellEnd(e, body, width)
	case *event.StageFail:
		return s.tellFailure(e, body, width)
	case *event.CallStart:
		s.current.runtime, s.current.doing = body.Runtime, ""
		s.current.calls = append(s.current.calls, body.Call)
	case *event.Question:
		s.current.waiting = true
	case *event.Verdict:
		s.current.waiting, s.current.started = false, e.Time
	case *event.Usage:
		if body.CostUSD != nil {
			s.costUSD += *body.CostUSD
			for stage := s.current; stage != nil; stage = stage.outer {
				stage.costUSD += *body.CostUSD
			}
		}
	case *event.Activity:
		return s.tellActivity(body, width)
	case *event.CallEnd:
		if body.Answer != nil && len(body.Answer.Problems) > 0 {
			return notice(e.Stage+": the answer does not fit: "+strings.Join(body.Answer.Problems, "; "), width)
		}
	}
	return nil
}

func (s *story) tellLaunch(e event.Event, launch *event.Launch, width int) []line {
	lines := s.unfinished(event.Crashed, width)
	if s.launch == nil {
		lines = append(lines, line{{launch.Workflow, bold}, {"  run " + launch.ID, faint}})
	}
	s.launch, s.launched = launch, e.Time
	if resume := launch.Resume; resume != nil {
		s.costUSD = resume.CostUSD
		lines = append(lines, resumeLines(resume, width)...)
	}
	for _, runtime := range slices.Concat(launch.Runtimes, launch.Producers) {
		for _, warning := range runtime.Warnings {
			lines = append(lines, notice(runtime.Name+": "+warning, width)...)
		}
	}
	return lines
}

func resumeLines(resume *event.Resume, width int) (lines []line) {
	if reason, _, _ := strings.Cut(resume.Note, "\n"); reason != "" {
		lines = wrap(reason, "", cyan, width)
	}
	var changes []string
	if resume.Reloaded {
		changes = append(changes, "workflow reloaded")
	}
	if len(resume.Data) > 0 {
		changes = append(changes, "new data: "+strings.Join(resume.Data, ", "))
	}
	if resume.Granted != "" {
		changes = append(changes, "one more correction on "+resume.Granted)
	}
	if len(changes) > 0 {
		lines = append(lines, wrap(dotted(changes...), "  ", faint, width)...)
	}
	if len(resume.Skipped) > 0 {
		skipped := "the run is already past these stages, which have not run: " + strings.Join(resume.Skipped, ", ")
		lines = append(lines, notice(skipped, width)...)
	}
	return lines
}

func (s *story) tellStart(e event.Event, start *event.StageStart) (lines []line) {
	holdsStage := func(step event.Step) bool { return slices.Contains(step.Stages, e.Stage) }
	if step := 1 + slices.IndexFunc(s.launch.Steps, holdsStage); step != s.step && step > 0 {
		s.step = step
		position := fmt.Sprintf("  step %d of %d", step, len(s.launch.Steps))
		lines = append(lines, line{{s.launch.Steps[step-1].Name, cyan}, {position, faint}})
	}
	if s.verbose {
		about := dotted(s.current.correction, start.Description)
		lines = append(lines, line{{"  > " + e.Stage + "  ", plain}, {about, faint}})
	}
	return lines
}

func (s *story) tellActivity(a *event.Activity, width int) []line {
	const longest = 200
	switch a.Kind {
	case event.Refused:
		return []line{line{{"  ! ", yellow}, {"refused " + a.Tool + ": " + a.Text, plain}}.cut(min(width, longest))}
	case event.Warned:
		return notice(a.Text, width)
	case event.Compacted:
		s.current.doing = "compacted its conversation"
	case event.UsedTool:
		s.current.doing = a.Tool + " " + a.Text
	default:
		s.current.doing = strings.TrimSpace(a.Text)
	}
	if s.verbose && s.current.doing != "" {
		return []line{line{{detailIndent + s.current.doing, faint}}.cut(longest)}
	}
	return nil
}

// close returns the line of a stage that is over.
func (s *story) close(e event.Event, mark span, verdict string, ended, width int) line {
	stage := s.current
	s.shut(stage)
	var cost, leftovers, items string
	if stage.total > 0 {
		items = words.Plural(stage.total, "item")
	}
	if stage.costUSD > 0 {
		cost = words.Dollars(stage.costUSD)
	}
	if ended > 0 {
		leftovers = "ended " + words.Plural(ended, "leftover process")
	}
	if verdict != "" {
		verdict += "  "
	}
	runtime := stage.runtime
	if n := len(stage.calls); s.fullText != nil && n == 1 {
		runtime += fmt.Sprintf(", call %d", stage.calls[0])
	} else if s.fullText != nil && n > 1 {
		runtime += fmt.Sprintf(", calls %d-%d", stage.calls[0], stage.calls[n-1])
	}
	facts := dotted(words.Duration(e.Time.Sub(stage.started)), items, cost, runtime, leftovers)
	return line{mark, name(e.Stage, width, plain), {"  " + verdict, mark.style}, {facts, faint}}.cut(width)
}

func (s *story) tellFailure(e event.Event, fail *event.StageFail, width int) []line {
	verdict := "failed"
	if fail.Interrupted {
		verdict = "interrupted"
	}
	lines := []line{s.close(e, span{"  ✗ ", red}, verdict, fail.Ended, width)}
	if fail.Log != "" {
		lines = append(lines, line{{detailIndent + "log: " + fail.Log, faint}})
	}
	return lines
}

func (s *story) tellEnd(e event.Event, end *event.StageEnd, width int) []line {
	mark, verdict := span{"  ✓ ", green}, ""
	if end.Outcome != "ok" {
		verdict = end.Outcome
	}
	failure, failed := end.Result["error"]
	switch {
	case end.Error != "":
		return []line{s.close(e, span{"  ✗ ", red}, verdict, end.Ended, width)} // the run's ending gives the reason
	case failed:
		mark, verdict = span{"  ! ", yellow}, dotted("failed, allowed", verdict)
	case end.Edge != nil && (end.Edge.Max > 0 || end.Edge.Exhausted):
		mark = span{"  ↺ ", yellow}
	}

	lines := []line{s.close(e, mark, verdict, end.Ended, width)}
	if failed {
		lines = append(lines, s.excerpt(failure, width)...)
	}
	if end.Kind == "preview" && !failed {
		lines = append(lines, previewLines(end.Result, width)...)
	}
	if end.Feedback != nil {
		lines = append(lines, s.excerpt(end.Feedback.Text, width)...)
	} else if approval, ok := end.Result["feedback"]; ok {
		lines = append(lines, s.excerpt(approval, width)...)
	}
	if edge := end.Edge; edge != nil {
		route := "→ " + end.Next
		if edge.Exhausted {
			route += ", no correction left"
		} else if edge.Max > 0 {
			s.current.outer.nextCorrection = fmt.Sprintf("correction %d of %d", edge.Count, edge.Max)
			route += ", " + s.current.outer.nextCorrection
		}
		lines = append(lines, wrap(route, detailIndent, mark.style, width)...)
	}
	return lines
}

func previewLines(result map[string]event.Value, width int) []line {
	headline, _ := result["headline"].Text()
	lines := wrap(headline, detailIndent, faint, width)
	var warnings, images []string
	// A list that is too long to be in its record is too long to show.
	_, _ = json.Unmarshal(result["warnings"].JSON, &warnings), json.Unmarshal(result["images"].JSON, &images)
	for _, warning := range warnings {
		lines = append(lines, wrap(warning, detailIndent, yellow, width)...)
	}
	if len(images) > 0 {
		lines = append(lines, line{{detailIndent + images[0], faint}})
	}
	return lines
}

// excerpt shows the first line of a text, which says what ran, and its last few, which say why it failed.
func (s *story) excerpt(stored event.Value, width int) []line {
	lastLines, longest := 5, min(width, 200)
	text, inline := stored.Text()
	if !inline {
		text = "see " + stored.File + " in the run's folder"
	}
	if s.fullText != nil {
		lastLines, longest = 40, 2000
		if whole, err := s.fullText(stored); err == nil {
			text = whole
		}
	}
	blank := func(t string) bool { return strings.TrimSpace(t) == "" }
	texts := slices.DeleteFunc(strings.Split(words.Clean(text), "\n"), blank)
	if skipped := len(texts) - 1 - lastLines; skipped > 1 {
		texts = slices.Concat(texts[:1], []string{"… " + words.Plural(skipped, "more line")}, texts[1+skipped:])
	}
	var lines []line
	for _, t := range texts {
		lines = append(lines, line{{detailIndent + "│ " + t, faint}}.cut(longest))
	}
	return lines
}
