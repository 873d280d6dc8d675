package eval

import (
	"errors"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/flow/flow/internal/lang/config"
	"github.com/flow/flow/internal/lang/funcs"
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
	// Items returns the results of a stage with for_each, in order. For a list, the keys are nil.
	Items(stage string) (keys []string, results []Fields, err error)
	Port(service string) (int, error)
}

// Fields returns one field of a result; null if it lacks the field.
type Fields func(name string) (cty.Value, error)

// A Moment is where in a run expressions are evaluated.
type Moment struct {
	Progress Progress

	RunID    string
	Dir      string
	FilesDir string
	CopyDir  string // holds the run's copy of the snapshot
	CostUSD  float64
	Unpriced int    // calls that CostUSD lacks
	Status   string // with Error, how the run ends: for the finally stage
	Error    string

	Stage *config.Stage // nil outside a stage
	Visit int
	Item  *Item // of the stage's for_each
	// Judged is set once a gate has decided. self.feedback is then the gate's own.
	Judged bool
}

// A Scope evaluates expressions at one [Moment].
type Scope struct {
	Moment
	binding *Binding
	environment
}

// Workflow returns the workflow whose expressions the scope evaluates.
func (s *Scope) Workflow() *Workflow { return s.binding.Workflow }

// With returns a scope that also has a value under a name. An expression finds it if its Refs leave that name out.
func (s Scope) With(name string, v cty.Value) *Scope {
	s.functions = s.functions.NewChild()
	s.functions.Variables = map[string]cty.Value{name: v}
	return &s
}

// A gap is a reference that has no value, and why.
type gap struct {
	at     hcl.Range
	reason error
}

// A reading gathers the values that one expression refers to.
type reading struct {
	*Scope
	at     hcl.Range // of the reference that is being read
	faults hcl.Diagnostics
}

// evaluate gives an expression only the values that it reads. One that does not exist is left out, so
// that HCL fails on it where try or a condition can step in. One that exists but cannot be read is
// unknown, which nothing can stand in for: the result is then unknown exactly if it depends on that value.
func (s *Scope) evaluate(syntax hclsyntax.Expression, refs []hcl.Traversal) (cty.Value, hcl.Diagnostics) {
	if literal, ok := config.LiteralOf(syntax); ok {
		return literal, nil
	}
	ctx, r, meter := s.functions.NewChild(), reading{Scope: s}, &funcs.Meter{}
	var gaps []gap
	ctx.Variables, gaps = r.variables(refs)
	for root, v := range ctx.Variables {
		if root != "local" { // locals that each had room for the one before could grow without end
			meter.Given = append(meter.Given, v)
		}
	}
	ctx.Functions = map[string]function.Function{"templatefile": s.files.templatefile(meter, 0)}
	v, diags := meter.Evaluate(syntax, ctx)
	if len(r.faults) > 0 && !diags.HasErrors() && !v.IsWhollyKnown() {
		return cty.DynamicVal, r.faults
	}
	for i, d := range diags {
		d.Detail, _, _ = strings.Cut(d.Detail, "\ngoroutine ") // cty reports some bad arguments by panicking
		d.Detail = strings.Replace(d.Detail, "panic in function implementation", "an argument is out of range", 1)
		for _, g := range gaps {
			if d.Subject == nil || !g.at.ContainsOffset(d.Subject.Start.Byte) {
				continue
			}
			if failed, ok := errors.AsType[*config.Error](g.reason); ok {
				diags[i] = failed.Diagnostics[0] // of a local
			} else {
				diags[i] = config.Problem(g.at, "No value", "%s.", config.Capital(g.reason.Error()))
			}
		}
	}
	return v, diags
}

// A Tree is an object that is built up from the parts that references read.
type Tree struct {
	Value    cty.Value
	branches map[string]*Tree
	// incomplete is set if the tree is read whole but lacks a part. It is then
	// left out, since it would look as if the part did not exist.
	incomplete bool
}

// Branch returns the part with a name, which it adds if that is new.
func (t *Tree) Branch(name string) *Tree {
	if t.branches == nil {
		t.branches = map[string]*Tree{}
	}
	if t.branches[name] == nil {
		t.branches[name] = &Tree{}
	}
	return t.branches[name]
}

// Values returns the tree's parts by name.
func (t *Tree) Values() map[string]cty.Value {
	values := make(map[string]cty.Value, len(t.branches))
	for name, branch := range t.branches {
		switch {
		case branch.incomplete:
		case branch.Value != cty.NilVal:
			values[name] = branch.Value
		default:
			values[name] = cty.ObjectVal(branch.Values())
		}
	}
	return values
}

func (r *reading) variables(refs []hcl.Traversal) (map[string]cty.Value, []gap) {
	var all Tree
	var gaps []gap
	for _, ref := range refs {
		r.at = ref.SourceRange()
		if err := r.fill(all.Branch(ref.RootName()), ref, []string{ref.RootName()}); err != nil {
			gaps = append(gaps, gap{ref.SourceRange(), err})
		}
	}
	return all.Values(), gaps
}

// fill adds to the tree at path what a reference reads below it.
func (r *reading) fill(t *Tree, ref hcl.Traversal, path []string) (err error) {
	if r.isLeaf(ref, path) {
		if t.Value == cty.NilVal {
			t.Value, err = r.lookup(path)
			t.incomplete = err != nil
		}
		return err
	}
	if name, named := config.KeyAt(ref, len(path)); named {
		return r.fill(t.Branch(name), ref, append(path, name))
	}
	for _, name := range r.namesBelow(path) {
		partErr := r.fill(t.Branch(name), ref, append(path, name))
		// stage and self are rightly without the results that there are not yet.
		if partErr != nil && (len(path) > 1 || !errors.Is(partErr, ErrNotRun)) {
			t.incomplete = true
			return partErr
		}
	}
	return nil
}

// isLeaf is true of a path whose value is had whole.
func (s *Scope) isLeaf(ref hcl.Traversal, path []string) bool {
	switch {
	case len(path) == 1:
		return path[0] == "self" && s.Stage != nil && s.Stage.ForEach != nil && !config.IsAboutVisit(ref)
	case len(path) == 2 && path[0] == "stage":
		stage := s.binding.Workflow.Stage(path[1])
		return stage != nil && stage.ForEach != nil
	}
	return true
}

func (s *Scope) namesBelow(path []string) []string {
	w := s.binding.Workflow
	switch {
	case path[0] == "self" && s.Stage != nil:
		return s.Stage.SelfType().FieldNames()
	case len(path) == 2 && w.Stage(path[1]) != nil:
		return w.Stage(path[1]).ResultType().FieldNames()
	}
	return w.Names(path[0])
}
