package eval

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/flow/flow/internal/lang/config"
	"github.com/flow/flow/internal/lang/value"
)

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

// result returns one field of a stage's result, or all the results of a stage with for_each.
func (r *reading) result(stage *config.Stage, field []string) (v cty.Value, err error) {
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
	err = fmt.Errorf("%s %w: %w", what, config.ErrUnreadable, err)
	fault := config.Problem(r.at, "Unreadable value", "%s.", config.Capital(err.Error()))
	r.faults = append(r.faults, config.CausedBy(err, fault))
	return cty.UnknownVal(t.Null().Type())
}
