package view

import (
	"fmt"
	"io"
	"strings"

	"github.com/flow/flow/host"
	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/runview"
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
		_, err = o.stdout.WriteString(readablePatch(patch.String(), o.stdout.fancy))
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

// readablePatch is a patch for a terminal. It keeps its tabs, and spells
// out every other control character, since each is a part of the change.
func readablePatch(patch string, coloured bool) string {
	var out strings.Builder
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
		out.WriteString(st.paint(words.Spell(strings.TrimSuffix(text, "\n")), coloured) + "\n")
	}
	return out.String()
}

var changeMarks = map[event.ChangeKind]span{
	event.Created: {"A ", green}, event.Modified: {"M ", yellow}, event.Deleted: {"D ", red},
}

// How many changed files are listed after a stage, and for the whole run.
const filesOfStage, filesOfRun = 5, 10

// changedFileLines sums changes up, and lists at most this many of their files.
func changedFileLines(changes *event.Changes, indent string, most, width int) []line {
	if changes == nil || changes.Count == 0 {
		return nil
	}
	counts := func(added, removed int) span {
		if added+removed == 0 {
			return span{}
		}
		return span{fmt.Sprintf("  +%d -%d", added, removed), faint}
	}
	total := span{indent + words.Plural(changes.Count, "file") + " changed", plain}
	lines := []line{line{total, counts(changes.Added, changes.Removed)}.cut(width)}
	shown := changes.Files[:min(most, len(changes.Files))]
	for _, file := range shown {
		row := line{{indent + "  ", plain}, changeMarks[file.Kind], {file.Path, plain}, counts(file.Added, file.Removed)}
		// A path says most at its end, so it loses its folders first.
		for rest, more := file.Path, true; more && row.width() > width; {
			if _, rest, more = strings.Cut(rest, "/"); more {
				row[2].text = "…/" + rest
			}
		}
		lines = append(lines, row.cut(width))
	}
	if rest := changes.Count - len(shown); rest > 0 && len(shown) > 0 {
		lines = append(lines, line{{indent + "  and " + words.Plural(rest, "more file"), faint}})
	}
	return lines
}

// workLines says what has become of the files in an attempt that is over.
func (s *story) workLines(a *runview.Attempt, width int) (lines []line) {
	for _, note := range a.Notes {
		if !note.Warning {
			lines = append(lines, noteLines(note, detailIndent, width)...)
		}
	}
	if a.Question != nil && s.fullText == nil { // a live view has shown them with the question
		return lines
	}
	return append(lines, changedFileLines(a.Changes, detailIndent, filesOfStage, width)...)
}

func noteLines(note runview.Note, indent string, width int) []line {
	if !note.Warning {
		return wrap(note.Text, indent, faint, width)
	}
	lines := notice(note.Text, width)
	if note.Command != "" {
		lines = append(lines, line{{detailIndent + note.Command, bold}}) // unwrapped, for pasting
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
