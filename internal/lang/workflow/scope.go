package workflow

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/flow/flow/internal/lang/funcs"
	"github.com/flow/flow/internal/lang/value"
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

	Stage *Stage // nil outside a stage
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
	if literal, ok := literalOf(syntax); ok {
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

func (r *reading) variables(refs []hcl.Traversal) (map[string]cty.Value, []gap) {
	var all tree
	var gaps []gap
	for _, ref := range refs {
		r.at = ref.SourceRange()
		if err := r.fill(all.branch(ref.RootName()), ref, []string{ref.RootName()}); err != nil {
			gaps = append(gaps, gap{ref.SourceRange(), err})
		}
	}
	return all.values(), gaps
}

// fill adds to the tree at path what a reference reads below it.
func (r *reading) fill(t *tree, ref hcl.Traversal, path []string) (err error) {
	if r.isLeaf(ref, path) {
		if t.value == cty.NilVal {
			t.value, err = r.lookup(path)
			t.incomplete = err != nil
		}
		return err
	}
	if name, named := keyAt(ref, len(path)); named {
		return r.fill(t.branch(name), ref, append(path, name))
	}
	for _, name := range r.namesBelow(path) {
		partErr := r.fill(t.branch(name), ref, append(path, name))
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
		return path[0] == "self" && s.Stage != nil && s.Stage.ForEach != nil && !isAboutVisit(ref)
	case len(path) == 2 && path[0] == "stage":
		stage := s.binding.Workflow.stages[path[1]]
		return stage != nil && stage.ForEach != nil
	}
	return true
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
func (r *reading) lookup(path []string) (cty.Value, error) {
	w := r.binding.Workflow
	switch root, name := path[0], path[min(1, len(path)-1)]; {
	case root == "each" && r.Item != nil:
		return map[string]cty.Value{"key": r.Item.key, "value": r.Item.value}[name], nil
	case root == "each":
		return cty.NilVal, errors.New("there is no each here: the stage has no for_each")
	case root == "path":
		return value.Text(w.Dir()), nil
	case root == "local" && w.locals[name] != nil:
		local := r.binding.local(name)
		return local.value, local.err
	case root == "input" && r.binding.inputs[name] != cty.NilVal:
		return r.binding.inputs[name], nil
	case r.Progress == nil: // only a faulty file gets here, and its fault is reported
	case root == "data":
		stored, err := r.Progress.Data(name)
		return r.stored(fmt.Sprintf("the data %q", name), w.Datum(name).Type, stored, err), nil
	case root == "run":
		return r.runField(name), nil
	case root == "service":
		port, err := r.Progress.Port(name)
		return cty.ObjectVal(map[string]cty.Value{"port": cty.NumberIntVal(int64(port))}), err
	case root == "stage":
		return r.result(w.stages[name], path[2:])
	case len(path) == 1:
		return r.result(r.Stage, nil)
	case name == "visit":
		return cty.NumberIntVal(int64(r.Visit)), nil
	case name == "feedback" && !r.Judged:
		feedback, err := r.Progress.Feedback()
		return r.stored("the feedback", textType, value.Text(feedback), err), nil
	default:
		return r.result(r.Stage, path[1:])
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
	case "unpriced_calls":
		return cty.NumberIntVal(int64(s.Unpriced))
	case "status":
		return value.Text(s.Status)
	case "error":
		return value.Text(s.Error)
	}
	return cty.MustParseNumberVal(strconv.FormatFloat(s.CostUSD, 'f', -1, 64))
}

// result returns one field of a stage's result, or all the results of a stage with for_each.
func (r *reading) result(stage *Stage, field []string) (v cty.Value, err error) {
	if stage.ForEach != nil {
		v, err = r.results(stage)
	} else {
		v, err = r.field(stage, "", field[0], func(name string) (cty.Value, error) {
			return r.Progress.Result(stage.Name, name)
		})
	}
	if errors.Is(err, ErrNotRun) {
		return cty.NilVal, fmt.Errorf("the stage %q %w; if that can happen, read it inside try", stage.Name, ErrNotRun)
	}
	return v, err
}

func (r *reading) results(stage *Stage) (cty.Value, error) {
	keys, items, err := r.Progress.Items(stage.Name)
	if err != nil {
		return cty.NilVal, err
	}
	names := stage.ResultType().FieldNames()
	results := make([]cty.Value, len(items))
	for i, fields := range items {
		result := make(map[string]cty.Value, len(names))
		suffix := "[" + strconv.Itoa(i) + "]"
		if keys != nil {
			suffix = "[" + keys[i] + "]"
		}
		for _, name := range names {
			if result[name], err = r.field(stage, suffix, name, fields); err != nil {
				return cty.NilVal, err
			}
		}
		results[i] = cty.ObjectVal(result)
	}
	if keys == nil {
		return cty.TupleVal(results), nil
	}
	byKey := map[string]cty.Value{}
	for i, key := range keys {
		byKey[value.Text(key).AsString()] = results[i]
	}
	return cty.ObjectVal(byKey), nil
}

// field returns one field of a stage's result, or of the item's that the suffix names.
func (r *reading) field(stage *Stage, suffix, name string, fields Fields) (cty.Value, error) {
	stored, err := fields(name)
	if errors.Is(err, ErrNotRun) {
		return cty.NilVal, err
	}
	field, _ := stage.ResultType().Field(name)
	if stored.IsNull() && name != "output" && field.Type.IsText() {
		stored = cty.StringVal("")
	} else if stored.IsNull() && name != "output" && field.Type.Kind == value.List {
		stored = cty.EmptyTupleVal
	}
	return r.stored("the "+name+" of "+strconv.Quote(stage.Name+suffix), field.Type, stored, err), nil
}

// stored holds what was read from the run to its type. If reading failed, it notes the fault, and the value is unknown.
func (r *reading) stored(what string, t value.Type, v cty.Value, err error) cty.Value {
	if err == nil {
		if v, err = t.Fit(v, value.AsAssignment); err == nil {
			return v
		}
	}
	err = fmt.Errorf("%s %w: %w", what, ErrUnreadable, err)
	r.faults = append(r.faults, causedBy(err, problem(r.at, "Unreadable value", "%s.", capital(err.Error()))))
	return cty.UnknownVal(t.Null().Type())
}
