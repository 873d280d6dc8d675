package confine

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/flow/flow/internal/proc"
)

var (
	denial = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)permission denied|operation not permitted|EACCES|EPERM`)
	})
	absolutePath = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile("['\"`‘](/[^'\"`’]+)['\"`’]|(?:^|[\\s(]|unix://)(/[^\\s:,)]+)")
	})
)

// Denied returns the path that a confined program has complained about, if its sandbox does not
// let it write there. The kernel does not say what it has denied, so this goes by the program's words.
func Denied(c *proc.Confinement, output string) string {
	if c == nil {
		return ""
	}
	for line := range strings.Lines(output) {
		if !denial().MatchString(line) {
			continue
		}
		if program, rest, found := strings.Cut(line, ": "); found && strings.Contains(program, "bin/") {
			line = rest // A shell starts with its own path.
		}
		if matches := absolutePath().FindAllStringSubmatch(line, -1); matches != nil {
			last := matches[len(matches)-1]
			path := filepath.Clean(last[1] + last[2])
			covers := func(root string) bool { return contains(resolve(root), resolve(path)) }
			if !slices.ContainsFunc(c.Policy.Writable, covers) && !covers(c.TempDir) {
				return path
			}
		}
	}
	return ""
}
