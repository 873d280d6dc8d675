// Package gitenv prepares the environment in which flow runs Git, and programs that may run it.
package gitenv

import (
	"slices"
	"strings"
)

// repositoryVariables tie Git to one repository, wherever it is run. They are
// what "git rev-parse --local-env-vars" lists, less the user's own -c settings.
var repositoryVariables = []string{
	"GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_COMMON_DIR", "GIT_CONFIG", "GIT_DIR", "GIT_GRAFT_FILE",
	"GIT_IMPLICIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_INTERNAL_SUPER_PREFIX", "GIT_NO_REPLACE_OBJECTS",
	"GIT_OBJECT_DIRECTORY", "GIT_PREFIX", "GIT_QUARANTINE_PATH", "GIT_REPLACE_REF_BASE", "GIT_SHALLOW_FILE",
	"GIT_WORK_TREE",
}

// OwnRepository drops the variables that Git gives its hooks and aliases. With
// them, a Git command in a worktree would act on the user's checkout instead.
func OwnRepository(env []string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(repositoryVariables, name)
	})
}
