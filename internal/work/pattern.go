package work

import (
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Patterns pick files as the lines of a .gitignore do, from one directory. A pattern without
// a slash matches at any depth, one that matches a folder matches all that is in it, one that
// starts with ! makes an exception, and the last that matches decides.
//
// A path also always matches itself, whatever characters it holds, so a list of changed files can serve as patterns.
type Patterns struct {
	exact map[string]rule // by path; a list of thousands of files then costs no more than one
	globs []rule
}

type rule struct {
	number    int // from 1, in the order given
	glob      string
	exception bool
}

// NewPatterns reads patterns, of which none may be blank.
func NewPatterns(patterns []string) Patterns {
	p := Patterns{exact: map[string]rule{}}
	for i, pattern := range patterns {
		p.exact[pattern] = rule{number: i + 1}
		glob, exception := strings.CutPrefix(pattern, "!")
		anchored := strings.Contains(strings.TrimSuffix(glob, "/"), "/")
		glob = path.Clean(strings.TrimPrefix(glob, "/"))
		r := rule{number: i + 1, glob: glob, exception: exception}
		switch {
		case glob == ".":
			r.glob = "**"
		case !anchored:
			r.glob = "**/" + glob
		}
		// A name such as "notes[1.md" is no valid glob, and matches only itself.
		if p.exact[glob] = r; strings.ContainsAny(r.glob, `*?[{\`) && doublestar.ValidatePattern(r.glob) {
			p.globs = append(p.globs, r)
		}
	}
	return p
}

// Match says whether the patterns pick a file, whose path starts at their directory.
func (p Patterns) Match(name string) bool {
	var last rule
	for ; name != "." && name != ".." && name != "/"; name = path.Dir(name) {
		if r := p.exact[name]; r.number > last.number {
			last = r
		}
		for _, r := range p.globs {
			if r.number > last.number && doublestar.MatchUnvalidated(r.glob, name) {
				last = r
			}
		}
	}
	return last.number > 0 && !last.exception
}
