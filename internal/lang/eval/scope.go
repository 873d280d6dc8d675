// Package eval gives values to a workflow's expressions. [Workflow.Bind] adds the inputs and settles all
// that is fixed at launch. A [Scope] then evaluates the rest against a run's progress.
package eval

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/flow/flow/internal/duration"
	"github.com/flow/flow/internal/lang/config"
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
	// DataVersion and ResultVersion return a text that changes whenever the value does, so that it need not be read
	// again. It is empty for a value that is not worth remembering. Without a field, the value is that of Items.
	DataVersion(name string) string
	ResultVersion(stage, field string) string
	Port(service string) (int, error)
	// Changes returns run.changes for the checkout that holds a directory.
	Changes(dir string) (cty.Value, error)
}

// Fields returns one field of a result; null if it lacks the field.
type Fields func(name string) (cty.Value, error)

// A Moment is where in a run expressions are evaluated.
type Moment struct {
	Progress Progress

	RunID    string
	Dir      string
	FilesDir string
	CopyDir  string // It holds the run's copy of the snapshot.
	CostUSD  float64
	Unpriced int    // It counts the calls that CostUSD lacks.
	Status   string // It and Error tell the finally stage how the run ends.
	Error    string

	Stage *config.Stage // It is nil outside a stage.
	Visit int
	Item  *Item // It is the current item of the stage's for_each.
	// Judged is set once a gate has decided. self.feedback is then the gate's own.
	Judged bool
	// Polled is set for a wait's until. self is then the latest poll, even in an item of a for_each.
	Polled bool
}

// A Scope evaluates expressions at one [Moment].
type Scope struct {
	Moment
	binding *Binding
	environment
	foreseeing bool // What only the run can tell is unknown, rather than an error.
}

// Workflow returns the workflow whose expressions the scope evaluates.
func (s *Scope) Workflow() *Workflow { return s.binding.Workflow }

// With returns a scope that also has a value under a name. An expression finds it if its Refs leave that name out.
func (s Scope) With(name string, v cty.Value) *Scope {
	s.functions = s.functions.NewChild()
	s.functions.Variables = map[string]cty.Value{name: v}
	return &s
}

// Value evaluates an expression and holds the value to its attribute's rule.
func (s *Scope) Value(e *config.Expr) (cty.Value, hcl.Diagnostics) {
	if e == nil {
		return cty.NullVal(cty.DynamicPseudoType), nil
	}
	v, diags := s.evaluate(e.Syntax, e.Refs)
	if diags.HasErrors() {
		return cty.NilVal, diags
	}
	if len(s.binding.Workflow.Secrets) > 0 && v.ContainsMarked() {
		if !e.Secret {
			return cty.NilVal, hcl.Diagnostics{MisplacedSecret(e.Range(), e)}
		}
		v, _ = v.UnmarkDeep()
	}
	v, err := fit(e, v)
	if err != nil {
		return cty.NilVal, hcl.Diagnostics{e.Invalid(err)}
	}
	return v, nil
}

func fit(e *config.Expr, v cty.Value) (cty.Value, error) {
	if !v.IsWhollyKnown() {
		return cty.NilVal, errors.New("its value cannot be worked out")
	}
	fitted, err := e.Type.Fit(v, value.AsAssignment)
	switch {
	case err != nil && e.Name == "run" && v.Type() == cty.String:
		return cty.NilVal, config.ErrRunIsText
	case err != nil && e.Type.IsText() && v.CanIterateElements():
		return cty.NilVal, fmt.Errorf("%w; use join or jsonencode to turn it into text", err)
	case err != nil:
		return cty.NilVal, err
	case fitted.IsNull() && e.NotNull:
		return cty.NilVal, errors.New("it is null")
	case !fitted.IsNull() && e.Check != nil:
		return fitted, e.Check(fitted)
	}
	return fitted, nil
}

// Invalid returns a [*config.Error] that blames an expression for a value that its user cannot take.
func (s *Scope) Invalid(e *config.Expr, err error) error {
	return s.binding.Workflow.Source.ErrorOf(hcl.Diagnostics{e.Invalid(err)})
}

// evaluateAs converts an expression's value. Null gives the zero value.
func evaluateAs[T any](s *Scope, e *config.Expr, convert func(cty.Value) (T, error)) (zero T, err error) {
	v, diags := s.Value(e)
	if diags.HasErrors() || v.IsNull() {
		return zero, s.binding.Workflow.Source.ErrorOf(diags)
	}
	converted, err := convert(v)
	if err != nil {
		return zero, s.Invalid(e, err)
	}
	return converted, nil
}

// Text evaluates a string attribute.
func (s *Scope) Text(e *config.Expr) (string, error) {
	return evaluateAs(s, e, func(v cty.Value) (string, error) { return value.Bytes(v), nil })
}

// Bool evaluates a condition.
func (s *Scope) Bool(e *config.Expr) (bool, error) {
	return evaluateAs(s, e, func(v cty.Value) (bool, error) { return v.True(), nil })
}

// Duration evaluates a timeout.
func (s *Scope) Duration(e *config.Expr) (time.Duration, error) {
	return evaluateAs(s, e, func(v cty.Value) (time.Duration, error) { return duration.Parse(v.AsString()) })
}

// Number evaluates a number. It returns nil for null.
func (s *Scope) Number(e *config.Expr) (*float64, error) {
	return evaluateAs(s, e, func(v cty.Value) (*float64, error) {
		number, _ := v.AsBigFloat().Float64()
		if math.IsInf(number, 0) {
			return nil, errors.New("the number is too large")
		}
		return &number, nil
	})
}

// Integers evaluates a list that its rule holds to small whole numbers. It returns nil only for null.
func (s *Scope) Integers(e *config.Expr) ([]int, error) {
	return evaluateAs(s, e, func(v cty.Value) ([]int, error) {
		numbers := []int{}
		for _, item := range v.AsValueSlice() {
			number, _ := item.AsBigFloat().Int64()
			numbers = append(numbers, int(number))
		}
		return numbers, nil
	})
}

// JSON evaluates an attribute of any type.
func (s *Scope) JSON(e *config.Expr) (json.RawMessage, error) {
	encoded, err := evaluateAs(s, e, value.ToJSON)
	if encoded == nil && err == nil {
		return json.RawMessage("null"), nil
	}
	return encoded, err
}

// Texts evaluates a list of strings.
func (s *Scope) Texts(e *config.Expr) ([]string, error) {
	return evaluateAs(s, e, func(v cty.Value) ([]string, error) {
		var texts []string
		for i, item := range v.AsValueSlice() {
			if item.IsNull() {
				return nil, fmt.Errorf("element %d is null", i)
			}
			texts = append(texts, s.unpin(e, value.Bytes(item)))
		}
		return texts, nil
	})
}

// TextMap evaluates a map of strings, and leaves out the entries that are null.
func (s *Scope) TextMap(e *config.Expr) (map[string]string, error) {
	return evaluateAs(s, e, func(v cty.Value) (map[string]string, error) {
		texts := map[string]string{}
		for key, item := range v.AsValueMap() {
			if !item.IsNull() {
				texts[value.Restore(key)] = s.unpin(e, value.Bytes(item))
			}
		}
		return texts, nil
	})
}

// unpin gives a program the run's copy of a file that has changed since launch.
// Until then it gets the original, beside which it may look for other files.
func (s *Scope) unpin(e *config.Expr, word string) string {
	path, pinned := s.binding.Workflow.pinned[word]
	if snapshot := s.binding.library.snapshot; pinned && e.Program && s.CopyDir != "" && snapshot.Changed(path) {
		return filepath.Join(s.CopyDir, snapshot.CopyName(path))
	}
	return word
}

// A Section is one named value of an agent's context, as text.
type Section struct{ Name, Text string }

// Sections evaluates a context, in the order in which it is written. A value
// that is no string becomes JSON.
func (s *Scope) Sections(e *config.Expr) ([]Section, error) {
	return evaluateAs(s, e, func(v cty.Value) ([]Section, error) {
		values := v.AsValueMap()
		var sections []Section
		for _, name := range slices.Concat(config.WrittenKeys(e.Syntax), slices.Sorted(maps.Keys(values))) {
			item, pending := values[name]
			if !pending {
				continue
			}
			delete(values, name)
			text, err := displayText(item)
			if err != nil {
				return nil, err
			}
			sections = append(sections, Section{Name: value.Restore(name), Text: text})
		}
		return sections, nil
	})
}

func displayText(v cty.Value) (string, error) {
	if text, ok := value.AsText(v); ok {
		return text, nil
	}
	encoded, err := value.ToJSON(v)
	if err != nil {
		return "", err
	}
	var indented bytes.Buffer
	err = json.Indent(&indented, encoded, "", "  ")
	return indented.String(), err
}

// Gather evaluates an attribute, and keeps any error for later.
func Gather[T any](p *config.Problems, evaluate func(*config.Expr) (T, error), e *config.Expr) T {
	result, err := evaluate(e)
	p.Extend(config.DiagnosticsOf(err))
	return result
}

// Prompt evaluates a prompt, which must not be empty.
func (s *Scope) Prompt(e *config.Expr) (string, error) {
	prompt, err := s.Text(e)
	if err == nil && strings.TrimSpace(prompt) == "" {
		return "", s.Invalid(e, errors.New("the prompt is empty; say what the agent is to do"))
	}
	return prompt, err
}

// Pinned returns the text that a file had at launch, by the word with which a program is given it.
func (s *Scope) Pinned(word string) (text string, pinned bool) {
	file, pinned := s.binding.library.snapshot.Files[s.binding.Workflow.pinned[word]]
	return string(file.Data), pinned
}

// MisplacedSecret refuses a secret in an attribute that may not hold one.
func MisplacedSecret(at hcl.Range, in *config.Expr) *hcl.Diagnostic {
	return config.Problem(at, "Misplaced secret", "A secret may reach only env, headers and stdin, not %s.", in.Name)
}
