package view

import (
	"fmt"
	"strings"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/runview"
	"github.com/flow/flow/internal/words"
)

// Told says what becomes of a message that a run has taken.
func (o *Output) Told(report Report) error {
	if o.JSON {
		return Document(o, report)
	}
	if report.Status.Live() {
		o.Note("the run has the message, for the agent that is working or else the next one", report.Next...)
	} else {
		o.Note("the run keeps the message, and its next agent gets it once the run goes on", report.Next...)
	}
	return nil
}

// Attaching says which conversation is about to open.
func (o *Output) Attaching(stage, runtime, dir string) {
	o.Note(fmt.Sprintf("opening the conversation of %s in %s, in %s; the run can go on once you leave it",
		stage, runtime, dir))
}

// AgentFailed says that the program in which a person was attached has ended badly.
func (o *Output) AgentFailed(code int) {
	if code < 0 {
		o.Note("the agent's program was ended by a signal")
	} else {
		o.Note(fmt.Sprintf("the agent's program ended with exit code %d", code))
	}
}

// forkLines tell of a later launch that is the first of a fork.
func forkLines(launch *event.Launch, width int) (lines []line) {
	if fork := launch.Resume.Fork; fork != nil {
		lines = wrap("run "+launch.ID+" is "+runview.ForkText(fork), "", cyan, width)
		lines = append(lines, line{{"  it works in " + fork.Dirs[""], faint}})
		if warning := runview.StaleText(fork); warning != "" {
			lines = append(lines, notice(warning, width)...)
		}
	}
	return lines
}

// steeredLines close a summary with the run's relatives, and with the words of a person that no agent has had.
func steeredLines(s event.Summary, width int) (lines []line) {
	const indent = "  "
	if s.ForkOf != nil {
		lines = append(lines, wrap(runview.ForkText(s.ForkOf), indent, faint, width)...)
	}
	if len(s.Forks) > 0 {
		lines = append(lines, wrap(words.Plural(len(s.Forks), "fork")+": "+words.Some(s.Forks), indent, faint, width)...)
	}
	for _, text := range s.Unheard {
		state := "a message waits for the next agent: "
		if s.Status == event.Succeeded {
			state = "no agent was left to get the message: "
		}
		firstLine, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
		lines = append(lines, line{{indent + state + firstLine, yellow}}.cut(min(width, longestLine)))
	}
	if s.RejectionKept {
		lines = append(lines, wrap("a resume sends the work back with this feedback", indent, yellow, width)...)
	}
	return lines
}

// lastRejectionLines follow a question whose gate has no correction left.
func lastRejectionLines(width int) []line {
	return append(wrap(runview.LastRejection, "  ", yellow, width), nil)
}
