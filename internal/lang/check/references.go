package check

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/flow/flow/internal/lang/config"
	"github.com/flow/flow/internal/lang/eval"
	"github.com/flow/flow/internal/lang/suggest"
	"github.com/flow/flow/internal/lang/value"
)

func (c *checker) checkReferences(e *config.Expr) {
	for _, ref := range e.Refs {
		root, before := ref.RootName(), len(c.Diagnostics)
		name, named := config.KeyAt(ref, 1)
		switch earliest, known := config.Roots[root]; {
		case !known:
			c.Add(ref[0].SourceRange(), "Unknown name", "There is nothing called %q.%s", root, c.rootHint(ref))
		case root == "each" && !e.PerItem:
			c.Add(ref.SourceRange(), "Not known here", "%s", whyNoEach(e))
		case earliest > e.When && root != "each":
			c.Add(ref.SourceRange(), "Not known here", "The value of %s cannot read %s: %s.", e.Name, root, whyNotKnown(e.When))
		case root == "run" && (name == "status" || name == "error") && (c.w.Finally == nil || e.Stage != c.w.Finally):
			c.Add(ref.SourceRange(), "Not known here", "Only the finally stage can read run.%s.", name)
		case root == "self" && readsAllItems(e, ref):
			c.checkSelfAsCollection(e, ref)
		case root == "self":
			c.checkFields(ref, 1, e.Stage.SelfType())
		case named:
			if t, declared := c.w.TypeOf(root, name); declared && root == "stage" {
				c.checkResult(ref, 2, c.w.Stage(name))
			} else if declared {
				c.checkFields(ref, 2, t)
			} else {
				c.Add(ref[:2].SourceRange(), "Unknown "+root, "There is no %s.%s.%s", root, name,
					suggest.Hint(name, c.w.Names(root)))
			}
		}
		if len(c.Diagnostics) > before {
			c.misread[ref.SourceRange()] = true
		}
	}
}

func whyNoEach(e *config.Expr) string {
	if e.Stage != nil && e.Stage.ForEach != nil && e == e.Stage.When {
		return "when skips the whole stage. To leave out items, write for_each = [for item in LIST : item if CONDITION]."
	}
	return "each is for the work of a stage with for_each, not for its set, move_to or edges."
}

// readsAllItems is true of a reference to self that stands for the results of a for_each.
func readsAllItems(e *config.Expr, self hcl.Traversal) bool {
	return e.Stage.ForEach != nil && !e.JudgesPoll() && !config.IsAboutVisit(self)
}

func (c *checker) checkSelfAsCollection(e *config.Expr, ref hcl.Traversal) {
	if stage := e.Stage; e.PerItem || slices.ContainsFunc(e.Refs, config.IsAboutVisit) {
		c.Add(ref.SourceRange(), "Not known here", "Here self has only visit and feedback; the results are stage.%s.",
			stage.Name)
	} else {
		c.checkResult(ref, 1, stage)
	}
}

func (c *checker) checkResult(ref hcl.Traversal, step int, stage *config.Stage) {
	if step < len(ref) && stage.ForEach != nil {
		attribute, _ := ref[step].(hcl.TraverseAttr)
		if _, isField := stage.ResultType().Field(attribute.Name); isField {
			c.Add(ref[step].SourceRange(), "Unknown field", "%q has a for_each, so its result is a list or a map. "+
				"Write [for result in stage.%[1]s : result.%s].", stage.Name, attribute.Name)
			return
		}
	}
	c.checkFields(ref, step, stage.ValueType())
}

// whyNotKnown says why an expression of a phase cannot read what a later one can.
func whyNotKnown(p config.Phase) string {
	switch p {
	case config.AtLoad:
		return "an input's default cannot refer to other values"
	case config.AtLaunch:
		return "it is fixed at launch, so it reads only inputs and locals"
	}
	return "it belongs to no stage"
}

func (c *checker) rootHint(ref hcl.Traversal) string {
	word := ref.RootName()
	if before, _ := c.w.Source.LineAround(ref.SourceRange().Start.Byte); len(ref) == 1 && strings.HasSuffix(before, "${") {
		if _, declared := c.w.TypeOf("input", word); !declared {
			return config.EscapeHint
		}
	}
	for _, root := range []string{"input", "local", "data", "stage"} {
		if _, declared := c.w.TypeOf(root, word); declared {
			return fmt.Sprintf(" Did you mean %s.%s?", root, word)
		}
	}
	return suggest.Hint(word, slices.Collect(maps.Keys(config.Roots)))
}

// checkFields follows a reference from one of its steps down through a type, and returns the type at its end.
func (c *checker) checkFields(ref hcl.Traversal, step int, t value.Type) value.Type {
	for ; step < len(ref) && t.Kind != value.Any; step++ {
		name, named := config.KeyAt(ref, step)
		_, dotted := ref[step].(hcl.TraverseAttr)
		holder := ref[:step].SourceRange().SliceBytes(c.w.Source.Text)
		switch field, found := t.Field(name); {
		case found:
			t = field.Type
		case t.Kind == value.Map, t.Kind == someCollection, t.Kind == value.List && !dotted:
			t = *t.Element
		case t.Kind == value.Object && named:
			c.Add(ref[step].SourceRange(), "Unknown field", "%s has no field %q.%s", holder, name,
				suggest.Hint(name, t.FieldNames()))
			return value.AnyType
		default:
			c.Add(ref[step].SourceRange(), "Unknown field", "%s has the type %s, which has no such part.", holder, t)
			return value.AnyType
		}
	}
	return t
}

// checkLocals refuses a cycle, and notes which locals are constants.
func (c *checker) checkLocals() (acyclic bool) {
	acyclic = true
	done := map[string]bool{}
	var path []string
	var visit func(name string)
	visit = func(name string) {
		e := c.w.Locals[name]
		if e == nil || done[name] {
			return
		}
		if i := slices.Index(path, name); i >= 0 || len(path) == config.MaxNesting {
			if i >= 0 {
				c.Add(e.Range(), "Circular locals", "These depend on each other: %s -> %s.",
					strings.Join(path[i:], " -> "), name)
			} else if acyclic {
				c.Add(e.Range(), "Nested too deeply", "The limit is %d locals that depend on one another.", config.MaxNesting)
			}
			acyclic = false
			return
		}
		path = append(path, name)
		for _, ref := range e.Refs {
			if ref.RootName() == "local" {
				for _, other := range c.w.NamesAt(ref) {
					visit(other)
				}
			}
		}
		path = path[:len(path)-1]
		done[name] = true
		c.constants.Locals[name] = c.constants.IsConstant(e.Syntax)
		c.pathLocals[name] = c.constants.Locals[name] && c.readsPath(e.Syntax)
	}
	for _, name := range slices.Sorted(maps.Keys(c.w.Locals)) {
		visit(name)
	}
	return acyclic
}

// checkCalls refuses unknown functions, and notes the secrets.
func (c *checker) checkCalls(e *config.Expr) {
	config.Each(e.Syntax, func(call *hclsyntax.FunctionCallExpr) {
		if found, known := c.constants.HasFunction(call.Name); found {
			c.noteSecret(e, call)
		} else {
			c.Add(call.NameRange, "Unknown function", "There is no function %q.%s", call.Name, suggest.Hint(call.Name, known))
		}
	})
}

func (c *checker) noteSecret(in *config.Expr, call *hclsyntax.FunctionCallExpr) {
	if call.Name != "secret" || len(call.Args) != 1 {
		return
	}
	name := config.NewExpr("a secret's name", call.Args[0], config.Rule{Type: value.TextType})
	name.NotNull = true
	fixed := !slices.ContainsFunc(name.Refs, func(ref hcl.Traversal) bool {
		earliest, known := config.Roots[ref.RootName()]
		return !known || earliest > config.AtLaunch
	})
	switch {
	case !in.Secret:
		c.Diagnostics = append(c.Diagnostics, eval.MisplacedSecret(call.Range(), in))
	case !fixed:
		c.Add(name.Range(), "Not known at launch",
			"A secret is redacted from the start of a run, so its name may read only inputs and locals.")
	default:
		c.w.Secrets = append(c.w.Secrets, name)
	}
}
