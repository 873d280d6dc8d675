package eval

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/flow/flow/internal/lang/config"
	"github.com/flow/flow/internal/lang/funcs"
	"github.com/flow/flow/internal/lang/value"
)

// A gap is a reference that has no value, and why.
type gap struct {
	at     hcl.Range
	reason error
}

// A reading gathers the values that one expression refers to.
type reading struct {
	*Scope
	at     hcl.Range // It is the place of the reference that is being read.
	faults []gap     // These are the values that exist, and cannot be read.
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
		if root != "local" { // Locals that each had room for the one before could grow without end.
			meter.Given = append(meter.Given, v)
		}
	}
	ctx.Functions = map[string]function.Function{"templatefile": s.files.templatefile(meter, 0)}
	v, diags := meter.Evaluate(syntax, ctx)
	if len(r.faults) > 0 && !diags.HasErrors() && !v.IsWhollyKnown() {
		var faults hcl.Diagnostics
		for _, g := range r.faults {
			fault := config.Problem(g.at, "Unreadable value", "%s.", config.Capital(g.reason.Error()))
			fault.Extra, faults = g.reason, append(faults, fault)
		}
		return cty.DynamicVal, faults
	}
	for i, d := range diags {
		d.Detail, _, _ = strings.Cut(d.Detail, "\ngoroutine ") // For some bad arguments, cty panics.
		d.Detail = strings.Replace(d.Detail, "panic in function implementation", "an argument is out of range", 1)
		for _, g := range gaps {
			if d.Subject == nil || !g.at.ContainsOffset(d.Subject.Start.Byte) {
				continue
			}
			if failed, ok := errors.AsType[*config.Error](g.reason); ok {
				diags[i] = failed.Diagnostics[0] // The problem is that of a local.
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
		if root := ref.RootName(); r.foreseeing && config.Roots[root] > config.AtLaunch && (root != "each" || r.Item == nil) {
			all.Branch(root).Value = cty.DynamicVal
		} else if err := r.fill(all.Branch(ref.RootName()), ref, []string{ref.RootName()}); err != nil {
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
		return path[0] == "self" && s.Stage != nil && s.Stage.ForEach != nil && !s.Polled && !config.IsAboutVisit(ref)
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
	case root == "local" && w.Locals[name] != nil:
		local := r.binding.local(name)
		return local.value, local.err
	case root == "input" && r.binding.inputs[name] != cty.NilVal:
		return r.binding.inputs[name], nil
	case r.Progress == nil: // Only a faulty file gets here, and its fault is reported.
	case root == "data":
		return r.datum(name)
	case root == "run" && name == "changes":
		changes, err := r.Progress.Changes(r.Dir)
		t, _ := w.TypeOf(root, name)
		return r.stored("the run's changes", t, changes, err), nil
	case root == "run":
		return r.runField(name), nil
	case root == "service":
		port, err := r.Progress.Port(name)
		return cty.ObjectVal(map[string]cty.Value{"port": cty.NumberIntVal(int64(port))}), err
	case root == "stage":
		return r.result(w.Stage(name), path[2:])
	case len(path) == 1:
		return r.result(r.Stage, nil)
	case name == "visit":
		return cty.NumberIntVal(int64(r.Visit)), nil
	case name == "feedback" && !r.Judged:
		feedback, err := r.Progress.Feedback()
		return r.stored("the feedback", value.TextType, value.Text(feedback), err), nil
	default:
		return r.result(r.Stage, path[1:])
	}
	return cty.NilVal, fmt.Errorf("there is no %s here", strings.Join(path, "."))
}

func (s *Scope) runField(name string) cty.Value {
	switch name {
	case "cost_usd":
		return cty.MustParseNumberVal(strconv.FormatFloat(s.CostUSD, 'f', -1, 64))
	case "unpriced_calls":
		return cty.NumberIntVal(int64(s.Unpriced))
	}
	texts := map[string]string{"id": s.RunID, "dir": s.Dir, "files": s.FilesDir, "status": s.Status, "error": s.Error}
	return value.Text(texts[name])
}

func (r *reading) datum(name string) (cty.Value, error) {
	return r.remember("data."+name, r.Progress.DataVersion(name), func(r *reading) (cty.Value, error) {
		stored, err := r.Progress.Data(name)
		return r.stored(fmt.Sprintf("the data %q", name), r.binding.Workflow.Datum(name).Type, stored, err), nil
	})
}

// result returns one field of a stage's result, or all the results of a stage with for_each.
func (r *reading) result(stage *config.Stage, path []string) (cty.Value, error) {
	field := strings.Join(path, ".")
	version := r.Progress.ResultVersion(stage.Name, field)
	v, err := r.remember("stage."+stage.Name+"."+field, version, func(r *reading) (cty.Value, error) {
		if field == "" {
			return r.results(stage)
		}
		return r.field(stage, "", field, func(name string) (cty.Value, error) { return r.Progress.Result(stage.Name, name) })
	})
	if errors.Is(err, ErrNotRun) {
		return cty.NilVal, fmt.Errorf("the stage %q %w; if that can happen, read it inside try", stage.Name, ErrNotRun)
	}
	return v, err
}

func (r *reading) results(stage *config.Stage) (cty.Value, error) {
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
func (r *reading) field(stage *config.Stage, suffix, name string, fields Fields) (cty.Value, error) {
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
	r.faults = append(r.faults, gap{r.at, fmt.Errorf("%s %w: %w", what, config.ErrUnreadable, err)})
	return cty.UnknownVal(t.Null().Type())
}
