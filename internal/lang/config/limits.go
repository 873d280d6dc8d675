package config

import (
	"bytes"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/flow/flow/internal/lang/value"
)

// These are the limits on one HCL file.
const (
	MaxFileBytes = 4 << 20
	MaxNesting   = 200
	maxOperators = 10_000
)

// checkLimits looks at the tokens, because HCL's parser and evaluator recurse,
// and Go cannot recover from an overflowing stack.
func checkLimits(tokens hclsyntax.Tokens) *hcl.Diagnostic {
	const enclosingBlocks = 2
	var depth depthMeter
	for i, token := range tokens {
		var previous hclsyntax.TokenType
		if i > 0 {
			previous = tokens[i-1].Type
		}
		depth.step(previous, token)
		switch {
		case len(depth.open) > MaxNesting+enclosingBlocks:
			return Problem(token.Range, "Nested too deeply",
				"The limit is %d levels. Name some of the parts in locals.", MaxNesting)
		case depth.operators > maxOperators:
			return Problem(token.Range, "Expression too long",
				"The limit is %d operators in a row. Name some of the parts in locals.", maxOperators)
		case token.Type == hclsyntax.TokenNumberLit:
			if _, err := value.ParseNumber(string(token.Bytes)); err != nil {
				return Problem(token.Range, "Invalid number", "Here %s.", err)
			}
		}
	}
	return nil
}

// A level is the inside of one pair of brackets.
type level struct {
	operators        int // It counts those since the last separator.
	newlineSeparates bool
}

// A depthMeter bounds from above the depth of the tree that tokens will make.
type depthMeter struct {
	open      []level
	current   level
	operators int // It counts those of all levels.
}

func (m *depthMeter) count(operators int) {
	m.current.operators += operators
	m.operators += operators
}

func (m *depthMeter) reset() { m.count(-m.current.operators) }

func (m *depthMeter) push(newlineSeparates bool) {
	m.open = append(m.open, m.current)
	m.current = level{newlineSeparates: newlineSeparates}
}

func (m *depthMeter) pop() {
	if len(m.open) > 0 {
		m.reset()
		m.current, m.open = m.open[len(m.open)-1], m.open[:len(m.open)-1]
	}
}

func (m *depthMeter) step(previous hclsyntax.TokenType, token hclsyntax.Token) {
	switch token.Type {
	case hclsyntax.TokenOBrace, hclsyntax.TokenOParen, hclsyntax.TokenOBrack,
		hclsyntax.TokenTemplateInterp, hclsyntax.TokenTemplateControl:
		if token.Type == hclsyntax.TokenOBrack && endsOperand(previous) {
			m.count(1) // This bracket starts an index.
		}
		m.push(token.Type == hclsyntax.TokenOBrace)
	case hclsyntax.TokenCBrace, hclsyntax.TokenCParen, hclsyntax.TokenCBrack, hclsyntax.TokenTemplateSeqEnd:
		m.pop()
	case hclsyntax.TokenComma:
		m.reset()
	case hclsyntax.TokenNewline, hclsyntax.TokenComment:
		if (m.current.newlineSeparates || len(m.open) == 0) && bytes.HasSuffix(token.Bytes, []byte("\n")) {
			m.reset()
		}
	case hclsyntax.TokenIdent:
		m.keyword(previous, string(token.Bytes))
	default:
		if isOperator(token.Type) {
			m.count(1)
		}
	}
}

// keyword follows template directives, which nest without brackets around them.
func (m *depthMeter) keyword(previous hclsyntax.TokenType, word string) {
	switch {
	case previous == hclsyntax.TokenTemplateControl && (word == "if" || word == "for"):
		m.push(false)
	case previous == hclsyntax.TokenTemplateControl && (word == "endif" || word == "endfor"):
		m.pop()
	case word == "for":
		m.current.newlineSeparates = false
	}
}

func endsOperand(t hclsyntax.TokenType) bool {
	switch t {
	case hclsyntax.TokenIdent, hclsyntax.TokenNumberLit, hclsyntax.TokenCQuote, hclsyntax.TokenCHeredoc,
		hclsyntax.TokenCBrace, hclsyntax.TokenCParen, hclsyntax.TokenCBrack:
		return true
	}
	return false
}

func isOperator(t hclsyntax.TokenType) bool {
	switch t {
	case hclsyntax.TokenPlus, hclsyntax.TokenMinus, hclsyntax.TokenStar, hclsyntax.TokenSlash, hclsyntax.TokenPercent,
		hclsyntax.TokenAnd, hclsyntax.TokenOr, hclsyntax.TokenEqualOp, hclsyntax.TokenNotEqual, hclsyntax.TokenDot,
		hclsyntax.TokenBang, hclsyntax.TokenQuestion,
		hclsyntax.TokenLessThan, hclsyntax.TokenLessThanEq, hclsyntax.TokenGreaterThan, hclsyntax.TokenGreaterThanEq:
		return true
	}
	return false
}
