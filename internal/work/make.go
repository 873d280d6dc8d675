package work

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flow/flow/internal/fault"
	"github.com/flow/flow/internal/filelock"
	"github.com/flow/flow/internal/files"
	"github.com/flow/flow/internal/proc"
)

// A Request is what a worktree stage asks for.
type Request struct {
	Owner      string // the stage's path
	Items      string // tells apart the items that have had that path; fit to end a name
	From       string // a directory in the repository
	Root, Name string // of the worktree's own directory

	Branch    string
	Generated bool
	// Spare, if set, is added to the names if another run has the branch.
	Spare string
	Base  string   // empty is HEAD
	Copy  []string // patterns, from From
}

// A Maker runs Git, and with it the repository's hooks, as part of a run.
type Maker struct {
	Pool *proc.Pool
	Env  []string
	// Confine, if set, may confine Git while it makes a worktree. That must still be able to change what it needs.
	Confine func(program *proc.Command, needs []string) error
	// SkipHooks keeps Git from running any hook.
	SkipHooks bool

	confinement *proc.Confinement
}

// confinedTo returns the maker for the commands that can start a hook or a filter.
func (m Maker) confinedTo(ctx context.Context, w *Worktree, from string) (Maker, error) {
	// A submodule has filters of its own.
	if m.Confine == nil || m.SkipHooks && m.filters(ctx, from) == "" && !exists(filepath.Join(w.GitDir, "modules")) {
		return m, nil
	}
	program := proc.Command{Env: slices.Clone(m.Env)}
	err := m.Confine(&program, []string{w.GitDir, w.dir})
	if m.Env, m.confinement = program.Env, program.Confinement; m.confinement != nil {
		err = os.MkdirAll(w.dir, 0o755) // Git takes an empty folder, and could not make one.
	}
	return m, err
}

// Make returns the stage's worktree, which it makes unless it has before.
func (m Maker) Make(ctx context.Context, r Request) (*Worktree, error) {
	dir := filepath.Join(r.Root, r.Name)
	w, err := read(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist) && r.Spare != "" && (exists(recordOf(dir+r.Spare)) || m.hasBranch(ctx, r)):
		r.Name, r.Branch, r.Spare = r.Name+r.Spare, r.Branch+r.Spare, ""
		return m.Make(ctx, r)
	case errors.Is(err, fs.ErrNotExist):
		w, err = m.plan(ctx, r, dir)
	case err == nil && r.Generated && w.Items != r.Items && r.Items != "":
		r.Name, r.Branch = r.Name+r.Items, r.Branch+r.Items
		return m.Make(ctx, r)
	case err == nil && w.Removed:
		w, err = m.planAgain(ctx, r, dir)
	case err == nil && w.Ready && w.Owner == r.Owner && exists(dir):
		return w, nil
	}
	if err != nil {
		return nil, err
	}
	copies, err := matches(r)
	if err != nil {
		return nil, err
	}
	if err := m.add(ctx, r, w); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(w.WorkDir(), 0o755); err != nil { // Git has no record of an empty directory
		return nil, err
	}
	for _, name := range copies {
		if err := m.copy(ctx, r.From, name, w.WorkDir()); err != nil {
			return nil, err
		}
	}
	w.Ready, w.Copied = true, copies
	return w, w.write()
}

func (m Maker) hasBranch(ctx context.Context, r Request) bool {
	_, err := m.commit(ctx, r.From, "refs/heads/"+r.Branch)
	return err == nil
}

func (m Maker) plan(ctx context.Context, r Request, dir string) (w *Worktree, err error) {
	w = &Worktree{Owner: r.Owner, Items: r.Items, Branch: r.Branch, Generated: r.Generated, dir: dir}
	if w.GitDir, err = m.git(ctx, r.From, "rev-parse", "--path-format=absolute", "--git-common-dir"); err != nil {
		return nil, fmt.Errorf("a worktree needs a Git repository at %s; start the run in one: %w", r.From, err)
	}
	if w.Subdir, err = m.git(ctx, r.From, "rev-parse", "--show-prefix"); err != nil {
		return nil, err
	}
	// Git cannot have a branch and a folder of branches by one name.
	if first, rest, _ := strings.Cut(w.Branch, "/"); r.Generated {
		if _, err := m.commit(ctx, r.From, "refs/heads/"+first); err == nil {
			w.Branch = first + "-" + rest
		}
	}
	if _, err := m.git(ctx, r.From, "check-ref-format", w.ref()); err != nil || strings.HasPrefix(w.Branch, "-") {
		return nil, refusal(ctx, err, fmt.Errorf("%q cannot be the name of a Git branch; choose another", w.Branch))
	}
	base := cmp.Or(r.Base, "HEAD")
	if w.Base, err = m.commit(ctx, r.From, base); err != nil {
		return nil, refusal(ctx, err, fmt.Errorf("the base %q is not a commit; name one, "+
			"or make the repository's first commit", base))
	}
	return w, nil
}

// planAgain replaces the record of a worktree that was merged and removed.
func (m Maker) planAgain(ctx context.Context, r Request, dir string) (*Worktree, error) {
	w, err := m.plan(ctx, r, dir)
	if err != nil {
		return nil, err
	}
	return w, w.write()
}

// refusal returns what Git's failure means, unless Git did not get to answer.
func refusal(ctx context.Context, err, meaning error) error {
	if fault.Is(err) {
		return err
	}
	return cmp.Or(context.Cause(ctx), meaning)
}

func matches(r Request) (names []string, err error) {
	for _, pattern := range r.Copy {
		if !filepath.IsLocal(pattern) || filepath.Clean(pattern) == "." {
			return nil, fmt.Errorf("copy names %q, which is not below %s", pattern, r.From)
		}
		found, err := fs.Glob(os.DirFS(r.From), filepath.Clean(pattern))
		if err != nil || len(found) == 0 {
			return nil, fmt.Errorf("copy names %q, and %s has no such file", pattern, r.From)
		}
		for _, name := range found {
			if filepath.Base(name) != ".git" {
				names = append(names, name)
			}
		}
	}
	return names, nil
}

// add has the repository to itself, since git worktree fails on another's half-written entry.
func (m Maker) add(ctx context.Context, r Request, w *Worktree) error {
	lock, err := filelock.Wait(ctx, w.GitDir)
	if err != nil {
		return err
	}
	defer lock.Release()
	if err := m.claim(ctx, r, w); err != nil {
		return err
	}
	if m, err = m.confinedTo(ctx, w, r.From); err != nil {
		return err
	}
	args := []string{"-b", w.Branch, w.Base}
	if _, err := m.commit(ctx, r.From, w.ref()); err == nil {
		args = []string{w.Branch}
	}
	top, err := m.git(ctx, r.From, "rev-parse", "--show-toplevel")
	if err != nil { // a bare repository has no checkout to be faithful to
		return m.checkOut(ctx, r.From, w.dir, args...)
	}
	if err := m.checkOut(ctx, top, w.dir, args...); err != nil {
		return err
	}
	w.Hooks, w.Submodules = nil, nil
	if err := m.copyHooks(ctx, w, top); err != nil {
		return err
	}
	return m.addSubmodules(ctx, w, top, w.dir)
}

// claim puts the branch on record as the stage's, or clears away what is left of the stage's last try.
func (m Maker) claim(ctx context.Context, r Request, w *Worktree) error {
	tip, missing := m.commit(ctx, r.From, w.ref())
	earlier, err := read(w.dir)
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case fault.Is(missing):
		return missing
	case err == nil && earlier.Owner != r.Owner:
		return fmt.Errorf("the branch %q belongs to the stage %q; give each its own, or leave branch out",
			w.Branch, earlier.Owner)
	case missing == nil && (err != nil || !earlier.Ready && tip != earlier.Base):
		return fmt.Errorf("the branch %q exists already, and this stage did not make it; name another, or delete it",
			w.Branch)
	case err == nil:
		if err := files.RemoveAll(w.dir); err != nil {
			return err
		}
		_, _ = m.git(ctx, r.From, "worktree", "remove", "--force", "--force", w.dir) // Git may never have heard of it
		return nil
	}
	if err := os.MkdirAll(r.Root, 0o700); err != nil {
		return err
	}
	return w.write()
}
