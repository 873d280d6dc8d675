package runview_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/flow/flow/internal/runview"
)

var changeHistories = []struct{ name, events, want string }{
	{
		name: "protected files are put back, and the third time is the last",
		events: `
			stage_start a "visit":1
			revert a "protected":true,"count":1,"paths":["x"],"breach":1
			revert a "protected":true,"count":3,"paths":["x","y"]
			revert a "protected":true,"count":1,"paths":["x"],"breach":3
			checkpoint a "when":"after","changes":{"count":2}`,
		want: `
			a files=2
			! put back 1 protected file that a changed: x (correction 1 of 2)
			! put back 3 protected files that a changed: x, y and 1 more
			! put back 1 protected file that a changed: x (no correction left)`,
	},
	{
		name: "a discard is quiet, unless it follows a crash",
		events: `
			stage_start a "visit":1
			revert a "count":1,"paths":["x"]
			launch - "resume":{"after":"crashed","reason":"stop"}
			revert a "count":1,"paths":["x"],"tree":"abc","after_crash":true
			checkpoint a "when":"after","changes":{"count":0},"after_crash":true`,
		want: `
			a
			- discarded its changes to 1 file
			! discarded what a had changed when the run crashed: x. To get a file back: git restore --source abc -- PATH`,
	},
	{
		name: "what is left out is named once, and a failure is told",
		events: `
			checkpoint - "when":"enter","checkout":"/r","left_out":["big"]
			stage_start a "visit":1
			checkpoint a "when":"before","checkout":"/r","left_out":["big"]
			checkpoint a "when":"after","checkout":"/r","left_out":["big","huge"]
			checkpoint - "when":"fail","checkout":"/r","error":"disk full"`,
		want: `
			! left out of checkpoints, as too large or unreadable: big
			a
			! left out of checkpoints, as too large or unreadable: huge
			! no checkpoint could be taken of /r, so flow diff and flow undo may miss changes: disk full`,
	},
	{
		name: "a question has the changes of the checkout where the run works, if it has left that",
		events: `
			checkpoint - "when":"enter","checkout":"/r","dir":"/r/sub"
			stage_start tree "visit":1
			stage_end tree "move_to":"/w/sub"
			checkpoint - "when":"enter","checkout":"/w","dir":"/w/sub"
			checkpoint - "when":"enter","checkout":"/z","dir":"/z"
			checkpoint - "when":"leave","checkout":"/w","changes":{"count":2}
			checkpoint - "when":"leave","checkout":"/z","changes":{"count":9}
			stage_start first "visit":1
			question first
			checkpoint - "when":"enter","checkout":"/w","dir":"/w/sub"
			stage_start second "visit":1
			question second`,
		want: `
			tree
			first files=2
			second`,
	},
	{
		name: "commits, an undo and a redo",
		events: `
			stage_start a "visit":1
			stage_end a "kind":"commit","result":{"accepted":true,"committed":true,"commit":"0123456789"}
			stage_start b "visit":1
			stage_end b "kind":"commit","result":{"accepted":true,"committed":false,"commit":"0123456789"}
			stage_start c "visit":1
			stage_end c "kind":"commit","result":{"accepted":false,"committed":false,"commit":"0123456789"}
			undo -
			undo - "redo":true`,
		want: `
			a commit 0123456
			b nothing to commit
			c
			- flow undo took the run's changes back
			- flow undo --redo brought the run's changes back`,
	},
}

func TestChanges(t *testing.T) {
	for _, history := range changeHistories {
		run := runview.New(runview.WholeHistory)
		apply(t, run, history.events)
		var lines []string
		add := func(notes ...runview.Note) {
			for _, note := range notes {
				mark := map[bool]string{true: "!", false: "-"}[note.Warning]
				lines = append(lines, strings.TrimSpace(mark+" "+note.Text+" "+note.Command))
			}
		}
		for _, entry := range run.Timeline() {
			a := entry.Attempt
			if a == nil {
				add(*entry.Note)
				continue
			}
			text := strings.TrimSpace(a.Visit.Path + " " + a.Commit())
			if a.Changes != nil {
				text += fmt.Sprint(" files=", a.Changes.Count)
			}
			lines = append(lines, text)
			add(a.Notes...)
		}
		expect(t, history.name, strings.Join(lines, "\n"), history.want)
	}
}
