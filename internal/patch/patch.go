// Package patch cuts a Git diff to a size that a reviewer can take in, without hiding any of its files.
package patch

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strings"
)

const header = "diff --git "

// An Excerpt is a writer that splits a diff by file, and keeps no more of each than can be shown.
type Excerpt struct {
	room  int
	files []*section
	limit int // of each file's text
	kept  int // bytes in all

	line   []byte // the start of the line that is being written
	length int    // of that line so far
}

// A section is the part of a diff that is about one file.
type section struct {
	header string // its first line; empty for text that comes before the first file
	text   []byte // its start
	size   int    // of the whole

	inHunks        bool
	added, removed int
}

// NewExcerpt returns an excerpt of about this many bytes at most.
func NewExcerpt(room int) *Excerpt { return &Excerpt{room: room, limit: room} }

// Write never fails.
func (e *Excerpt) Write(p []byte) (int, error) {
	const longestHeader = 32 << 10
	for part := range bytes.Lines(p) {
		e.length += len(part)
		if len(e.line) <= max(e.room, longestHeader) {
			e.line = append(e.line, part...)
		}
		if part[len(part)-1] == '\n' {
			e.endLine()
		}
	}
	return len(p), nil
}

func (e *Excerpt) endLine() {
	// A file that turns into a link has two sections with one header.
	isHeader := bytes.HasPrefix(e.line, []byte(header))
	if isHeader && (len(e.files) == 0 || e.files[len(e.files)-1].header != string(e.line)) {
		e.files = append(e.files, &section{header: string(e.line)})
	} else if len(e.files) == 0 {
		e.files = append(e.files, &section{})
	}
	f := e.files[len(e.files)-1]
	switch first := e.line[0]; {
	case isHeader || first == '@':
		f.inHunks = !isHeader
	case f.inHunks && first == '+':
		f.added++
	case f.inHunks && first == '-':
		f.removed++
	}
	if f.size == len(f.text) && f.size+e.length <= e.limit {
		f.text, e.kept = append(f.text, e.line...), e.kept+e.length
	}
	f.size, e.line, e.length = f.size+e.length, e.line[:0], 0

	// A file's share can only shrink as more files come, so memory stays bounded however many there are.
	if e.kept/10 > e.room {
		e.limit, e.kept = fairShare(e.files, e.room), 0
		for _, f := range e.files {
			f.text = slices.Clone(f.text[:min(len(f.text), e.limit)])
			e.kept += len(f.text)
		}
	}
}

// Text ends the diff, and returns it whole if it fits. Otherwise the text starts
// with a list of all the files, and each then gets a fair share of the room.
func (e *Excerpt) Text() string {
	if e.length > 0 {
		_, _ = e.Write([]byte("\n"))
	}
	var diff strings.Builder
	share := fairShare(e.files, e.room)
	if slices.ContainsFunc(e.files, func(f *section) bool { return f.size > share }) {
		diff.WriteString("This diff is too long to be shown whole. Read the files that are cut. These have changed:\n\n")
		for _, f := range e.files {
			if f.header != "" {
				fmt.Fprintf(&diff, "%s (+%d -%d)\n", f.name(), f.added, f.removed)
			}
		}
		diff.WriteString("\n")
		share = fairShare(e.files, max(e.room-diff.Len(), e.room/2))
	}
	for _, f := range e.files {
		kept := f.text[:min(len(f.text), share)]
		kept = kept[:bytes.LastIndexByte(kept, '\n')+1] // whole lines, so that no secret is cut in two
		if diff.Write(kept); len(kept) > 0 && len(kept) < f.size {
			diff.WriteString("[The rest of this file's diff is cut.]\n")
		}
	}
	return diff.String()
}

// name returns the file's path. If the file was moved or Git has quoted its name, it returns both sides.
func (f *section) name() string {
	both := strings.TrimSuffix(strings.TrimPrefix(f.header, header), "\n")
	if name := strings.TrimPrefix(both[:len(both)/2], "a/"); both == "a/"+name+" b/"+name {
		return name
	}
	return both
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
	return math.MaxInt
}
