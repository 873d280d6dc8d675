package work

import (
	"cmp"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"
)

// A submoduleState is what a submodule has beside its files. The zero value is one that is not checked out.
type submoduleState struct {
	Link   string `json:"link,omitempty"` // the content of its .git, if that is a file
	Branch string `json:"branch,omitempty"`
	Commit string `json:"commit,omitempty"`
}

// noteSubmodules lists the submodules of an index, and those in them. It returns the name of the list.
func (t *Tracker) noteSubmodules(entries []indexEntry) (string, error) {
	states := map[string]submoduleState{}
	t.findSubmodules(states, ".", entries)
	return writeMap(t, states)
}

// findSubmodules passes over a submodule that Git cannot read, since a snapshot has its files all the same.
func (t *Tracker) findSubmodules(states map[string]submoduleState, parent string, entries []indexEntry) {
	for _, e := range entries {
		if e.mode != submoduleMode {
			continue
		}
		name := path.Join(parent, e.path)
		dir := filepath.Join(t.Top, name)
		if t.isExcluded(name) {
			continue
		}
		if !isCheckout(dir) {
			states[name] = submoduleState{}
			continue
		}
		branch, commit, err := t.inside(name).head()
		if err != nil || commit == "" {
			continue
		}
		link, _ := os.ReadFile(filepath.Join(dir, ".git")) // it may be a folder
		states[name] = submoduleState{string(link), branch, commit}
		if exists(filepath.Join(dir, ".gitmodules")) {
			inner, _ := readIndex(t.inside(name))
			t.findSubmodules(states, name, inner)
		}
	}
}

// inside returns the repository whose checkout is a folder of this one.
func (c Checkout) inside(name string) repository {
	return repository{dir: filepath.Join(c.Top, name), env: c.repo.env}
}

// restoreSubmodules must follow the files, which would otherwise look like changes to the wrong commit.
func (t *Tracker) restoreSubmodules(now, to string) error {
	if now == to {
		return nil
	}
	present, presentErr := readMap[submoduleState](t, now)
	wanted, err := readMap[submoduleState](t, to)
	if err = cmp.Or(presentErr, err); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		if present[name] != wanted[name] && !t.isExcluded(name) {
			err = cmp.Or(err, t.restoreSubmodule(name, present[name], wanted[name]))
		}
	}
	return err
}

func (t *Tracker) restoreSubmodule(name string, now, to submoduleState) error {
	r := t.inside(name)
	link := filepath.Join(r.dir, ".git")
	switch {
	case to == submoduleState{} && now.Link != "":
		return os.Remove(link) // its repository is elsewhere, and stays
	case to == submoduleState{}, to.Link == "" && !exists(link):
		return nil
	case !exists(link):
		if err := writeWithFolders(link, []byte(to.Link)); err != nil {
			return err
		}
	}
	branch, commit, err := r.head()
	if err != nil {
		return err
	}
	err = r.restoreHead(Snapshot{Branch: branch, Commit: commit}, Snapshot{Branch: to.Branch, Commit: to.Commit})
	if err == nil && commit != to.Commit {
		_, err = r.git("read-tree", "--reset", "-i", to.Commit)
	}
	return err
}

// submoduleMovedAfter says whether the HEAD of a submodule in a list has changed since a moment.
func (t *Tracker) submoduleMovedAfter(moment time.Time, list string) bool {
	states, _ := readMap[submoduleState](t, list) // a restore reports a list that cannot be read
	for name := range states {
		log, err := t.inside(name).git("rev-parse", "--path-format=absolute", "--git-path", "logs/HEAD")
		if err == nil && changedAt(log).After(moment) {
			return true
		}
	}
	return false
}
