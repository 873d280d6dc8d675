package eval

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/flow/flow/internal/lang/config"
	"github.com/flow/flow/internal/lang/funcs"
)

// A ConstantPath is the first argument of a file function, marked so that the
// function reads the snapshot. The text of a path cannot tell: "${run.dir}/a"
// and "${path.workflow}/a" may well be the same.
type ConstantPath = funcs.MarkedExpr

// A constantRead is a part of an expression that reads files by constants.
type constantRead struct {
	// syntax is evaluated for the files that it reads; of a call of templatefile, only the path.
	syntax   hclsyntax.Expression
	template bool
	// guarded is set inside try or a condition, where a missing file may be no mistake.
	guarded bool
}

// markConstantPaths rewrites the file calls whose paths are constants, and returns what to read at launch.
func markConstantPaths(syntax hclsyntax.Expression, isConstant func(hclsyntax.Expression) bool) []constantRead {
	if !config.Calls(syntax, fileFunctions...) {
		return nil
	}
	m := &pathMarker{isConstant: isConstant}
	_ = hclsyntax.Walk(syntax, m)
	return m.reads
}

type pathMarker struct {
	isConstant func(hclsyntax.Expression) bool
	reads      []constantRead
	within     hclsyntax.Expression // the enclosing constant, if any
	guards     int
}

func isGuard(node hclsyntax.Node) bool {
	switch n := node.(type) {
	case *hclsyntax.FunctionCallExpr:
		return n.Name == "try" || n.Name == "can"
	case *hclsyntax.ConditionalExpr, *hclsyntax.ForExpr, *hclsyntax.BinaryOpExpr:
		return true
	}
	return false
}

func (m *pathMarker) Enter(node hclsyntax.Node) hcl.Diagnostics {
	syntax, isExpr := node.(hclsyntax.Expression)
	if isExpr && m.within == nil && config.Calls(syntax, fileFunctions...) && m.isConstant(syntax) {
		m.within = syntax
		m.reads = append(m.reads, constantRead{syntax: syntax, guarded: m.guards > 0})
	}
	if call, ok := node.(*hclsyntax.FunctionCallExpr); ok && IsFileCall(call) {
		template := m.within == nil && call.Name == "templatefile" && m.isConstant(call.Args[0])
		if template {
			m.reads = append(m.reads, constantRead{syntax: call.Args[0], template: true, guarded: m.guards > 0})
		}
		if path := call.Args[0]; template || m.within != nil {
			call.Args[0] = funcs.Marked(path, constantMark)
		}
	}
	if isGuard(node) {
		m.guards++
	}
	return nil
}

func (m *pathMarker) Exit(node hclsyntax.Node) hcl.Diagnostics {
	if isGuard(node) {
		m.guards--
	}
	if syntax, ok := node.(hclsyntax.Expression); ok && syntax == m.within {
		m.within = nil
	}
	return nil
}

func isTemplateConstant(syntax hclsyntax.Expression) bool {
	return !config.Calls(syntax, "env") && len(syntax.Variables()) == 0
}
