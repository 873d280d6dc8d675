package view

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"github.com/flow/flow/host"
	"github.com/flow/flow/host/event"
)

// CanAsk says whether there is a terminal to ask on.
func (p *Progress) CanAsk() bool { return isTerminal(p.out.File) }

// A Differ writes the changes of the run with this id as a patch.
type Differ func(id string, patch io.Writer) error

// Ask puts a question to the person at the terminal, who may first look at the
// run's changes. It returns nil if there is nobody, or they put it off.
func (p *Progress) Ask(ctx context.Context, question host.Question, diff Differ) *event.Verdict {
	if !inForeground(os.Stdin) {
		return nil
	}
	dropTyped() // it is no answer to this question
	id, changes, hasDiff := p.work()
	lines, choices := questionLines(question.Text, question.Images, p.out.width()), "[y]es, [n]o, [l]ater:"
	if hasDiff {
		choices = "[y]es, [n]o, [d]iff, [l]ater:"
	}
	if files := changedFileLines(changes, "  ", filesOfRun, p.out.width()); files != nil {
		lines = slices.Concat([]line{nil}, files, lines)
	}
	if question.Last {
		lines = append(lines, lastRejectionLines(p.out.width())...)
	}
	p.setAsking(true, lines)
	defer p.setAsking(false, nil)
	for {
		choice, ok := p.prompt(ctx, "Approve? "+choices)
		switch strings.ToLower(choice) {
		case "y", "yes":
			return &event.Verdict{Approved: true, Via: event.ViaTerminal}
		case "n", "no":
			if feedback, ok := p.prompt(ctx, p.rejectionPrompt()); ok {
				return &event.Verdict{Feedback: feedback, Via: event.ViaTerminal}
			}
			return nil
		case "d", "diff":
			if hasDiff {
				p.pageDiff(ctx, id, diff)
				_ = p.out.print(questionLines(question.Text, question.Images, p.out.width())...)
			}
		case "l", "later":
			return nil
		}
		if !ok {
			return nil
		}
	}
}

// rejectionPrompt does not ask for changes that no stage would make.
func (p *Progress) rejectionPrompt() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	if asking := p.story.run.Asking; asking != nil && asking.Question.BackTo == "fail" {
		return "This fails the run. Why?"
	}
	return "What should change?"
}

// work returns the run's id, its changes at the open question if they are known, and whether there may be any.
func (p *Progress) work() (id string, changes *event.Changes, hasDiff bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	run := p.story.run
	if run.Asking != nil {
		changes = run.Asking.Changes
	}
	return run.Launch.ID, changes, run.HasCheckpoints() && (changes == nil || changes.Count > 0)
}

func (p *Progress) pageDiff(ctx context.Context, id string, diff Differ) {
	defer dropTyped() // keys that were meant for the pager are no answer
	var patch strings.Builder
	if err := diff(id, &patch); err != nil {
		_ = p.out.print(notice("the diff cannot be shown: "+err.Error(), p.out.width())...)
		return
	}
	text := cmp.Or(readablePatch(patch.String(), p.out.fancy), "no file has changed\n")
	if err := page(ctx, p.out.File, text); err != nil {
		_, _ = p.out.WriteString(text)
	}
}

// inForeground matters because reading the terminal would suspend a background job.
func inForeground(terminal *os.File) bool {
	group, err := unix.IoctlGetInt(int(terminal.Fd()), unix.TIOCGPGRP)
	if errors.Is(err, syscall.ENOTTY) {
		return isTerminal(terminal) // but not this process's own, so no job control applies
	}
	return err == nil && group == syscall.Getpgrp()
}

func questionLines(text string, images []string, width int) []line {
	lines := append([]line{nil}, wrap(strings.TrimSpace(text), "  ", plain, width)...)
	for _, path := range images {
		lines = append(lines, line{{"  image: " + path, faint}})
	}
	return append(lines, nil)
}

func (p *Progress) setAsking(asking bool, lines []line) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.asking = asking
	p.draw(lines)
}

// prompt reads a line, and the lines that were pasted with it, which would otherwise answer the next question.
func (p *Progress) prompt(ctx context.Context, text string) (answer string, ok bool) {
	_, _ = p.out.WriteString(line{{"  " + text, bold}}.render(p.out.fancy) + " ")
	var typed []byte
	for ctx.Err() == nil {
		if !readable(os.Stdin, 20*time.Millisecond) {
			if bytes.HasSuffix(typed, []byte("\n")) {
				return strings.TrimSpace(string(typed)), true
			}
			continue
		}
		buffer := make([]byte, 4<<10)
		n, err := os.Stdin.Read(buffer)
		if err != nil {
			break
		}
		typed = append(typed, buffer[:n]...)
	}
	var reason string
	if ctx.Err() != nil {
		dropTyped()
		reason = " " + context.Cause(ctx).Error()
	}
	_ = p.out.print(line{{reason, faint}})
	return "", false
}

// dropTyped discards what has been typed, even a line that has not been ended, which only raw mode hands over.
func dropTyped() {
	if before, err := term.MakeRaw(int(os.Stdin.Fd())); err == nil {
		defer func() { _ = term.Restore(int(os.Stdin.Fd()), before) }()
	}
	for buffer := make([]byte, 4<<10); readable(os.Stdin, 0); {
		if _, err := os.Stdin.Read(buffer); err != nil {
			return
		}
	}
}

// readable uses select, since poll does not work on a terminal on macOS.
func readable(file *os.File, wait time.Duration) bool {
	var files unix.FdSet
	files.Set(int(file.Fd()))
	n, _ := unix.Select(int(file.Fd())+1, &files, nil, nil, new(unix.NsecToTimeval(wait.Nanoseconds())))
	return n > 0
}
