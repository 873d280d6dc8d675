package workflow

import (
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
)

const maxSubflowDepth = 16

// A library is a workflow's files, and the subflows among them. Once a run is launched, it is only read.
type library struct {
	snapshot  *Snapshot
	recording bool                 // a file that the snapshot lacks is read into it
	subflows  map[string]*Workflow // by path
	failures  map[string]error
	restored  bool // see [Restore]
}

func newLibrary(snapshot *Snapshot, recording bool) *library {
	return &library{snapshot, recording, map[string]*Workflow{}, map[string]error{}, false}
}

// clone returns a library that can take the subflows that inputs name.
func (l *library) clone() *library {
	return &library{l.snapshot.clone(), true, maps.Clone(l.subflows), map[string]error{}, l.restored}
}

// subflow loads the workflow that a stage's source names. The last of the callers is the one with that stage.
func (l *library) subflow(source string, at hcl.Range, callers []string) (*Workflow, hcl.Diagnostics) {
	path := sourcePath(source, callers[len(callers)-1])
	refuse := func(summary, detail string, args ...any) (*Workflow, hcl.Diagnostics) {
		return nil, hcl.Diagnostics{problem(at, summary, detail, args...)}
	}
	if i := slices.Index(callers, path); i >= 0 {
		var names []string
		for _, caller := range append(slices.Clone(callers[i:]), path) {
			names = append(names, filepath.Base(caller))
		}
		return refuse("A subflow includes itself", "%s would never end. Repeat work with a bounded edge instead.",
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
			return refuse("Unreadable subflow", "%s.", capital(err.Error()))
		}
		l.subflows[path], l.failures[path] = l.load(path, path, callers)
	}
	return l.subflows[path], diagnosticsOf(l.failures[path])
}

func sourcePath(source, caller string) string {
	return (&fileReader{dir: filepath.Dir(caller)}).resolve(source)
}

func (l *library) add(path string) error {
	if _, known := l.snapshot.Files[path]; known {
		return nil
	}
	if !l.recording {
		return fs.ErrNotExist
	}
	file, err := readFile(path, maxFileBytes)
	if err == nil {
		l.snapshot.Files[path] = file
	}
	return err
}

// loadSubflows checks those that constants name. Bind finds the rest.
func (d *decoder) loadSubflows(callers []string) {
	for _, stage := range d.w.every {
		if stage.Subflow == nil || stage.Subflow.source == nil || d.circular {
			continue
		}
		if source, constant := d.constantText(stage.Subflow.source.syntax); constant {
			inner, diags := d.w.library.subflow(source, stage.Subflow.source.syntax.Range(), callers)
			if d.diags = append(d.diags, diags...); inner != nil {
				d.w.subflows[stage] = inner
			}
		}
	}
}
