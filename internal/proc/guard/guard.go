// Package guard puts back the files that a confined program must not change, although they lie in a folder
// where it may write, such as a repository's hooks. Landlock cannot leave out a part of a folder.
//
// The keeper imports this package, so it too imports little.
package guard

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"sync"
)

// A Path is a file or a folder to guard. It need not exist.
type Path struct {
	Root string // a writable folder, which nothing that is put back can leave
	Name string // from there
}

// A record is the paths as they were.
type record map[Path]snapshot

// A Guard serves one run. It keeps a file for each hold in its folder, from which [Finish] works after a crash.
// It is safe for concurrent use.
type Guard struct {
	// Dir is made when it is first needed.
	Dir string

	mu      sync.Mutex
	before  record
	holders map[Path]int
}

// A Hold guards some paths while one program runs.
type Hold struct {
	// File is for [Finish], if this process dies before the hold is released.
	File string

	guard  *Guard
	before record
}

// Hold records paths as they are. If another hold has one already, that record
// stands, since the other's program may have changed the path in the meantime.
func (g *Guard) Hold(paths []Path) (*Hold, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	h, search := &Hold{guard: g, before: record{}}, newSearch(false)
	defer search.close()
	for _, p := range paths {
		was, err := g.before[p], error(nil)
		if g.holders[p] == 0 {
			was, err = search.scan(p)
		}
		if err != nil {
			return nil, fmt.Errorf("cannot guard %s: %w", path.Join(p.Root, p.Name), err)
		}
		h.before[p] = was
	}
	if err := h.save(); err != nil {
		return nil, err
	}
	if g.before == nil {
		g.before, g.holders = record{}, map[Path]int{}
	}
	for p, was := range h.before {
		g.before[p] = was
		g.holders[p]++
	}
	return h, nil
}

const holdPrefix = "hold-"

func (h *Hold) save() error {
	var content bytes.Buffer
	if err := errors.Join(gob.NewEncoder(&content).Encode(h.before), os.MkdirAll(h.guard.Dir, 0o700)); err != nil {
		return err
	}
	file, err := os.CreateTemp(h.guard.Dir, holdPrefix)
	if err != nil {
		return err
	}
	h.File = file.Name()
	_, err = content.WriteTo(file)
	return errors.Join(err, file.Close())
}

// Release puts back what has changed, and ends the hold.
func (h *Hold) Release() (Restored, error) {
	g := h.guard
	g.mu.Lock()
	defer g.mu.Unlock()
	for p := range h.before {
		if g.holders[p]--; g.holders[p] == 0 {
			delete(g.holders, p)
			delete(g.before, p)
		}
	}
	restored, err := h.before.restore(g.Dir)
	if err == nil { // otherwise the next launch tries again
		err = os.Remove(h.File)
	}
	return restored, err
}

// Enforce puts back what has changed under the holds that go on, as that of a service does.
func (g *Guard) Enforce() (Restored, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.before.restore(g.Dir)
}

// Finish releases a hold whose process has died. It does nothing if the file is gone.
func Finish(holdFile string) error {
	file, err := os.Open(holdFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer file.Close()
	var before record
	if gob.NewDecoder(file).Decode(&before) == nil { // if it is not whole, its program never started
		if _, err := before.restore(path.Dir(holdFile)); err != nil {
			return err
		}
	}
	return os.Remove(holdFile)
}

// FinishAll finishes the holds that are left in the folder of a dead process's guard.
func FinishAll(dir string) (err error) {
	left, _ := fs.Glob(os.DirFS(dir), holdPrefix+"*") // the pattern is valid
	for _, name := range left {
		err = errors.Join(err, Finish(path.Join(dir, name)))
	}
	return err
}

// Restored says what was put back.
type Restored struct {
	Paths []string
	// KeptIn is a folder with the files as the program had left them, if there were any.
	KeptIn string
}

// A RestoreError means that a change may have stayed.
type RestoreError struct{ cause error }

func (e *RestoreError) Error() string {
	return fmt.Sprintf("cannot put back what a confined program must not change; look at it before you run Git there: %v",
		e.cause)
}

func (r record) restore(dir string) (restored Restored, err error) {
	search := newSearch(true)
	defer search.close()
	for p := range maps.Keys(r) {
		is, scanErr := search.scan(p)
		if errors.Is(scanErr, fs.ErrNotExist) { // the whole root is gone
			continue
		}
		err = errors.Join(err, scanErr)
		for _, name := range differences(r[p], is) {
			restored.Paths = append(restored.Paths, path.Join(p.Root, name))
			// The change may be the user's own, so it is kept. A failure to do that must not leave it in place.
			root := search.roots[p.Root]
			err = errors.Join(err, restored.keep(dir, root, name, is[name]), r[p].put(root, name))
			clear(search.above)
		}
	}
	if slices.Sort(restored.Paths); err != nil {
		err = &RestoreError{err}
	}
	return restored, err
}

// keep copies a file or a link, of any size, to a new folder in dir.
func (r *Restored) keep(dir string, from *os.Root, name string, e entry) (err error) {
	isLink := e.Mode.Type() == fs.ModeSymlink
	if e.isBlank() || !e.Mode.IsRegular() && !isLink {
		return nil
	}
	if r.KeptIn == "" {
		if r.KeptIn, err = os.MkdirTemp(dir, "kept-"); err != nil {
			return err
		}
	}
	kept := path.Join(r.KeptIn, name)
	if err := os.MkdirAll(path.Dir(kept), 0o700); err != nil {
		return err
	} else if isLink { // as text, since a link could lead the next copy astray
		return os.WriteFile(kept+".link", e.Data, 0o600)
	} else if !e.Unread {
		return os.WriteFile(kept, e.Data, 0o600)
	}
	if e.Mode&0o400 == 0 {
		_ = from.Chmod(name, e.Mode.Perm()|0o400) // if this fails, so will the next step
	}
	source, err := from.Open(name)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(kept, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = target.ReadFrom(source)
	return errors.Join(err, target.Close())
}
