package eval

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/flow/flow/internal/lang/funcs"
	"github.com/flow/flow/internal/lang/value"
)

// A mark travels with a value through an expression.
type mark int

const (
	secretMark   mark = iota
	constantMark      // It is on a path whose file comes from the snapshot.
)

// PureFunctions returns the functions whose results follow from their arguments alone.
var PureFunctions = sync.OnceValue(func() *hcl.EvalContext { return &hcl.EvalContext{Functions: funcs.Pure()} })

// fileFunctions take a path as their first argument.
var fileFunctions = []string{"file", "fileexists", "fileset", "templatefile"}

// An environment is every function of the language, and the files that they read.
type environment struct {
	functions *hcl.EvalContext
	files     *fileReader
}

func (r *fileReader) environment() environment {
	ctx := r.templateFunctions(new(funcs.Meter), 0)
	ctx.Functions["secret"] = funcs.New(cty.String, secret, funcs.Text("name"))
	return environment{ctx, r}
}

var pathParameter = function.Parameter{Name: "path", Type: cty.String, AllowMarked: true}

// templatefile returns that function for one evaluation, whose limits the templates share.
func (r *fileReader) templatefile(meter *funcs.Meter, depth int) function.Function {
	render := func(at location, args []cty.Value) (cty.Value, error) { return r.render(at, args[0], meter, depth) }
	vars := function.Parameter{Name: "vars", Type: cty.DynamicPseudoType}
	return funcs.NewPartial(cty.String, r.atPath(render), pathParameter, vars)
}

// templateFunctions lacks secret, whose every call must be known at launch.
func (r *fileReader) templateFunctions(meter *funcs.Meter, depth int) *hcl.EvalContext {
	ctx := PureFunctions().NewChild()
	ctx.Functions = map[string]function.Function{
		"file":         funcs.New(cty.String, r.atPath(r.file), pathParameter),
		"fileexists":   funcs.New(cty.Bool, r.atPath(r.fileexists), pathParameter),
		"fileset":      funcs.New(cty.Set(cty.String), r.atPath(r.fileset), pathParameter, funcs.Text("pattern")),
		"templatefile": r.templatefile(meter, depth),
		"env":          envFunction(),
	}
	return ctx
}

func secret(args []cty.Value) (cty.Value, error) {
	text := os.Getenv(args[0].AsString())
	if text == "" {
		return cty.NilVal, fmt.Errorf("the variable %s is not set", args[0].AsString())
	}
	return value.Text(text).Mark(secretMark), nil
}

func envFunction() function.Function {
	return funcs.NewVariadic(cty.String, func(args []cty.Value) (cty.Value, error) {
		switch text, set := os.LookupEnv(args[0].AsString()); {
		case len(args) > 2:
			return cty.NilVal, errors.New("it takes a name and one default")
		case set:
			return value.Text(text), nil
		case len(args) == 2:
			return args[1], nil
		}
		return cty.NilVal, fmt.Errorf("the variable %s is not set; set it, or give a default", args[0].AsString())
	}, []function.Parameter{funcs.Text("name")}, &function.Parameter{Name: "default", Type: cty.String, AllowNull: true})
}

// IsFileCall says whether a call's first argument is the path of what it reads.
func IsFileCall(call *hclsyntax.FunctionCallExpr) bool {
	return slices.Contains(fileFunctions, call.Name) && len(call.Args) > 0 && !call.ExpandFinal
}

// HasFunction says whether the language has a function. If it has not, it also returns the names of those it has.
func (s *Scope) HasFunction(name string) (found bool, known []string) {
	for ctx := s.functions; ctx != nil; ctx = ctx.Parent() {
		if _, ok := ctx.Functions[name]; ok {
			return true, nil
		}
		known = slices.AppendSeq(known, maps.Keys(ctx.Functions))
	}
	return false, known
}
