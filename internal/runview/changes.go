package runview

import (
	"cmp"
	"fmt"
	"path"
	"time"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/shell"
	"github.com/flow/flow/internal/words"
)

// A Note says, in the words that every view uses, what flow has done to the files or could not record of them.
type Note struct {
	Seq     int64
	Time    time.Time
	Text    string
	Warning bool   // it deserves a person's attention
	Command string // a command that the text leads up to, if any
}

// checkouts is what the checkpoints have said of the places where the run works.
type checkouts struct {
	dir     string                    // where the run's own workflow works
	current string                    // the top of the checkout that holds it
	tops    map[string]string         // by the directory through which the run has entered
	changes map[string]*event.Changes // by top, for those that the run has left
	named   map[string]bool           // the paths that a note has named as left out
}

func newCheckouts() checkouts {
	return checkouts{tops: map[string]string{}, changes: map[string]*event.Changes{}, named: map[string]bool{}}
}

// moveTo stays in the checkout if the directory is new, since entering another one has a checkpoint.
func (c *checkouts) moveTo(dir string) { c.dir, c.current = dir, cmp.Or(c.tops[dir], c.current) }

// of returns the top of the checkout in which an attempt works, which in a subflow need not be the run's.
func (c *checkouts) of(a *Attempt) string {
	for outer := a.Outer; outer != nil; outer = outer.Outer {
		for dir := outer.Visit.movedTo; len(dir) > 1; dir = path.Dir(dir) {
			if _, isTop := c.changes[dir]; isTop {
				return dir
			} else if top, entered := c.tops[dir]; entered {
				return top
			}
		}
	}
	return c.current
}

// HasCheckpoints says whether there is a diff of the run to be had.
func (r *Run) HasCheckpoints() bool { return r.checkouts.current != "" }

func (r *Run) checkpoint(a *Attempt, e event.Event, c *event.Checkpoint) {
	known := &r.checkouts
	switch c.When {
	case event.Entering:
		known.tops[c.Dir], known.changes[c.Checkout] = c.Checkout, nil
		known.moveTo(cmp.Or(known.dir, c.Dir))
	case event.Leaving:
		known.changes[c.Checkout] = c.Changes
	case event.AfterStage:
		if a != nil {
			a.Changes = c.Changes
		}
		if a != nil && a.Start.Kind == "agent" && c.Changes != nil && c.Changes.Count > 0 && r.retention == WholeHistory {
			r.Writers = append(r.Writers, a)
		}
	case event.Failing:
		text := fmt.Sprintf("no checkpoint could be taken of %s, so flow diff and flow undo may miss changes: %s",
			c.Checkout, c.Error)
		r.note(a, e, Note{Text: text, Warning: true})
	case event.BeforeStage:
	}

	var unnamed []string
	for _, name := range c.LeftOut {
		if whole := path.Join(c.Checkout, name); !known.named[whole] {
			known.named[whole], unnamed = true, append(unnamed, name)
		}
	}
	if len(unnamed) > 0 {
		r.note(a, e, Note{Text: "left out of checkpoints, as too large or unreadable: " + words.Some(unnamed), Warning: true})
	}
}

func revertNote(stage string, revert *event.Revert) Note {
	names := words.SomeOf(revert.Paths, revert.Count)
	switch {
	case revert.Protected:
		text := fmt.Sprintf("put back %s that %s changed: %s", words.Plural(revert.Count, "protected file"), stage, names)
		if revert.Breach > event.MaxBreaches {
			text += " (no correction left)"
		} else if revert.Breach > 0 {
			text += fmt.Sprintf(" (correction %d of %d)", revert.Breach, event.MaxBreaches)
		}
		return Note{Text: text, Warning: true}
	case revert.AfterCrash:
		// Only the files' times tell the command's changes from a person's, so one of theirs may be among these.
		return Note{
			Text: fmt.Sprintf("discarded what %s had changed when the run crashed: %s. To get a file back:",
				stage, names),
			Warning: true, Command: shell.Join("git", "restore", "--source", revert.Tree, "--", "PATH"),
		}
	}
	return Note{Text: "discarded its changes to " + words.Plural(revert.Count, "file")}
}

func undoNote(undo *event.Undo) Note {
	if undo.Redo {
		return Note{Text: "flow undo --redo brought the run's changes back"}
	}
	return Note{Text: "flow undo took the run's changes back"}
}

// note gives a note to an attempt, or to the run itself if that is nil.
func (r *Run) note(a *Attempt, e event.Event, note Note) {
	note.Seq, note.Time = e.Seq, e.Time
	if note.Warning && r.retention == WholeHistory {
		r.Warnings = append(r.Warnings, note)
	}
	if r.Noted = &note; a != nil {
		a.Notes = append(a.Notes, note)
	} else if r.retention == WholeHistory {
		r.interludes = append(r.interludes, Entry{Note: &note})
	}
}

// Commit says what a commit stage has done, and is empty for any other stage, or one whose commit was refused.
func (a *Attempt) Commit() string {
	if a.End == nil || a.End.Kind != "commit" {
		return ""
	}
	id, _ := a.End.Result["commit"].Text()
	switch {
	case string(a.End.Result["committed"].JSON) == "true":
		return fmt.Sprintf("commit %.7s", id)
	case string(a.End.Result["accepted"].JSON) == "true":
		return "nothing to commit"
	}
	return ""
}

func restoreNote(stage string, restore *event.Restore) Note {
	text := fmt.Sprintf("put back %s at %s, from which Git or an agent could start a program outside the sandbox: %s",
		words.Plural(restore.Count, "file"), stage, words.SomeOf(restore.Paths, restore.Count))
	if restore.KeptIn != "" {
		text += ". The changes are kept in " + restore.KeptIn
	}
	return Note{Text: text + ". To allow such a change, name the file in writable", Warning: true}
}
