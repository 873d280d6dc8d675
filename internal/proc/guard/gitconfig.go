package guard

import (
	"path"
	"slices"
	"strings"
)

// harmless are the settings, by section, that git init, git switch and git push write as a matter of course.
// They start no program, and the user may be running those commands while a confined program is at work.
var harmless = map[string][]string{
	"core": {
		"repositoryformatversion", "filemode", "bare", "logallrefupdates", "ignorecase", "precomposeunicode", "symlinks",
	},
	"branch": {"remote", "merge", "rebase", "vscode-merge-base"},
}

func isGitConfig(at string) bool { return path.Base(at) == "config" }

// weightySettings returns the lines of Git's configuration that are not plainly harmless, each with its section.
func weightySettings(config []byte) (lines []string) {
	var header string
	for line := range strings.Lines(string(config)) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "[") {
			// Git also takes a setting on the header's line, and a header as the rest of the line before.
			if header = line; strings.Index(line, "]") == len(line)-1 && !strings.Contains(line, `\`) {
				continue
			}
		}
		if line != "" && !isHarmless(header, line) {
			lines = append(lines, header+line)
		}
	}
	return lines
}

func isHarmless(header, line string) bool {
	section, _, _ := strings.Cut(strings.Trim(header, "[]"), " ")
	name, text, _ := strings.Cut(line, " = ")
	// A remote must be a name. As a path, it could lead to a repository with hooks of its own.
	isPath := name == "remote" && text != "." && strings.ContainsAny(text, "/:.")
	return strings.Count(header, "[") == 1 && slices.Contains(harmless[section], name) &&
		!strings.Contains(text, `\`) && !isPath
}
