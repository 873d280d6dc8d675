package view

import (
	"cmp"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/runview"
	"github.com/flow/flow/internal/words"
)

// Progress shows a run as it goes: finished stages as lines that stay, and on a
// terminal, below them, a few that are redrawn. It is safe for concurrent use.
type Progress struct {
	out    *stream
	done   chan struct{}
	opened time.Time

	mu       sync.Mutex
	story    story
	echo     echo
	drawn    []line // the redrawn lines that are on the screen
	frame    int
	stopping bool
	asking   bool // the cursor is the person's
	closed   bool
}

const frameInterval = 100 * time.Millisecond

// Progress starts showing progress on stderr. It must be closed.
func (o *Output) Progress() *Progress {
	p := &Progress{out: o.stderr, done: make(chan struct{}), opened: time.Now(), story: newStory()}
	p.story.verbose, p.echo.terminal = !p.out.fancy, p.out.File
	if p.out.fancy {
		go p.animate()
	}
	return p
}

func (p *Progress) animate() {
	ticker := time.NewTicker(frameInterval)
	defer ticker.Stop()
	for {
		select {
		case <-p.done:
			return
		case <-ticker.C:
			p.mu.Lock()
			p.frame++
			p.draw(nil)
			p.mu.Unlock()
		}
	}
}

// Show takes the run's next event.
func (p *Progress) Show(e event.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if lines := p.story.tell(e, p.out.width()); len(lines) > 0 {
		p.draw(lines)
	}
	// A question from before the watching began is no news.
	if _, asks := e.Body.(*event.Question); asks && e.Time.After(p.opened) && isTerminal(p.out.File) {
		_, _ = p.out.WriteString("\a")
	}
}

// End closes the progress of a run that has come to rest with this status. After a crash no event has said so.
func (p *Progress) End(status event.Status) {
	p.Close()
	p.mu.Lock()
	defer p.mu.Unlock()
	if status == event.Crashed {
		p.draw(p.story.unfinished(p.story.run.Attempts(), status, p.out.width()))
	}
}

// Stopping says that a signal has come.
func (p *Progress) Stopping() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stopping = true; !p.out.fancy && !p.closed {
		p.draw([]line{stoppingLine})
	}
}

var stoppingLine = line{{"stopping; a second signal kills at once", yellow}}

// Close erases the redrawn lines. It may be called more than once.
func (p *Progress) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.closed {
		p.closed = true
		close(p.done)
		p.draw(nil)
	}
}

// draw adds lines for good and redraws the others, in one write so that nothing flickers.
func (p *Progress) draw(lasting []line) {
	var screen strings.Builder
	width := p.out.width()
	if len(p.drawn) > 0 {
		rows := 0
		for _, l := range p.drawn {
			rows += 1 + max(0, l.width()-1)/width // a window that has narrowed wraps them
		}
		fmt.Fprintf(&screen, "\r\x1b[%dA\x1b[J", rows)
	}
	p.drawn = nil
	// A run that is over within one frame needs no animation.
	if p.frame > 0 && !p.closed && !p.asking {
		spinner := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
		now := p.story.now(time.Now(), string(spinner[p.frame%len(spinner)]), width, p.out.height())
		if p.stopping {
			now = append(now, stoppingLine)
		}
		for _, l := range now {
			p.drawn = append(p.drawn, l.cut(width-1))
		}
		p.echo.silence()
	} else {
		p.echo.restore()
	}
	for _, l := range append(lasting, p.drawn...) {
		screen.WriteString(l.render(p.out.fancy) + "\n")
	}
	if screen.Len() > 0 {
		_, _ = p.out.WriteString(screen.String()) // the run goes on without an audience
	}
}

// now returns the lines that say what is going on.
func (s *story) now(at time.Time, spinner string, width, height int) []line {
	launch, costUSD := s.run.Launch, s.run.CostUSD()
	if launch == nil {
		return []line{{{spinner + " ", cyan}, {"checking", faint}}}
	}
	lines := s.busyLines(s.run.Attempts(), at, spinner, width)
	// Lines that scroll off the screen cannot be redrawn, and the footer takes a few.
	if most := min(16, max(2, height-4)); len(lines) > most {
		lines = append(lines[:most-1], line{{"  … " + words.Plural(len(lines)-most+1, "more line"), faint}})
	}
	if pause := s.run.Suspension(); pause != nil {
		lines = append(lines, line{{"  " + runview.PauseText(pause), yellow}})
	}
	var cost, step string
	if budget := launch.Budget; budget != nil && budget.MaxCostUSD > 0 {
		cost = words.Dollars(costUSD) + " of " + words.Dollars(budget.MaxCostUSD)
	} else if costUSD > 0 {
		cost = words.Dollars(costUSD)
	}
	if used := s.run.Tokens().Counted(); launch.Budget != nil && launch.Budget.MaxTokens > 0 && used > 0 {
		if costUSD == 0 {
			cost = ""
		}
		cost = dotted(cost, strings.TrimSuffix(words.Tokens(used), " tokens")+" of "+words.Tokens(launch.Budget.MaxTokens))
	}
	if s.step > 0 {
		step = fmt.Sprintf("%s %d/%d", launch.Steps[s.step-1].Name, s.step, len(launch.Steps))
	}
	return append(lines, nil, line{{dotted(words.Clock(at.Sub(s.run.Launched)), cost, step), faint}})
}

// busyLines says what some open attempts are doing, each above those in it.
func (s *story) busyLines(attempts []*runview.Attempt, at time.Time, spinner string, width int) (lines []line) {
	for _, a := range s.working(attempts) {
		var done, runtime string
		if a.Items > 0 {
			done = fmt.Sprintf("%d of %d done", a.InnerEnded, a.Items)
		}
		if call := a.LatestCall(); call != nil {
			runtime = call.Runtime
		}
		facts := dotted(words.Clock(a.ElapsedAt(at)), done, runview.EdgeCount(a.CameBy), fallback(a), runtime)
		title := line{{"  " + spinner + " ", cyan}, name(a.Visit.Path, width, bold), {"  " + facts, faint}}
		doing := cmp.Or(s.sections[a].doing, a.Start.Description)
		if mark := statusMark(event.Paused); a.Pause != nil || s.run.Paused() {
			title[0] = span{"  " + mark.text, mark.style}
		}
		if a.Pause != nil {
			doing = runview.PauseText(a.Pause)
			if left := a.Pause.Wait.Until.Sub(at); left > 0 {
				title[2].text = "  " + dotted(words.Clock(left)+" left", fallback(a))
			}
		} else if a == s.run.Asking {
			doing = "waiting for an answer"
		}
		lines = append(lines, indent(a, title))
		if doing != "" && len(a.Inner) == 0 {
			lines = append(lines, indent(a, line{{detailIndent + doing, faint}}))
		}
		lines = append(lines, s.busyLines(a.Inner, at, spinner, width)...)
	}
	return lines
}
