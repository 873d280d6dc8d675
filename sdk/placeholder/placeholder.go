// Package placeholder knows the empty files that an agent's sandbox puts in its directory while a command runs.
// A plugin clears them away after its call. Until then, flow does not take them for a part of the work.
package placeholder

import (
	"io/fs"
	"path"
	"slices"
)

// Patterns returns their paths from the agent's directory, as [path.Match] takes them.
func Patterns() []string {
	return []string{
		".bash_profile", ".bashrc", ".git/config.lock", ".gitconfig", ".gitmodules", ".idea", ".mcp.json", ".profile",
		".ripgreprc", ".vscode", ".zprofile", ".zshrc", ".claude/*",
	}
}

// Is says whether a file is a placeholder: it is empty and read-only, and its path ends as one of the [Patterns] does.
func Is(name string, info fs.FileInfo) bool {
	if info.Size() != 0 || info.Mode()&^0o044 != 0o400 {
		return false
	}
	base := path.Base(name)
	return slices.ContainsFunc(Patterns(), func(pattern string) bool {
		matches, _ := path.Match(pattern, path.Join(path.Base(path.Dir(name)), base)) // the patterns are well formed
		return matches || pattern == base
	})
}
