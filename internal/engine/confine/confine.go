// Package confine says what a level of access means for a program: where it may write,
// and which files in those places are put back if it changes them.
package confine

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/engine/journal"
	"github.com/flow/flow/internal/proc"
	"github.com/flow/flow/internal/proc/guard"
	"github.com/flow/flow/internal/proc/sandbox"
	"github.com/flow/flow/sdk"
)

// A Request is what a stage asks for.
type Request struct {
	Stage  string // its path
	Access sdk.Access
	Dir    string // the work
	// Writable is the stage's setting. A path in it may start at Dir, or with "~/".
	Writable []string
	// Needs are more folders that the stage cannot work without. Unlike Writable, they lift no guard.
	Needs []string
	Env   []string
}

// A Confiner serves one run. It is safe for concurrent use.
type Confiner struct {
	journal *journal.Journal
	guard   guard.Guard
	// agentFiles are those in the work from which the run's own runtimes start programs.
	agentFiles []string

	mu       sync.Mutex
	controls map[string]controls // by directory
}

// New returns a confiner that also guards agentFiles, which are paths from the work.
func New(j *journal.Journal, agentFiles []string) *Confiner {
	return &Confiner{
		journal: j, guard: guard.Guard{Dir: j.GuardDir()}, agentFiles: agentFiles, controls: map[string]controls{},
	}
}

// Plan returns how a program is to be confined, or nil if its access is full.
func (c *Confiner) Plan(r Request) (*proc.Confinement, error) {
	if r.Access != sdk.Read && r.Access != sdk.Write {
		return nil, nil //nolint:nilnil // nil is no confinement
	}
	if err := r.Check(c.journal.Folder); err != nil {
		return nil, err
	}
	r.Dir = resolve(r.Dir)
	caches := buildCaches(r.Env)
	needs, named, targets := resolveAll(r.Needs), resolveAll(r.Named()), resolveAll(caches)
	// An earlier program may have left a link in any of these, to have its target opened for the next.
	open := slices.Concat([]string{r.Dir, resolve(c.journal.FilesDir())}, needs, named, targets)
	roots, err := r.provideNamed(open)
	if err != nil {
		return nil, err
	}
	if roots = append(roots, needs...); r.Access == sdk.Write {
		roots = slices.Insert(roots, 0, r.Dir)
	}
	runs := resolve(filepath.Dir(string(c.journal.Folder)))
	writable := slices.Clone(roots)
	for i, target := range targets {
		isUnsafe := linkIn(open, caches[i]) != "" || contains(target, runs) ||
			r.Access == sdk.Read && (contains(target, r.Dir) || contains(r.Dir, target))
		if !isUnsafe {
			writable, roots = append(writable, caches[i]), append(roots, target)
		}
	}
	guarded := c.guarded(r, roots, named)
	return &proc.Confinement{
		Policy: &sandbox.Policy{Writable: writable},
		Hold:   func() (*guard.Hold, error) { return c.guard.Hold(guarded) },
		Report: func(restored guard.Restored) error { return c.report(r.Stage, restored) },
	}, nil
}

// Check refuses a request under which a program could write to the journals, and so answer a person's question.
func (r Request) Check(folder journal.Folder) error {
	if r.Access == sdk.Full {
		return nil
	}
	runs := resolve(filepath.Dir(string(folder)))
	if r.Access == sdk.Write && contains(resolve(r.Dir), runs) {
		return fmt.Errorf("access \"write\" covers all of %s, and the runs are kept inside it, in %s\n"+
			"start the run in your project's own folder, or keep the runs elsewhere with --runs-dir", r.Dir, runs)
	}
	if slices.ContainsFunc(r.Writable, func(path string) bool { return strings.TrimSpace(path) == "" }) {
		return errors.New(`writable has a blank path; remove it, or write "." for the whole working directory`)
	}
	for i, path := range r.Named() {
		if _, err := os.Lstat(path); err != nil && needsShell(r.Writable[i]) {
			return fmt.Errorf("writable names %q, and flow expands no variable, pattern or other user's home there\n"+
				"write the path in full: relative to the working directory, or starting with / or ~/", r.Writable[i])
		}
	}
	for _, path := range resolveAll(r.Named()) {
		if contains(path, runs) {
			return fmt.Errorf("writable names %s, and the runs are kept inside it, in %s\n"+
				"name only the folders that the stage needs", path, runs)
		}
		own := resolveAll([]string{folder.FilesDir(), folder.WorktreesDir()})
		if contains(runs, path) && !within(own, path) && !contains(resolve(r.Dir), path) {
			return fmt.Errorf("writable names %s, which is among the records of the runs\n"+
				"name a folder elsewhere, or use run.files", path)
		}
	}
	return nil
}

// needsShell is true of a path that would mean something else to a shell.
func needsShell(path string) bool {
	first, _, _ := strings.Cut(path, "/")
	return strings.HasPrefix(first, "$") || strings.HasPrefix(first, "~") && first != "~" || strings.Contains(path, "*")
}

// Named returns Writable as absolute paths.
func (r Request) Named() (paths []string) {
	for _, path := range r.Writable {
		if path == "~" || strings.HasPrefix(path, "~/") {
			path = getenv(r.Env, "HOME") + path[1:]
		} else if !filepath.IsAbs(path) {
			path = filepath.Join(r.Dir, path)
		}
		paths = append(paths, filepath.Clean(path))
	}
	return paths
}

// provideNamed returns the real paths of Writable, and makes the folders that the program could not make itself.
// It follows no link that lies in one of the open folders.
func (r Request) provideNamed(open []string) (paths []string, err error) {
	for _, written := range r.Named() {
		path := resolve(written)
		if link := linkIn(open, written); link != "" {
			return nil, fmt.Errorf("writable names %s, and a confined program could have made the link %s\n"+
				"if you mean %s, name that instead", written, link, path)
		}
		if _, err := os.Stat(path); errors.Is(err, os.ErrNotExist) {
			// A folder in the place of a socket would keep its server from starting.
			isSocket := slices.Contains([]string{".sock", ".socket"}, filepath.Ext(path))
			if isSocket || r.Access == sdk.Write && contains(r.Dir, path) {
				continue
			}
			if err := os.MkdirAll(path, 0o777); err != nil {
				return nil, fmt.Errorf("writable names a folder that cannot be made: %w\n"+
					"make it yourself, or name another", err)
			}
		}
		paths = append(paths, path)
	}
	return paths, nil
}

// Enforce is called before a stage starts. It puts back what the confined programs that are still running have changed.
func (c *Confiner) Enforce(stage string) error {
	restored, err := c.guard.Enforce()
	return errors.Join(err, c.report(stage, restored))
}

func (c *Confiner) report(stage string, restored guard.Restored) error {
	if len(restored.Paths) == 0 {
		return nil
	}
	const most = 100
	return c.journal.Record(stage, &event.Restore{
		Count: len(restored.Paths), Paths: restored.Paths[:min(most, len(restored.Paths))], KeptIn: restored.KeptIn,
	})
}

// Available returns an error, with the remedy, if what is named cannot have flow's sandbox on this machine.
func Available(what string) error {
	if missing, ok := errors.AsType[*sandbox.UnavailableError](sandbox.Probe()); ok {
		return fmt.Errorf("%s needs flow's sandbox, and %w\n"+
			`%s; or, if the machine itself is your sandbox, set access to "full"`, what, missing, missing.Remedy)
	}
	return nil
}
