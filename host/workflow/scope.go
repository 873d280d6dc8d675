package workflow

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/flow/flow/host/workflow/value"
)

// ErrNotRun is what [Progress.Result] returns for a stage that has no result.
var ErrNotRun = errors.New("has not run")

// Progress is what a run has done so far. Its methods are called only for what
// an expression reads, so large values can stay on disk.
type Progress interface {
	Data(name string) (cty.Value, error)
	// Result returns one field of a stage's latest result; null if it lacks the field.
	Result(stage, field string) (cty.Value, error)
	// Feedback returns the text that waits for the next agent.
	Feedback() (string, error)
}

// A Moment is where in a run expressions are evaluated.
type Moment struct {
	Progress Progress

	RunID    string
	Dir      string
	FilesDir string
	CopyDir  string // holds the run's copy of the snapshot
	CostUSD  float64
	Status   string // with Error, how the run ends: for the finally stage
	Error    string

	Stage *Stage // nil outside a stage
	Visit int
	// Judged is set once a gate has decided. self.feedback is then the gate's own.
	Judged bool
}

// A Scope evaluates expressions at one [Moment].
type Scope struct {
	Moment
	binding   *Binding
	functions *hcl.EvalContext
}

// A gap is a reference that has no value, and why.
type gap struct {
	at     hcl.Range
	reason error
}

// evaluate gives an expression only the values that it reads. One that cannot be
// had is left out, so that HCL fails on it where try or a condition can step in.
func (s *Scope) evaluate(syntax hclsyntax.Expression, refs []hcl.Traversal) (cty.Value, hcl.Diagnostics) {
	ctx := s.functions
	var gaps []gap
	if len(refs) > 0 {
		ctx = ctx.NewChild()
		ctx.Variables, gaps = s.variables(refs)
	}
	v, diags := syntax.Value(ctx)
	for i, d := range diags {
		d.Detail, _, _ = strings.Cut(d.Detail, "\ngoroutine ") // cty reports some bad arguments by panicking
		d.Detail = strings.Replace(d.Detail, "panic in function implementation", "an argument is out of range", 1)
		for _, g := range gaps {
			if d.Subject == nil || !g.at.ContainsOffset(d.Subject.Start.Byte) {
				continue
			}
			if failed, ok := errors.AsType[*Error](g.reason); ok {
				diags[i] = failed.Diagnostics[0] // of a local
			} else {
				diags[i] = problem(g.at, "No value", "%s.", capital(g.reason.Error()))
			}
		}
	}
	return v, diags
}

// A tree is an object that is built up from the parts that references read.
type tree struct {
	value    cty.Value
	branches map[string]*tree
	// incomplete is set if the tree is read whole but lacks a part. It is then
	// left out, since it would look as if the part did not exist.
	incomplete bool
}

func (t *tree) branch(name string) *tree {
	if t.branches == nil {
		t.branches = map[string]*tree{}
	}
	if t.branches[name] == nil {
		t.branches[name] = &tree{}
	}
	return t.branches[name]
}

func (t *tree) values() map[string]cty.Value {
	values := make(map[string]cty.Value, len(t.branches))
	for name, branch := range t.branches {
		switch {
		case branch.incomplete:
		case branch.value != cty.NilVal:
			values[name] = branch.value
		default:
			values[name] = cty.ObjectVal(branch.values())
		}
	}
	return values
}

func (s *Scope) variables(refs []hcl.Traversal) (map[string]cty.Value, []gap) {
	var all tree
	var gaps []gap
	for _, ref := range refs {
		if err := s.fill(all.branch(ref.RootName()), ref, []string{ref.RootName()}); err != nil {
			gaps = append(gaps, gap{ref.SourceRange(), err})
		}
	}
	return all.values(), gaps
}

// fill adds to the tree at path what a reference reads below it.
func (s *Scope) fill(t *tree, ref hcl.Traversal, path []string) (err error) {
	if len(path) == 3 || len(path) == 2 && path[0] != "stage" {
		if t.value == cty.NilVal {
			t.value, err = s.lookup(path)
			t.incomplete = err != nil
		}
		return err
	}
	if name, named := keyAt(ref, len(path)); named {
		return s.fill(t.branch(name), ref, append(path, name))
	}
	for _, name := range s.namesBelow(path) {
		partErr := s.fill(t.branch(name), ref, append(path, name))
		// stage and self are rightly without the results that there are not yet.
		if partErr != nil && (len(path) > 1 || !errors.Is(partErr, ErrNotRun)) {
			t.incomplete = true
			return partErr
		}
	}
	return nil
}

func (s *Scope) namesBelow(path []string) []string {
	w := s.binding.Workflow
	switch {
	case path[0] == "self" && s.Stage != nil:
		return s.Stage.selfType().FieldNames()
	case len(path) == 2 && w.stages[path[1]] != nil:
		return w.stages[path[1]].ResultType().FieldNames()
	}
	return w.names(path[0])
}

// lookup returns the value of root.name, or of stage.name.field.
func (s *Scope) lookup(path []string) (cty.Value, error) {
	w := s.binding.Workflow
	switch root, name := path[0], path[1]; {
	case root == "path":
		return value.Text(w.Dir()), nil
	case root == "local" && w.locals[name] != nil:
		return s.binding.local(name)
	case root == "input" && s.binding.inputs[name] != cty.NilVal:
		return s.binding.inputs[name], nil
	case s.Progress == nil: // only a faulty file gets here, and its fault is reported
	case root == "data":
		stored, err := s.Progress.Data(name)
		if err != nil {
			return cty.NilVal, err
		}
		return w.Datum(name).Type.Fit(stored, value.AsAssignment)
	case root == "run":
		return s.runField(name), nil
	case root == "stage":
		return s.result(w.stages[name], path[2])
	case name == "visit":
		return cty.NumberIntVal(int64(s.Visit)), nil
	case name == "feedback" && !s.Judged:
		feedback, err := s.Progress.Feedback()
		return value.Text(feedback), err
	default:
		return s.result(s.Stage, name)
	}
	return cty.NilVal, fmt.Errorf("there is no %s here", strings.Join(path, "."))
}

func (s *Scope) runField(name string) cty.Value {
	switch name {
	case "id":
		return value.Text(s.RunID)
	case "dir":
		return value.Text(s.Dir)
	case "files":
		return value.Text(s.FilesDir)
	case "status":
		return value.Text(s.Status)
	case "error":
		return value.Text(s.Error)
	}
	return cty.MustParseNumberVal(strconv.FormatFloat(s.CostUSD, 'f', -1, 64))
}

func (s *Scope) result(stage *Stage, name string) (cty.Value, error) {
	stored, err := s.Progress.Result(stage.Name, name)
	if errors.Is(err, ErrNotRun) {
		return cty.NilVal, fmt.Errorf("the stage %q %w; if that can happen, read it inside try", stage.Name, err)
	} else if err != nil {
		return cty.NilVal, fmt.Errorf("the %s of %q cannot be read: %w", name, stage.Name, err)
	}
	field, _ := stage.ResultType().Field(name)
	if stored.IsNull() && name != "output" && field.Type.IsText() {
		stored = cty.StringVal("")
	} else if stored.IsNull() && name != "output" && field.Type.Kind == value.List {
		stored = cty.EmptyTupleVal
	}
	return field.Type.Fit(stored, value.AsAssignment)
}
