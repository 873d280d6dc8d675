package view

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/runview"
	"github.com/flow/flow/internal/words"
)

// A story turns a run's events into lines that stay on the screen.
type story struct {
	// verbose also tells of what a live view only shows in passing.
	verbose bool
	// folding leaves out the items of a long for_each that went well.
	folding bool
	// fullText, if set, reads feedback from the run's folder, to be told at length.
	fullText runview.TextReader

	run      *runview.Run
	sections map[*runview.Attempt]*section
	step     int // the one that was told last, from 1
}

func newStory() story {
	return story{run: runview.New(runview.PresentOnly), sections: map[*runview.Attempt]*section{}}
}

const detailIndent = "    "

// tell takes the run's next event, and returns the lines that can be shown now.
func (s *story) tell(e event.Event, width int) (lines []line) {
	switch body := e.Body.(type) {
	case *event.Launch:
		status := event.Crashed
		if body.Resume != nil && body.Resume.Fork != nil {
			status = event.Running // as the first run was, at the point of the fork
		}
		lines = append(s.unfinished(s.run.Attempts(), status, width), s.tellLaunch(body, width)...)
	case *event.RunEnd:
		lines = s.unfinished(s.run.Attempts(), body.Status, width)
	case *event.Undo:
		lines = s.unfinished(s.run.Attempts(), event.Crashed, width)
	}
	a := s.run.Apply(e)
	if _, starts := e.Body.(*event.StageStart); starts {
		s.sections[a] = &section{}
	}
	if s.sections[a] == nil {
		if note := s.run.Noted; note != nil {
			lines = append(lines, noteLines(*note, "", width)...)
		}
		return lines
	}
	if !a.Open() && s.fold(a) {
		return nil
	}
	lines = s.place(a, s.tellAttempt(a, e.Body, max(width-a.Depth*guideWidth, 20)), !a.Open())
	if a == s.run.Asking {
		return append(lines, s.flush(s.run.Attempts())...) // what led to a question belongs above it
	}
	return lines
}

func (s *story) tellAttempt(a *runview.Attempt, body event.Body, width int) []line {
	switch body := body.(type) {
	case *event.StageStart:
		return s.tellStart(a)
	case *event.StageEnd:
		return s.tellEnd(a, width)
	case *event.StageFail:
		return s.tellFail(a, width)
	case *event.Pause:
		return s.tellPause(a, width)
	case *event.Heard, *event.Attach:
		return noteLines(*s.run.Noted, detailIndent, width)
	case *event.Checkpoint, *event.Revert, *event.Restore:
		if note := s.run.Noted; note != nil && note.Warning { // the others wait for the stage's end
			return noteLines(*note, "", width)
		}
	case *event.CallStart:
		s.sections[a].doing = ""
	case *event.Activity:
		return s.tellActivity(s.sections[a], body, width)
	case *event.CallEnd:
		if body.Answer != nil && len(body.Answer.Problems) > 0 {
			return notice(a.Visit.Path+": the answer does not fit: "+strings.Join(body.Answer.Problems, "; "), width)
		}
	}
	return nil
}

func (s *story) tellLaunch(launch *event.Launch, width int) (lines []line) {
	if s.run.Launch == nil {
		lines = append(lines, line{{launch.Workflow, bold}, {"  run " + launch.ID, faint}})
	}
	if launch.Resume != nil {
		lines = slices.Concat(lines, forkLines(launch, width), resumeLines(launch.Resume, width))
	}
	for _, runtime := range slices.Concat(launch.Runtimes, launch.Producers) {
		for _, warning := range runtime.Warnings {
			lines = append(lines, notice(runtime.Name+": "+warning, width)...)
		}
	}
	return lines
}

func resumeLines(resume *event.Resume, width int) (lines []line) {
	if resume.Reason == event.ToResume {
		firstLine, _, _ := strings.Cut(resume.Note, "\n")
		lines = wrap(firstLine, "", cyan, width)
	}
	var changes []string
	if resume.Reloaded {
		changes = append(changes, "workflow reloaded")
	}
	if len(resume.Data) > 0 {
		changes = append(changes, "new data: "+strings.Join(resume.Data, ", "))
	}
	if resume.Granted != "" {
		changes = append(changes, runview.Grant(resume))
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

func (s *story) tellStart(a *runview.Attempt) (lines []line) {
	steps := s.run.Launch.Steps
	holdsStage := func(step event.Step) bool { return slices.Contains(step.Stages, a.Visit.Path) }
	if step := 1 + slices.IndexFunc(steps, holdsStage); step != s.step && step > 0 {
		s.step = step
		lines = append(lines, line{{steps[step-1].Name, cyan}, {fmt.Sprintf("  step %d of %d", step, len(steps)), faint}})
	}
	if skips := a.Start.When != nil && !*a.Start.When; s.verbose && !skips {
		about := dotted(runview.EdgeCount(a.CameBy), fallback(a), a.Start.Description)
		lines = append(lines, line{{"  > " + a.Visit.Path + "  ", plain}, {about, faint}})
	}
	return lines
}

// fallback names the profile that stands in for the stage's own agent, if one does.
func fallback(a *runview.Attempt) string {
	if a.Start.Fallback == "" {
		return ""
	}
	return "fallback " + a.Start.Fallback
}

func (s *story) tellFail(a *runview.Attempt, width int) (lines []line) {
	if sequel := a.Sequel(); sequel != "" {
		why, _, _ := strings.Cut(a.Fail.Error, "\n")
		lines = append(lines, s.closingLine(a, span{"  ↻ ", yellow}, sequel, a.Fail.Ended, width))
		lines = append(lines, wrap(fmt.Sprintf("%.*s", longestLine, why), detailIndent, faint, width)...)
	} else { // the run's ending gives the reason
		lines = append(lines, s.closingLine(a, span{"  ✗ ", red}, string(a.State("")), a.Fail.Ended, width))
	}
	if a.Fail.Log != "" {
		lines = append(lines, line{{detailIndent + "log: " + a.Fail.Log, faint}})
	}
	return append(lines, s.workLines(a, width)...)
}

func (s *story) tellPause(a *runview.Attempt, width int) []line {
	attempts := a.Visit.Attempts
	switch reason := a.Pause.Wait.Reason; {
	case reason == event.ForBudget && !s.verbose: // calls take turns, which is nothing to warn of
		return nil
	case reason == event.ForPoll: // which the workflow has planned
		return wrap(a.Visit.Path+" is "+runview.PauseText(a.Pause), detailIndent, faint, width)
	case reason == event.ForRetry && len(attempts) > 1 && attempts[len(attempts)-2].Sequel() != "": // it has been told
		return nil
	}
	return notice(a.Visit.Path+" is "+runview.PauseText(a.Pause), width)
}

func (s *story) tellActivity(in *section, a *event.Activity, width int) []line {
	switch a.Kind {
	case event.Refused:
		refusal := line{{"  ! ", yellow}, {"refused " + a.Tool + ": " + a.Text, plain}}
		return []line{refusal.cut(min(width, longestLine))}
	case event.Warned:
		return notice(a.Text, width)
	case event.ToolAnswered:
		return nil
	case event.Looked:
		in.doing = lookText(*a)
	case event.Compacted:
		in.doing = "compacted its conversation"
	case event.UsedTool:
		in.doing = a.Tool + " " + a.Text
	default:
		in.doing = strings.TrimSpace(a.Text)
	}
	if s.verbose && in.doing != "" {
		return []line{line{{detailIndent + in.doing, faint}}.cut(longestLine)}
	}
	return nil
}

// closingLine returns the line of an attempt that is over.
func (s *story) closingLine(a *runview.Attempt, mark span, verdict string, processesEnded, width int) line {
	var waited, items, cost, runtime, leftovers string
	if a.Waited > 0 {
		waited = "waited " + words.Duration(a.Waited)
	}
	if a.Items > 0 {
		items = words.Plural(a.Items, "item")
	}
	if a.CostUSD > 0 {
		cost = words.Dollars(a.CostUSD)
	}
	switch last := a.LatestCall(); {
	case last == nil:
	case s.fullText == nil:
		runtime = last.Runtime
	case len(a.Calls) == 1:
		runtime = fmt.Sprintf("%s, call %d", last.Runtime, last.Call)
	default:
		runtime = fmt.Sprintf("%s, calls %d-%d", last.Runtime, a.Calls[0].Call, last.Call)
	}
	if processesEnded > 0 {
		leftovers = "ended " + words.Plural(processesEnded, "leftover process")
	}
	if verdict != "" {
		verdict += "  "
	}
	facts := dotted(words.Duration(a.Elapsed()), waited, fallback(a), items, cost, runtime, a.Commit(), leftovers)
	return line{mark, name(a.Visit.Path, width, plain), {"  " + verdict, mark.style}, {facts, faint}}.cut(width)
}

func (s *story) tellEnd(a *runview.Attempt, width int) []line {
	end, mark, verdict := a.End, span{"  ✓ ", green}, ""
	if end.Outcome != "ok" {
		verdict = end.Outcome
	}
	switch state := a.State(""); {
	case state == runview.Skipped:
		return []line{line{{"  - ", faint}, name(a.Visit.Path, width, plain), {"  " + string(state), faint}}.cut(width)}
	case state == runview.Failed: // the run's ending gives the reason
		return append([]line{s.closingLine(a, span{"  ✗ ", red}, verdict, end.Ended, width)}, s.workLines(a, width)...)
	case end.FailureAllowed:
		mark, verdict = span{"  ! ", yellow}, dotted(string(runview.Allowed), verdict)
	case state == runview.SentBack:
		mark = span{"  ↺ ", yellow}
	case end.Treatment == event.Exhausted: // a loop that was cut short
		mark = span{"  ! ", yellow}
	}

	lines := append([]line{s.closingLine(a, mark, verdict, end.Ended, width)}, s.workLines(a, width)...)
	if end.FailureAllowed {
		lines = append(lines, s.excerpt(end.Result["error"], width)...)
	} else if end.Kind == "preview" {
		lines = append(lines, previewLines(end.Result, width)...)
	}
	if end.Feedback != nil {
		lines = append(lines, s.excerpt(end.Feedback.Text, width)...)
	} else if approval, ok := end.Result["feedback"]; ok {
		lines = append(lines, s.excerpt(approval, width)...)
	}
	if end.Edge != nil {
		route := "→ " + end.Next
		if count := a.Count(); count != "" {
			route += ", " + count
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
	lastLines, longest := 5, min(width, longestLine)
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
