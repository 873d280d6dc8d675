package work

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// changes overrides the settings that would hide some. What is inside a submodule is checked on its own.
func (r repository) changes() (string, error) {
	listed, err := r.git("status", "--porcelain", "--untracked-files=normal", "--ignore-submodules=dirty")
	if listed == "" {
		return "", err
	}
	return "commit or discard it in " + r.dir, nil
}

// hiddenChanges finds what git status never shows: an edit to a file that is marked assume-unchanged
// or skip-worktree, and files in the folder of a submodule that is not checked out.
func (r repository) hiddenChanges() (string, error) {
	entries, err := readIndex(r)
	if err != nil {
		return "", err
	}
	var marked strings.Builder
	for _, e := range entries {
		path := filepath.Join(r.dir, e.path)
		if e.mode == submoduleMode {
			if files, _ := os.ReadDir(path); len(files) > 0 && !isCheckout(path) {
				return "move or delete the files in " + path + ", a submodule that is not checked out", nil
			}
		} else if !e.isPlain() && exists(path) { // a sparse checkout marks the files that it leaves out
			marked.WriteString(e.info() + "\x00")
		}
	}
	name, err := r.firstEdited(marked.String())
	if name == "" {
		return "", err
	}
	return fmt.Sprintf("commit or discard the edit to %q in %s, which assume-unchanged or skip-worktree hides",
		name, r.dir), nil
}

// firstEdited compares index entries with their files, through an index of its own in which they have no marks.
func (r repository) firstEdited(entries string) (string, error) {
	if entries == "" {
		return "", nil
	}
	scratch, err := os.MkdirTemp("", "flow-index-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	r = r.with("GIT_INDEX_FILE=" + filepath.Join(scratch, "index"))
	plain := func(args ...string) []string {
		return append([]string{
			"-c", "core.ignoreStat=false", "-c", "core.sparseCheckout=false", "-c", "core.splitIndex=false",
		}, args...)
	}
	if _, err := r.feed(entries, plain("update-index", "-z", "--index-info")...); err != nil {
		return "", err
	}
	names, err := r.git(plain("ls-files", "-z", "--modified")...)
	name, _, _ := strings.Cut(names, "\x00")
	return name, err
}

// looseCommits is for a linked worktree, with which only a detached HEAD is lost.
func (r repository) looseCommits() (string, error) {
	commit, err := r.git("rev-list", "--max-count=1", "--ignore-missing",
		"HEAD", "--not", "--branches", "--tags", "--remotes")
	if commit == "" {
		return "", err
	}
	return "put the commits in " + r.dir + " on a branch", nil
}

// unpushedCommits is for a repository that is lost whole, with its branches, tags and stash.
func (r repository) unpushedCommits() (string, error) {
	// A tag or a submodule's commit can have been fetched without any branch of the remote.
	fetched := []string{"--remotes", "FETCH_HEAD"}
	shallowFile, err := r.git("rev-parse", "--path-format=absolute", "--git-path", "shallow")
	if err != nil {
		return "", err
	}
	shallow, err := os.ReadFile(shallowFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	fetched = append(fetched, strings.Fields(string(shallow))...)
	allExcept := []string{"rev-list", "--max-count=1", "--ignore-missing", "--all", "--not"}
	commit, err := r.git(append(allExcept, fetched...)...)
	if commit == "" {
		return "", err
	}
	return "push the commits in " + r.dir + ", or delete it", nil
}

// withoutOwnFilters turns off the filters in the repository's own settings. A sandboxed
// agent may have written those, and Git would run them here, outside the sandbox.
func (r repository) withoutOwnFilters() (repository, error) {
	listed, err := r.git("config", "-z", "--list", "--name-only", "--show-scope")
	fields, count := strings.Split(listed, "\x00"), 0
	for i := 0; i+1 < len(fields); i += 2 {
		if scope, key := fields[i], fields[i+1]; strings.HasPrefix(key, "filter.") && scope != "global" && scope != "system" {
			r = r.with(fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", count, key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=", count))
			count++
		}
	}
	if count > 0 {
		r = r.with(fmt.Sprint("GIT_CONFIG_COUNT=", count))
	}
	return r, err
}
