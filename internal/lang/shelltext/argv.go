// Package shelltext finds the shell text in a command, and tells whether that text hides a failure.
package shelltext

import (
	"path"
	"slices"
	"strings"
)

// Index returns the index of a shell's -c text in an argv, or -1.
// The shell need not come first, as in: timeout 5 bash -eu -o pipefail -c TEXT.
func Index(argv []string) int {
	_, text := locate(argv)
	return text
}

func isShell(word string) bool {
	return slices.Contains([]string{"sh", "ash", "bash", "dash", "fish", "ksh", "zsh"}, path.Base(word))
}

// locate returns the indexes of a shell and of its -c text, or -1 for both.
func locate(argv []string) (shell, text int) {
	var inShell, sawC, optionValue bool
	for i, word := range argv {
		switch option := strings.HasPrefix(word, "-") || strings.HasPrefix(word, "+"); {
		case !inShell:
			inShell, shell = isShell(word), i
		case optionValue:
			optionValue = false
		case option && !strings.HasPrefix(word, "--"):
			sawC = sawC || strings.Contains(word, "c")
			optionValue = strings.HasSuffix(word, "o") || strings.HasSuffix(word, "O")
		case option:
		case sawC:
			return shell, i
		default:
			inShell = false // a script's file, whose arguments follow
		}
	}
	return -1, -1
}

// OfScript returns an argv that means the same as a script attribute, or as a file that starts with #!.
func OfScript(script string) []string {
	firstLine, _, _ := strings.Cut(strings.TrimSpace(script), "\n")
	if interpreter, ok := strings.CutPrefix(firstLine, "#!"); ok {
		return append(strings.Fields(interpreter), "-c", script)
	}
	return []string{"sh", "-eu", "-c", script}
}

// Inline returns an argv in which a script's file, if it is one of these, is replaced by its text.
func Inline(argv []string, read func(word string) (text string, known bool)) []string {
	i := slices.IndexFunc(argv, func(word string) bool { return !isShell(word) && !strings.HasPrefix(word, "-") })
	if i < 0 || Index(argv) >= 0 {
		return argv
	}
	switch text, known := read(argv[i]); {
	case known && i > 0:
		return slices.Concat(argv[:i], []string{"-c", text})
	case known && strings.HasPrefix(text, "#!"):
		return OfScript(text)
	}
	return argv
}
