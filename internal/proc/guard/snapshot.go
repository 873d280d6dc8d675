package guard

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
)

// largestFile bounds what is read of one file.
const largestFile = 16 << 20

// An entry is anything but a folder.
type entry struct {
	Mode fs.FileMode
	Data []byte // the content, or a link's target
	// Unread says that the content is too large or not readable. Data then describes the file.
	Unread bool
}

// isBlank is true of no file and of an empty one. Neither starts anything,
// and Claude Code's own sandbox makes and removes empty files at the guarded paths.
func (e entry) isBlank() bool { return e.Mode.IsRegular() && len(e.Data) == 0 }

// A snapshot is what lies at and below one path, by paths from the root. If a file
// or a link stands where a folder above that path should be, it holds only that.
type snapshot map[string]entry

// A search looks at many paths, which mostly lie in the same few folders.
type search struct {
	force bool // as in a scanner
	roots map[string]*os.Root
	// above has, for a folder above a path, nil if it is one, and otherwise what stands in its way.
	above map[Path]snapshot
}

func newSearch(force bool) search { return search{force, map[string]*os.Root{}, map[Path]snapshot{}} }

func (s search) scan(p Path) (snapshot, error) {
	if s.roots[p.Root] == nil {
		root, err := os.OpenRoot(p.Root)
		if err != nil {
			return nil, err
		}
		s.roots[p.Root] = root
	}
	one := scanner{s.roots[p.Root], s.force, snapshot{}}
	names := strings.Split(p.Name, "/")
	for i := 1; i < len(names); i++ {
		folder := Path{p.Root, path.Join(names[:i]...)}
		if _, seen := s.above[folder]; !seen {
			isFolder, err := one.add(folder.Name)
			if err != nil {
				return one.found, err
			}
			if s.above[folder] = nil; !isFolder {
				s.above[folder] = one.found
			}
		}
		if instead := s.above[folder]; instead != nil {
			return instead, nil
		}
	}
	return one.found, one.walk(p.Name)
}

func (s search) close() {
	for _, root := range s.roots {
		root.Close()
	}
}

// A scanner never follows a link, since a confined program may have made it to lead flow's own writes astray.
type scanner struct {
	root *os.Root
	// force opens up the folders that a program has closed, to hide a file or to keep it from being put back.
	force bool
	found snapshot
}

func (s scanner) walk(at string) error {
	if isFolder, err := s.add(at); !isFolder {
		return err
	}
	folder, err := s.root.Open(at)
	if err != nil {
		return err
	}
	defer folder.Close()
	names, err := folder.Readdirnames(0)
	for _, name := range names {
		if !strings.HasSuffix(name, ".sample") { // Git fills every hooks folder with these, and runs none
			err = errors.Join(err, s.walk(path.Join(at, name)))
		}
	}
	return err
}

// add records what is at a path, unless that is a folder.
func (s scanner) add(at string) (isFolder bool, err error) {
	info, err := s.root.Lstat(at)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return false, err
	case info.IsDir():
		if s.force && info.Mode().Perm()&0o700 != 0o700 {
			_ = s.root.Chmod(at, info.Mode().Perm()|0o700) // if it is another user's, the program could not write there
		}
		return true, nil
	case info.Mode().Type() == fs.ModeSymlink:
		target, err := s.root.Readlink(at)
		s.found[at] = entry{Mode: fs.ModeSymlink, Data: []byte(target)}
		return false, err
	default:
		s.found[at] = s.read(at, info)
	}
	return false, nil
}

func (s scanner) read(at string, info fs.FileInfo) entry {
	if info.Mode().IsRegular() && info.Size() == 0 { // it need not be readable
		return entry{Mode: info.Mode()}
	} else if info.Mode().IsRegular() && info.Size() <= largestFile {
		if data, err := s.root.ReadFile(at); err == nil {
			return entry{Mode: info.Mode(), Data: data}
		}
	}
	return entry{Mode: info.Mode(), Data: fmt.Append(nil, info.Size(), info.ModTime().UnixNano()), Unread: true}
}

// differences returns the paths at which two snapshots could start different programs.
func differences(was, is snapshot) []string {
	both := maps.Clone(is)
	maps.Copy(both, was)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(both)), func(at string) bool {
		a, b := was[at], is[at]
		if isGitConfig(at) && a.Mode.IsRegular() && b.Mode.IsRegular() && !b.Unread && len(b.Data) > 0 {
			return slices.Equal(weightySettings(a.Data), weightySettings(b.Data))
		}
		return a.isBlank() && b.isBlank() || a.Mode == b.Mode && bytes.Equal(a.Data, b.Data)
	})
}

// put makes a path what it was, in one step if it is a file both times. Git may be reading it.
func (was snapshot) put(root *os.Root, at string) error {
	e, existed := was[at]
	if info, err := root.Lstat(at); !existed || e.Unread || err == nil && info.IsDir() {
		if err := root.RemoveAll(at); err != nil || !existed {
			return err
		}
	}
	if e.Unread {
		return fmt.Errorf("flow had no copy of %s, so it has moved the changed file to the run's guard folder", at)
	}
	for above := path.Dir(at); above != "."; above = path.Dir(above) {
		if info, err := root.Lstat(above); err == nil && info.Mode().IsRegular() && info.Size() == 0 {
			_ = root.Remove(above) // if it stays, the folder cannot be made, and that is reported
		}
	}
	partial := fmt.Sprintf("%s.flow-%d", at, os.Getpid())
	err := errors.Join(root.MkdirAll(path.Dir(at), 0o777), root.RemoveAll(partial))
	if err == nil && e.Mode.Type() == fs.ModeSymlink {
		err = root.Symlink(string(e.Data), partial)
	} else if err == nil {
		err = errors.Join(root.WriteFile(partial, e.Data, 0o600), root.Chmod(partial, e.Mode.Perm()))
	}
	if err != nil {
		return err
	}
	return root.Rename(partial, at)
}
