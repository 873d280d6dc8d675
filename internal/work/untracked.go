package work

import (
	"cmp"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flow/flow/sdk/placeholder"
)

// untracked lists what the index lacks and no rule ignores.
func (t *Tracker) untracked(options ...string) ([]string, error) {
	listed, err := t.shadow.output("", append([]string{"ls-files", "-z", "--others", "--exclude-standard"}, options...)...)
	return slices.DeleteFunc(fields(listed), t.isExcluded), err
}

// untrackedWithRules also lists a .gitignore that ignores itself, since that could hide any file beside it from a
// snapshot, and stay hidden too. Only in a new folder is it left out: that is how tools mark their caches.
func (t *Tracker) untrackedWithRules() ([]string, error) {
	isRules := func(name string) bool { return path.Base(name) == ".gitignore" }
	all, err := t.untracked("--exclude=!.gitignore")
	if err != nil || !slices.ContainsFunc(all, isRules) {
		return all, err
	}
	plainly, err := t.untracked()
	if err != nil {
		return nil, err
	}
	visible := pathSet{}
	visible.add(plainly...)
	for _, name := range all {
		if dir := path.Dir(name); isRules(name) && !visible[name] && dir != "." {
			if known, err := t.shadow.git("--literal-pathspecs", "ls-files", "--", dir); err != nil {
				return nil, err
			} else if known == "" {
				t.record.Ignored.add(name)
			}
		}
	}
	return slices.DeleteFunc(all, t.isExcluded), nil // the record is saved with the next change to it
}

// newFiles returns, in order, the files that the index lacks. Git stops at a
// submodule or another repository, so the files in those are listed one by one.
func (t *Tracker) newFiles() (names []string, err error) {
	pending, err := t.untrackedWithRules()
	for ; len(pending) > 0 && err == nil; pending = pending[1:] {
		nested, isRepository := strings.CutSuffix(pending[0], "/")
		if !isRepository {
			names = append(names, pending[0])
			continue
		}
		inner := t.shadow.with("GIT_WORK_TREE="+filepath.Join(t.Top, nested), "GIT_INDEX_FILE="+filepath.Join(t.dir, "none"))
		inner.dir = filepath.Join(t.Top, nested)
		var listed string
		listed, err = inner.output("", "ls-files", "-z", "--others", "--exclude-standard")
		for _, name := range fields(listed) {
			if name = nested + "/" + name; !t.isExcluded(name) {
				pending = append(pending, name)
			}
		}
	}
	if err != nil {
		return nil, err
	}
	slices.Sort(names)
	return t.withinLimits(t.withoutMovedIgnored(slices.DeleteFunc(names, t.isPlaceholder)))
}

// isPlaceholder matters while an agent's sandbox is at work in the checkout, and after one was killed.
func (t *Tracker) isPlaceholder(name string) bool {
	info, err := os.Lstat(filepath.Join(t.Top, name))
	return err == nil && placeholder.Is(name, info)
}

// withinLimits omits the largest new folders, for the rest of the run, until the other new files fit in a snapshot.
func (t *Tracker) withinLimits(names []string) ([]string, error) {
	// The weight of a file is its share of the two limits, in units of bytes.
	weights, total := map[string]int64{}, int64(0)
	for _, name := range names {
		if info, err := os.Lstat(filepath.Join(t.Top, name)); err == nil && info.Size() <= MaxFileBytes && !t.lost[name] {
			weights[name] = max(info.Size(), maxNewBytes/maxNewFiles)
			total += weights[name]
		}
	}
	if total <= maxNewBytes {
		return names, nil
	}
	tops, err := t.untracked("--directory")
	if err != nil {
		return nil, err
	}
	groups, byGroup := pathSet{}, map[string]int64{}
	groups.add(tops...)
	for name, weight := range weights {
		byGroup[cmp.Or(groups.cover(name), name)] += weight
	}
	for _, group := range slices.SortedFunc(maps.Keys(byGroup), func(a, b string) int {
		return cmp.Or(cmp.Compare(byGroup[b], byGroup[a]), strings.Compare(a, b))
	}) {
		if total > maxNewBytes {
			t.record.Omitted.add(group)
			total -= byGroup[group]
		}
	}
	return slices.DeleteFunc(names, t.isExcluded), t.save()
}

// IgnoreNewFiles keeps the files and folders that are new since the latest snapshot out of the work from now on.
func (t *Tracker) IgnoreNewFiles() error {
	names, err := t.untracked("--directory", "--no-empty-directory")
	if err != nil || len(names) == 0 {
		return err
	}
	t.record.Ignored.add(names...)
	t.noteIgnored(names)
	return t.save()
}
