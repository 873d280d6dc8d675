package view

import (
	"fmt"
	"io"
	"strings"

	"github.com/flow/flow/host"
	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/words"
)

// Diff prints the patch that compare writes, or with stat only its files.
func (o *Output) Diff(stat bool, compare func(patch io.Writer) (host.Diff, error)) (diff host.Diff, err error) {
	var patch strings.Builder
	switch {
	case stat:
		diff, err = compare(nil)
	case o.JSON || isTerminal(o.stdout.File):
		diff, err = compare(&patch)
	default:
		diff, err = compare(o.stdout) // byte for byte, for git apply
	}
	switch {
	case err != nil:
		return diff, err
	case o.JSON:
		return diff, Document(o, struct {
			host.Diff
			Patch string `json:"patch,omitempty"`
		}{diff, patch.String()})
	case stat:
		err = o.stdout.print(changedFileLines(&diff.Changes, "", len(diff.Changes.Files), o.stdout.width())...)
	default:
		err = o.stdout.print(patchLines(patch.String())...)
	}
	if diff.Changes.Count == 0 {
		o.Note("no file has changed")
	}
	if len(diff.LeftOut) > 0 {
		o.Note("not compared, as too large or unreadable: " + words.Some(diff.LeftOut))
	}
	if diff.Redacted {
		o.Note("the patch has a secret redacted, so applying it does not give the same files")
	}
	return diff, err
}

// patchLines colours a patch.
func patchLines(patch string) (lines []line) {
	inHeader := false
	for text := range strings.Lines(patch) {
		st := plain
		switch inHeader = strings.HasPrefix(text, "diff --git ") || inHeader && !strings.HasPrefix(text, "@@"); {
		case inHeader:
			st = bold
		case text[0] == '@':
			st = cyan
		case text[0] == '+':
			st = green
		case text[0] == '-':
			st = red
		}
		lines = append(lines, line{{strings.TrimSuffix(text, "\n"), st}})
	}
	return lines
}

var changeMarks = map[event.ChangeKind]span{
	event.Created: {"A ", green}, event.Modified: {"M ", yellow}, event.Deleted: {"D ", red},
}

// changedFileLines sums changes up, and lists at most this many of their files.
func changedFileLines(changes *event.Changes, indent string, most, width int) []line {
	if changes == nil || changes.Count == 0 {
		return nil
	}
	counts := func(added, removed int) string {
		if added+removed == 0 {
			return ""
		}
		return fmt.Sprintf("  +%d -%d", added, removed)
	}
	lines := []line{{{indent + words.Plural(changes.Count, "file") + " changed", plain}, {counts(changes.Added, changes.Removed), faint}}}
	shown := changes.Files[:min(most, len(changes.Files))]
	for _, file := range shown {
		lines = append(lines, line{
			{indent + "  ", plain}, changeMarks[file.Kind], {file.Path, plain}, {counts(file.Added, file.Removed), faint},
		}.cut(width))
	}
	if rest := changes.Count - len(shown); rest > 0 {
		lines = append(lines, line{{indent + "  and " + words.Plural(rest, "more file"), faint}})
	}
	return lines
}

// Undone says what an undo or a redo has done, and gives the command that reverses it.
func (o *Output) Undone(undone []host.Undone, redo bool, reverse string) error {
	if o.JSON {
		return Document(o, append([]host.Undone{}, undone...))
	}
	if len(undone) == 0 && !redo {
		o.Note("the run has left no change in your checkout, so there is nothing to undo")
		return nil
	}
	var lines []line
	for _, u := range undone {
		did := "put " + u.Checkout + " back as it was before the run"
		if redo {
			did = "brought the run's changes back to " + u.Checkout
		}
		lines = append(append(lines, line{{did, plain}}), changedFileLines(u.Changes, "  ", 20, o.stdout.width())...)
		if len(u.Kept) > 0 {
			lines = append(lines, wrap("left as they are: "+words.Some(u.Kept), "  ", yellow, o.stdout.width())...)
		}
	}
	return o.stdout.print(append(lines, line{{"to reverse this: ", faint}, {reverse, bold}})...)
}
