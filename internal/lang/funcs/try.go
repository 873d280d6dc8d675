package funcs

import (
	"errors"
	"fmt"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/customdecode"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
)

// These are the faults, for which neither try nor can stands in: the expression has a value, and flow cannot give it.
var (
	ErrUnreadable = errors.New("cannot be read")
	ErrLimit      = errors.New("past the limit")
)

// FaultOf returns the fault behind a problem, or nil if the problem is the expression's own.
func FaultOf(d *hcl.Diagnostic) error {
	err, _ := hcl.DiagnosticExtra[error](d)
	if call, ok := hcl.DiagnosticExtra[hclsyntax.FunctionCallDiagExtra](d); ok {
		err = call.FunctionCallError()
	}
	if errors.Is(err, ErrUnreadable) || errors.Is(err, ErrLimit) {
		return err
	}
	return nil
}

// FirstFault is [FaultOf] for the first problem that has one.
func FirstFault(diags hcl.Diagnostics) error {
	for _, d := range diags {
		if fault := FaultOf(d); fault != nil {
			return fault
		}
	}
	return nil
}

var closure = function.Parameter{Name: "expression", Type: customdecode.ExpressionClosureType}

// attempt evaluates an argument of try or can. Its value is unknown if an unknown part could yet make it fail.
func attempt(arg cty.Value) (cty.Value, hcl.Diagnostics) {
	expression := customdecode.ExpressionClosureFromVal(arg)
	v, diags := expression.Value()
	if !diags.HasErrors() && !onlySelects(expression.Expression) && !v.IsWhollyKnown() {
		return cty.DynamicVal, nil
	}
	return v, diags
}

func onlySelects(syntax hcl.Expression) bool {
	switch syntax.(type) {
	case *hclsyntax.ScopeTraversalExpr, *hclsyntax.RelativeTraversalExpr, *hclsyntax.IndexExpr:
		return true
	}
	return false
}

func try() function.Function {
	return NewVariadic(cty.DynamicPseudoType, func(args []cty.Value) (cty.Value, error) {
		var failures strings.Builder
		for _, arg := range args {
			v, diags := attempt(arg)
			if fault := FirstFault(diags); fault != nil || !diags.HasErrors() {
				return v, fault
			}
			for _, d := range diags {
				fmt.Fprintf(&failures, "\n- %s: %s", d.Summary, d.Detail)
			}
		}
		return cty.NilVal, errors.New("no expression succeeded:" + strings.TrimSuffix(failures.String(), "."))
	}, []function.Parameter{closure}, &closure)
}

func can() function.Function {
	return New(cty.Bool, func(args []cty.Value) (cty.Value, error) {
		v, diags := attempt(args[0])
		if !diags.HasErrors() && !v.IsKnown() {
			return cty.UnknownVal(cty.Bool), nil
		}
		return cty.BoolVal(!diags.HasErrors()), FirstFault(diags)
	}, closure)
}

// awaitingUnknown fixes && or ||. Either side can decide them despite an error on the other, so an
// error beside an unknown value is not certain, and must not be there for try to stand in for.
func awaitingUnknown(op *hclsyntax.Operation) *hclsyntax.Operation {
	fixed := *op
	fixed.ShortCircuit = func(lhs, rhs cty.Value, lhsDiags, rhsDiags hcl.Diagnostics) (cty.Value, hcl.Diagnostics) {
		if lhsDiags.HasErrors() && !rhs.IsKnown() && !rhsDiags.HasErrors() {
			return cty.UnknownVal(cty.Bool), nil
		}
		return op.ShortCircuit(lhs, rhs, lhsDiags, rhsDiags)
	}
	return &fixed
}
