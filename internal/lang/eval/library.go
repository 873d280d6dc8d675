package eval

import (
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/flow/flow/internal/lang/config"
	"github.com/flow/flow/internal/lang/value"
)

const maxSubflowDepth = 16

// A Workflow is a checked file. It does not change, and may be run many times at once.
type Workflow struct {
	*config.Definition

	// The checks find these.
	Secrets    []*config.Expr              // These are the arguments of every call of secret.
	Subflows   map[*config.Stage]*Workflow // These are the subflows that constants name.
	ResultType value.Type
	// Unreadable are the missing files that constants name. They are reported with the prompts, after the input.
	Unreadable hcl.Diagnostics

	library *Library
	callers []string          // These are the paths of the workflows that led to its loading, and its own.
	pinned  map[string]string // It maps "${path.workflow}/NAME", as a program gets it, to its path in the snapshot.
}

// Checks are what a library refuses. They are handed to it, since they evaluate expressions themselves.
type Checks struct {
	File   func(*Workflow) hcl.Diagnostics // It is called for each file that is loaded.
	Launch func(*Binding) hcl.Diagnostics  // If it is set, it is called once a workflow has its inputs.
}

// A Library is a workflow's files, and the subflows among them. Once a run is launched, it is only read.
type Library struct {
	snapshot  *Snapshot
	files     config.FileSystem
	recording bool
	checks    Checks
	subflows  map[string]*Workflow // These and the failures are by path.
	failures  map[string]error
}

// NewLibrary starts a library from a snapshot. If it is recording, it reads in the files that the snapshot lacks.
func NewLibrary(snapshot *Snapshot, files config.FileSystem, recording bool, checks Checks) *Library {
	return &Library{snapshot, files, recording, checks, map[string]*Workflow{}, map[string]error{}}
}

// Load decodes and checks the snapshot's file at a path, which messages call by a name. The callers are
// the paths of the workflows that lead to it. Beside an error, it returns what it could read.
func (l *Library) Load(name, path string, callers []string) (*Workflow, error) {
	definition, diags, understood := config.Decode(config.NewSource(name, l.snapshot.Files[path].Data), path)
	w := l.Unchecked(definition, callers)
	if understood {
		diags = diags.Extend(l.checks.File(w))
	}
	return w, w.Source.ErrorOf(diags)
}

// Unchecked makes a workflow of a definition, and leaves the checks to the caller.
func (l *Library) Unchecked(definition *config.Definition, callers []string) *Workflow {
	return &Workflow{
		Definition: definition, Subflows: map[*config.Stage]*Workflow{},
		library: l, callers: append(slices.Clip(callers), definition.Path), pinned: map[string]string{},
	}
}

// Resolve returns the absolute path of a file that the workflow names.
func (w *Workflow) Resolve(path string) string { return resolvePath(w.Dir(), path) }

// subflow loads the workflow that a stage's source names. The last of the callers is the one with that stage.
func (l *Library) subflow(source string, at hcl.Range, callers []string) (*Workflow, hcl.Diagnostics) {
	path := resolvePath(filepath.Dir(callers[len(callers)-1]), source)
	refuse := func(summary, detail string, args ...any) (*Workflow, hcl.Diagnostics) {
		return nil, hcl.Diagnostics{config.Problem(at, summary, detail, args...)}
	}
	if i := slices.Index(callers, path); i >= 0 {
		var names []string
		for _, caller := range append(slices.Clone(callers[i:]), path) {
			names = append(names, filepath.Base(caller))
		}
		return refuse("A subflow includes itself", "%s would never end. To repeat work, use an edge with max instead.",
			strings.Join(names, " -> "))
	}
	if len(callers) > maxSubflowDepth {
		return refuse("Nested too deeply", "The limit is %d subflows, one inside another.", maxSubflowDepth)
	}
	if l.subflows[path] == nil && l.failures[path] == nil {
		switch err := l.add(path); {
		case errors.Is(err, fs.ErrNotExist):
			return refuse("Unknown subflow", "There is no file %s; a relative source starts at this file's folder.", path)
		case err != nil:
			return refuse("Unreadable subflow", "%s.", config.Capital(err.Error()))
		}
		w, err := l.Load(path, path, callers)
		if l.failures[path] = err; err == nil {
			l.subflows[path] = w
		}
	}
	return l.subflows[path], config.DiagnosticsOf(l.failures[path])
}

func (l *Library) add(path string) error {
	if _, known := l.snapshot.Files[path]; known {
		return nil
	}
	if !l.recording {
		return fs.ErrNotExist
	}
	file, err := config.ReadFile(l.files, path, config.MaxFileBytes)
	if err == nil {
		l.snapshot.Files[path] = file
	}
	return err
}

// Workflows returns the bound workflow, and then every subflow that it can come to.
func (b *Binding) Workflows() []*Workflow {
	all := []*Workflow{b.Workflow}
	for _, path := range slices.Sorted(maps.Keys(b.library.subflows)) {
		if w := b.library.subflows[path]; w != nil {
			all = append(all, w)
		}
	}
	return all
}
