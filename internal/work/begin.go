package work

import (
	"cmp"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/flow/flow/internal/files"
)

// maxConvertedBytes bounds the files that Git stores in another form, as with
// LFS, and that a snapshot must therefore store a second time.
const maxConvertedBytes = 256 << 20

// begin makes the tracker's directory. It starts from the user's index, so that
// only the files which differ from that have to be read.
func (t *Tracker) begin(made *Worktree) error {
	t.seenDirs = pathSet{}
	t.record = trackerRecord{
		Top: t.Top, CommonDir: t.commonDir, Refs: newRefs(), Own: made != nil,
		Ignored: pathSet{}, Omitted: pathSet{}, Forced: pathSet{}, Dirty: pathSet{}, Mixed: pathSet{},
		Large: pathSet{}, EmptyDirs: pathSet{}, Modes: map[fs.FileMode]pathSet{},
	}
	if err := files.RemoveAll(t.dir); err != nil { // what a crash has left of an earlier try
		return err
	}
	var untracked []string
	var steps errgroup.Group
	steps.Go(t.makeGitDir)
	steps.Go(func() (err error) {
		untracked, err = t.readStatus()
		return err
	})
	steps.Go(func() error {
		listed, err := t.repo.output("", "ls-files", "-z", "--cached", "--ignored", "--exclude-standard")
		t.record.Forced.add(fields(listed)...)
		return err
	})
	if err := steps.Wait(); err != nil {
		return err
	}
	if made != nil {
		clear(t.record.Dirty)
		for _, name := range made.Hooks {
			t.record.Ignored.add(name, name+"/")
		}
		for _, name := range made.Copied {
			t.record.Ignored.add(path.Join(made.Subdir, name), path.Join(made.Subdir, name)+"/")
		}
	}
	stale, err := t.dropStaleEntries()
	if err != nil {
		return err
	}
	t.lost.add(stale...)
	for _, name := range untracked {
		if info, err := os.Lstat(filepath.Join(t.Top, name)); err == nil {
			t.noteMode(name, info)
		}
	}
	if err := cmp.Or(t.writeRules(), t.findEmptyDirs()); err != nil {
		return err
	}
	if _, err := t.snapshotReadable(); err != nil {
		return err
	}
	if t.shadow.warned.Load() { // a folder that the user has closed stays closed
		t.leftOut.add(t.closedFolders(func(string) {})...)
	}
	if err := t.splitLargeIndex(); err != nil {
		return err
	}
	// This comes after the snapshot, which must take a hard link to such a file as it takes any other.
	t.noteIgnored(t.record.Ignored.sorted())
	// Were such a file taken in later, it would pass for one that the run has made.
	t.record.Omitted.add(t.leftOut.sorted()...)
	clear(t.leftOut)
	return t.save()
}

// splitLargeIndex has Git write only the changed entries from now on. Below the size, that saves less than it costs.
func (t *Tracker) splitLargeIndex() error {
	const largeIndexBytes = 256 << 10
	info, err := os.Stat(filepath.Join(t.dir, "index"))
	if err == nil && info.Size() > largeIndexBytes {
		_, err = t.shadow.git("update-index", "--split-index")
	}
	return err
}

// readStatus notes what is ignored and what is uncommitted, and returns the untracked files.
func (t *Tracker) readStatus() (untracked []string, err error) {
	repo := t.repo
	if t.record.Own { // A filter may start what an agent has committed, and nothing here counts as uncommitted anyway.
		if repo, err = repo.withoutOwnFilters(); err != nil {
			return nil, err
		}
	}
	// In this mode Git lists a folder as ignored only if a rule names it, and not because all its files are.
	listed, err := repo.output("", "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all",
		"--ignored=matching", "--ignore-submodules=dirty")
	for _, line := range fields(listed) {
		switch status, name := line[:2], line[3:]; status {
		case "!!":
			t.record.Ignored.add(name)
		case "??":
			untracked = append(untracked, name)
			fallthrough
		default:
			t.record.Dirty.add(name)
		}
	}
	return untracked, err
}

// dropStaleEntries takes out of the index the entries that may not hold their
// file's exact bytes, and returns those whose files are to be read instead.
func (t *Tracker) dropStaleEntries() (stale []string, err error) {
	entries, err := readIndex(t.shadow)
	if err != nil || len(entries) == 0 {
		return nil, err
	}
	var ids strings.Builder
	for _, e := range entries {
		ids.WriteString(e.id + "\n")
	}
	listed, err := t.shadow.feed(ids.String(), "cat-file", "--batch-check=%(objectsize)", "--buffer")
	if err != nil {
		return nil, err
	}
	storedSizes := strings.Split(listed, "\n")

	var dropped []Change
	sizes := map[string]int64{}
	for i, e := range entries {
		info, err := os.Lstat(filepath.Join(t.Top, e.path))
		isFile := err == nil && !info.IsDir() && !t.record.Ignored.covers(e.path)
		if isFile {
			t.noteMode(e.path, info)
		}
		// Every conversion of line ends, and in practice every filter, changes a file's size.
		if isFile && e.isPlain() && storedSizes[i] == strconv.FormatInt(info.Size(), 10) && info.Size() > 0 {
			if info.Size() > MaxFileBytes {
				t.record.Large.add(e.path)
			}
			continue
		}
		if dropped = append(dropped, Change{Path: e.path}); isFile {
			sizes[e.path] = info.Size()
			if e.isMarked() && !t.record.Own { // git status does not look at such a file
				t.record.Dirty.add(e.path)
			}
		}
	}
	var total int64
	bySize := func(a, b string) int { return cmp.Compare(sizes[a], sizes[b]) }
	for _, name := range slices.SortedFunc(maps.Keys(sizes), bySize) {
		if total += sizes[name]; total > maxConvertedBytes && !t.record.Dirty[name] {
			t.record.Omitted.add(name)
		} else {
			stale = append(stale, name)
		}
	}
	return stale, t.setEntries(t.shadow, dropped)
}
