package work

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
)

// MaxDiffBytes is about as much of a diff as a reviewer can take in.
const MaxDiffBytes = 200_000

// Diff returns a span, which has these counted changes, as a diff for people and agents to read. One of more
// than [MaxDiffBytes] starts with a list of all its files, and each file then gets a fair share of the room.
func (t *Tracker) Diff(span Span, changes []Change) (string, error) {
	if len(changes) == 0 {
		return "", nil
	}
	s := &sections{limit: MaxDiffBytes}
	if err := t.shadow.stream("", s, "diff-tree", "-r", "--patch", "--no-renames", span.From, span.To); err != nil {
		return "", err
	}
	var list strings.Builder
	for _, c := range changes {
		fmt.Fprintf(&list, "%s (+%d -%d)\n", c.Path, c.Added, c.Removed)
	}
	return join(s.files, list.String()), nil
}

func join(shown []*section, list string) string {
	var diff strings.Builder
	share := fairShare(shown, MaxDiffBytes)
	if slices.ContainsFunc(shown, func(f *section) bool { return f.size > share }) {
		diff.WriteString("This diff is too long to be shown whole. Read the files that are cut. These have changed:\n\n")
		diff.WriteString(list + "\n")
		share = fairShare(shown, max(MaxDiffBytes-diff.Len(), MaxDiffBytes/2))
	}
	for _, f := range shown {
		kept := f.text[:min(len(f.text), share)]
		kept = kept[:bytes.LastIndexByte(kept, '\n')+1] // whole lines, so that no secret is cut in two
		if diff.Write(kept); len(kept) > 0 && len(kept) < f.size {
			diff.WriteString("[The rest of this file's diff is cut.]\n")
		}
	}
	return diff.String()
}

// fairShare returns the most that any file may take, so that small files are whole and large ones share what is left.
func fairShare(files []*section, room int) int {
	sizes := make([]int, len(files))
	for i, f := range files {
		sizes[i] = f.size
	}
	slices.Sort(sizes)
	for i, size := range sizes {
		if share := room / (len(sizes) - i); size > share {
			return share
		}
		room -= size
	}
	return MaxDiffBytes
}

// A section is the part of a patch that is about one file.
type section struct {
	text []byte // its start
	size int    // of the whole
}

// sections is a writer that splits a patch by file, and keeps no more of each than can be shown.
type sections struct {
	files []*section
	limit int // of each file's text
	kept  int // bytes in all

	line   []byte // the start of the line that is being written
	length int    // of that line so far
	header string // the first line of the latest section
}

func (s *sections) Write(p []byte) (int, error) {
	for part := range bytes.Lines(p) {
		s.length += len(part)
		if len(s.line) <= MaxDiffBytes {
			s.line = append(s.line, part...)
		}
		if part[len(part)-1] == '\n' {
			s.endLine()
		}
	}
	return len(p), nil
}

func (s *sections) endLine() {
	// A file that turns into a link has two sections with one header.
	if bytes.HasPrefix(s.line, []byte("diff --git ")) && string(s.line) != s.header {
		s.files, s.header = append(s.files, &section{}), string(s.line)
	}
	f := s.files[len(s.files)-1]
	if f.size == len(f.text) && f.size+s.length <= s.limit {
		f.text, s.kept = append(f.text, s.line...), s.kept+s.length
	}
	f.size, s.line, s.length = f.size+s.length, s.line[:0], 0

	// A file's share can only shrink as more files come, so memory stays bounded however many there are.
	if s.kept > 10*MaxDiffBytes {
		s.limit, s.kept = fairShare(s.files, MaxDiffBytes), 0
		for _, f := range s.files {
			f.text = slices.Clone(f.text[:min(len(f.text), s.limit)])
			s.kept += len(f.text)
		}
	}
}
