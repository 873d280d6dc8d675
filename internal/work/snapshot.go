package work

import (
	"cmp"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"github.com/flow/flow/sdk/placeholder"
)

// These limits keep a snapshot quick, and the user's repository small.
const (
	// MaxFileBytes is the size of the largest file that a snapshot stores, unless Git tracks it already.
	MaxFileBytes = 50 << 20
	// maxNewFiles and maxNewBytes bound what one snapshot takes in of files that Git does not know.
	maxNewFiles, maxNewBytes = 20_000, 1 << 30
)

// A Snapshot is a checkout at one moment.
type Snapshot struct {
	Tree string // the Git tree of its files

	// The rest is set only by [Tracker.WholeSnapshot].
	Branch string // the ref that HEAD names; empty if HEAD is detached
	Commit string // empty before the first
	Index  string // names a list of what was staged
}

// Snapshot records the files as they are now.
func (t *Tracker) Snapshot() (Snapshot, error) {
	var changed string
	var looking errgroup.Group
	looking.Go(func() (err error) {
		changed, err = t.shadow.output("", "diff-files", "-z", "--name-only")
		return err
	})
	fresh, err := t.newFiles()
	if err = cmp.Or(looking.Wait(), err); err != nil {
		return Snapshot{}, err
	}

	var present []string
	var absent []Change
	candidates := pathSet{}
	candidates.add(slices.Concat(fields(changed), fresh, t.lost.sorted())...)
	clear(t.leftOut)
	for _, name := range candidates.sorted() {
		switch info, err := t.lstat(name); {
		case t.isExcluded(name):
		case err == nil && t.canStore(name, info):
			present = append(present, name)
			delete(t.lost, name)
			continue
		case err == nil && info.Mode().IsRegular():
			t.leftOut.add(name)
		}
		// A file that the index cannot have is no news, once it is gone from there.
		if _, isNew := slices.BinarySearch(fresh, name); !isNew && (!t.lost[name] || t.tree == "") {
			absent = append(absent, Change{Path: name})
		}
		if t.record.Forced[name] {
			t.lost.add(name)
		}
	}
	if len(present)+len(absent) > 0 || t.tree == "" {
		err = t.store(present, absent)
	}
	return Snapshot{Tree: t.tree}, err
}

func (t *Tracker) store(present []string, absent []Change) error {
	t.tree = ""
	if err := t.setEntries(t.shadow, absent); err != nil {
		return err
	}
	if len(present) > 0 {
		_, err := t.shadow.feed(terminated(present), "update-index", "-z", "--add", "--remove", "--replace", "--stdin")
		if err != nil {
			return err
		}
	}
	tree, err := t.shadow.git("write-tree")
	if err == nil {
		err = t.pin(tree)
	}
	if err == nil {
		t.tree = tree
	}
	return err
}

// lstat fails for a path that leads through a link, which Git does not follow either.
func (t *Tracker) lstat(name string) (fs.FileInfo, error) {
	dir := filepath.Join(t.Top, path.Dir(name))
	if resolved, err := filepath.EvalSymlinks(dir); err != nil || resolved != dir {
		return nil, fs.ErrNotExist
	}
	return os.Lstat(filepath.Join(t.Top, name))
}

func (t *Tracker) canStore(name string, info fs.FileInfo) bool {
	return info.Mode()&fs.ModeSymlink != 0 || info.Mode().IsRegular() &&
		(info.Size() <= MaxFileBytes || t.record.Large[name]) && unix.Access(filepath.Join(t.Top, name), unix.R_OK) == nil
}

// LeftOut returns the files and folders that the latest snapshot lacks because they are too large or unreadable.
func (t *Tracker) LeftOut() []string {
	return slices.Sorted(slices.Values(slices.Concat(t.leftOut.sorted(), t.record.Omitted.sorted())))
}

func (t *Tracker) isExcluded(name string) bool {
	return t.record.Ignored.covers(name) || t.record.Omitted.covers(name)
}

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
	return t.withinLimits(slices.DeleteFunc(names, t.isPlaceholder))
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
	return t.save()
}
