// Package diff reads a Git patch file by file, and turns its lines into highlighted HTML.
package diff

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"strconv"
	"strings"
)

// These bound what is kept of a patch, in bytes. Once the patch has used its room, each later file still gets a little.
const (
	longestLine = 8 << 10
	largestFile = 2 << 20
	smallFile   = 8 << 10
	patchRoom   = 32 << 20
)

// A File is the part of a patch that is about one file.
type File struct {
	// ID is the same for the same change to the same file, and safe in a URL.
	ID             string
	Path           string
	OldPath        string // if it is renamed
	Kind           string // "created", "deleted", "renamed" or "modified"
	Note           string // what its lines do not show, such as its former name
	Added, Removed int
	Cut            bool // it has more lines than are kept

	header  string
	lines   []string // of its hunks
	size    int
	inHunks bool
	binary  bool
}

// Len counts the lines that are kept.
func (f *File) Len() int { return len(f.lines) }

// A Patch is a writer that takes what git diff prints.
type Patch struct {
	Files []*File

	line []byte // the start of the one that is being written
	size int
}

// Write never fails.
func (p *Patch) Write(content []byte) (int, error) {
	for part := range bytes.Lines(content) {
		text, ends := bytes.CutSuffix(part, []byte("\n"))
		p.line = append(p.line, text[:min(len(text), longestLine+1-len(p.line))]...)
		if ends {
			p.add(string(p.line))
			p.line = p.line[:0]
		}
	}
	return len(content), nil
}

func (p *Patch) add(line string) {
	sides, isHeader := strings.CutPrefix(line, "diff --git ")
	if isHeader && (len(p.Files) == 0 || p.Files[len(p.Files)-1].header != line) {
		// The two sides are the same, unless a later line gives the new name.
		path := strings.TrimPrefix(unquote(sides[:len(sides)/2]), "a/")
		p.Files = append(p.Files, &File{Path: path, Kind: "modified", header: line})
	} else if len(p.Files) == 0 || line == "" {
		return
	}
	f := p.Files[len(p.Files)-1]
	if isHeader {
		f.inHunks, f.binary = false, false
	}
	switch f.inHunks = f.inHunks || !f.binary && strings.HasPrefix(line, "@@ "); {
	case f.inHunks:
		p.addToHunk(f, line)
	case !f.binary:
		f.describe(line)
	}
}

func (p *Patch) addToHunk(f *File, line string) {
	switch line[0] {
	case '+':
		f.Added++
	case '-':
		f.Removed++
	}
	if f.Cut = f.Cut || f.size > largestFile || p.size > patchRoom && f.size > smallFile; !f.Cut {
		if len(line) > longestLine {
			line += " [The rest of this line is cut.]"
		}
		const overhead = 16 // of a string, which counts for a file of many short lines
		f.lines, f.size, p.size = append(f.lines, line), f.size+len(line)+overhead, p.size+len(line)+overhead
	}
}

// describe takes a line from above the hunks. One of those has the hashes of the file's contents.
func (f *File) describe(line string) {
	f.ID = fmt.Sprintf("%.8x", sha256.Sum256([]byte(f.ID+line)))
	modes := map[string]string{"100644": "not executable", "100755": "executable", "120000": "a symbolic link"}
	if mode, ok := strings.CutPrefix(line, "new file mode "); ok {
		if f.Kind == "deleted" { // a file that becomes a link has two sections
			f.Kind = "modified"
		} else {
			f.Kind = "created"
		}
		if mode != "100644" {
			f.note(modes[mode])
		}
	} else if mode, ok := strings.CutPrefix(line, "new mode "); ok {
		f.note("now " + modes[mode])
	} else if name, ok := strings.CutPrefix(line, "rename from "); ok {
		f.OldPath = unquote(name)
		f.note("was " + f.OldPath)
	} else if name, ok := strings.CutPrefix(line, "rename to "); ok {
		f.Kind, f.Path = "renamed", unquote(name)
	} else if strings.HasPrefix(line, "deleted file mode ") {
		f.Kind = "deleted"
	} else if line == "GIT binary patch" {
		f.binary = true
		f.note("binary")
	}
}

func (f *File) note(text string) { f.Note = strings.TrimPrefix(f.Note+", "+text, ", ") }

// unquote reads a path that Git may have quoted, with the escapes of C.
func unquote(path string) string {
	if plain, err := strconv.Unquote(path); err == nil && path[0] == '"' {
		return plain
	}
	return path
}
