// Package gitenv prepares the environment in which flow runs Git.
package gitenv

import (
	"slices"
	"strings"
)

// OwnRepository drops the variables that a Git hook has, which would turn a command on the user's checkout.
func OwnRepository(env []string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains([]string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"}, name)
	})
}
