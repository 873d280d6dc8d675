package work

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

const (
	submoduleMode = "160000"
	// intentTag is flow's own tag for an entry that git add -N has made. The other tags are those of git ls-files -v.
	intentTag = "N"
)

// An indexEntry is a line of git ls-files -v --stage.
type indexEntry struct{ tag, mode, id, stage, path string }

func (e indexEntry) String() string { return e.tag + " " + e.info() }

// info is the entry as git update-index --index-info reads it.
func (e indexEntry) info() string { return e.mode + " " + e.id + " " + e.stage + "\t" + e.path }

func (e indexEntry) isPlain() bool { return e.tag == "H" && e.mode != submoduleMode }

func (e indexEntry) skipsWorktree() bool { return e.tag == "S" || e.tag == "s" }

func (e indexEntry) assumesUnchanged() bool { return e.tag == "h" || e.tag == "s" }

// isMarked is true of an entry whose file Git has been told not to look at.
func (e indexEntry) isMarked() bool { return e.skipsWorktree() || e.assumesUnchanged() }

func readIndex(r repository) ([]indexEntry, error) {
	listed, err := r.output("", "ls-files", "-z", "-v", "--stage")
	return parseIndex(listed), err
}

func parseIndex(listed string) (entries []indexEntry) {
	for _, line := range fields(listed) {
		facts, name, _ := strings.Cut(line, "\t")
		if parts := strings.Split(facts, " "); len(parts) == 4 {
			entries = append(entries, indexEntry{parts[0], parts[1], parts[2], parts[3], name})
		}
	}
	return entries
}

// staged is what an index lists, by path. A path has several entries during a conflict.
type staged map[string][]indexEntry

func (s staged) differsAt(other staged, name string) bool { return !slices.Equal(s[name], other[name]) }

// differences returns the paths at which two indexes differ, in order.
func (s staged) differences(other staged) []string {
	names := pathSet{}
	for _, side := range []staged{s, other} {
		for name := range side {
			if s.differsAt(other, name) {
				names.add(name)
			}
		}
	}
	return names.sorted()
}

func byPath(entries []indexEntry) staged {
	s := make(staged, len(entries))
	for _, e := range entries {
		s[e.path] = append(s[e.path], e)
	}
	return s
}

func (t *Tracker) readUserIndex() ([]indexEntry, error) {
	entries, err := readIndex(t.repo)
	// An entry that git add -N has made is listed as an empty file, and only a diff tells the two apart.
	isEmpty := func(e indexEntry) bool {
		return strings.HasPrefix(e.id, "e69de29bb2d1") || strings.HasPrefix(e.id, "473a0f4c3be8")
	}
	if err != nil || t.record.Own || !slices.ContainsFunc(entries, isEmpty) {
		return entries, err
	}
	listed, err := t.repo.output("", "diff-files", "-z", "--name-only", "--diff-filter=A", "--ignore-submodules")
	intended := fields(listed)
	for i, e := range entries {
		if slices.Contains(intended, e.path) {
			entries[i].tag = intentTag
		}
	}
	return entries, err
}

func (t *Tracker) writeStaged(entries []indexEntry) (name string, isNew bool, err error) {
	var listed []byte
	for _, e := range entries {
		listed = append(append(listed, e.String()...), 0)
	}
	return t.writeNote(listed)
}

func (t *Tracker) readStaged(name string) (staged, error) {
	listed, err := t.readNote(name)
	return byPath(parseIndex(string(listed))), err
}

func (s staged) entries() []indexEntry {
	var all []indexEntry
	for _, name := range slices.Sorted(maps.Keys(s)) {
		all = append(all, s[name]...)
	}
	return all
}

// pinStaged keeps the content that only the index has, in a tree that serves no other purpose.
func (t *Tracker) pinStaged(entries []indexEntry, commit string) error {
	differs := pathSet{}
	if commit != "" {
		listed, err := t.repo.output("", "diff-index", "--cached", "-z", "--name-only", "--no-renames", commit)
		if err != nil {
			return err
		}
		differs.add(fields(listed)...)
	}
	var tree strings.Builder
	for i, e := range entries {
		hasContent := e.mode != submoduleMode && e.tag != intentTag
		if (commit == "" || differs[e.path]) && hasContent && !t.record.Ignored.covers(e.path) {
			tree.WriteString("100644 blob " + e.id + "\t" + strconv.Itoa(i) + "\n")
		}
	}
	if tree.Len() == 0 {
		return nil
	}
	id, err := t.shadow.feed(tree.String(), "mktree")
	if err != nil {
		return err
	}
	return t.pin(id)
}

// setEntries gives paths in an index the New entry of each change, and removes those that have none.
func (t *Tracker) setEntries(r repository, changes []Change) error {
	if len(changes) == 0 {
		return nil
	}
	var lines strings.Builder
	for _, c := range changes {
		if lines.WriteString(t.removal(c.Path)); c.New.exists() {
			lines.WriteString(c.New.Mode + " " + c.New.ID + "\t" + c.Path + "\x00")
		}
	}
	_, err := r.feed(lines.String(), "update-index", "-z", "--index-info")
	return err
}

// removal is the line that has git update-index --index-info drop all the entries of a path.
func (c Checkout) removal(name string) string {
	digits := 40
	if c.objectFormat == "sha256" {
		digits = 64
	}
	return "0 " + strings.Repeat("0", digits) + "\t" + name + "\x00"
}

// restoreIndex makes the user's index list what to lists, where that differs from what from lists.
func (t *Tracker) restoreIndex(from, to string) error {
	if from == to {
		return nil
	}
	now, nowErr := t.readStaged(from)
	wanted, err := t.readStaged(to)
	if err = cmp.Or(nowErr, err); err != nil {
		return err
	}
	var removals, additions strings.Builder
	var intended, assumed, skipped []string
	for _, name := range now.differences(wanted) {
		removals.WriteString(t.removal(name))
		for _, e := range wanted[name] {
			if e.tag == intentTag {
				intended = append(intended, name)
				continue
			}
			additions.WriteString(e.info() + "\x00")
			if e.assumesUnchanged() {
				assumed = append(assumed, name)
			}
			if e.skipsWorktree() {
				skipped = append(skipped, name)
			}
		}
	}
	for _, step := range []struct {
		input string
		args  []string
	}{
		{removals.String() + additions.String(), []string{"update-index", "-z", "--index-info"}},
		{terminated(assumed), []string{"update-index", "-z", "--assume-unchanged", "--stdin"}},
		{terminated(skipped), []string{"update-index", "-z", "--skip-worktree", "--stdin"}},
		{terminated(slices.DeleteFunc(intended, func(name string) bool { return !exists(filepath.Join(t.Top, name)) })),
			[]string{"--literal-pathspecs", "add", "-N", "--force", "--pathspec-file-nul", "--pathspec-from-file=-"}},
	} {
		if step.input == "" {
			continue
		}
		if _, err := t.repo.feed(step.input, step.args...); err != nil {
			return err
		}
	}
	return nil
}
