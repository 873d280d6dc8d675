package config

import (
	"errors"
	"math/big"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/flow/flow/internal/lang/value"
)

// A Wait runs its stage's Command again and again. Each of those runs is a poll.
type Wait struct{ Every, PollTimeout, NotYet, Until *Expr }

var waitKind = stageKind(WaitStage, Schema{
	Description: "A wait stage runs a program again and again until it succeeds. Each of those runs is a poll.",
	CanBranch:   true,
	Attributes: slices.Concat(programAttributes(InStage), streamAttributes, []Attribute{
		{"every", InStage, aDuration, Optional, `This much time passes between one poll and the next. The default is "30s".`},
		{"poll_timeout", InStage, aDuration, Optional,
			`A poll that takes longer than this is ended, and the stage goes on waiting. The default is "10m".`},
		{"not_yet", InStage, exitCodes, Optional,
			"These exit codes mean that the stage should go on waiting. The default is [75]."},
		{"until", InStage, aBool, NotNull,
			"While this is false, the stage goes on waiting even if a poll exits with 0. Here self is that poll."},
	}),
	Limits: []Limit{needsAccess},
	Result: append([]Field{
		{"timed_out", value.BoolType, "This is true if the wait failed because its timeout had passed."},
	}, commandResult...),
	decode: (*Body).wait,
})

var exitCodes = Rule{Type: value.Type{Kind: value.List, Element: &value.NumberType}, Check: func(v cty.Value) error {
	for _, code := range v.AsValueSlice() {
		if code.IsNull() || !isFailingCode(code.AsBigFloat()) {
			return errors.New("expected exit codes from 1 to 255; to go on waiting after 0, use until")
		}
	}
	return nil
}}

func isFailingCode(n *big.Float) bool {
	code, accuracy := n.Int64()
	return accuracy == big.Exact && 1 <= code && code <= 255
}

func (b *Body) wait(s *Stage) {
	s.Wait = &Wait{b.Exprs["every"], b.Exprs["poll_timeout"], b.Exprs["not_yet"], b.Exprs["until"]}
	if s.Command = b.command(); s.Command == nil {
		b.Add(b.At, "Missing attribute", "A wait block needs run or script, to find out whether the wait is over.")
	}
}

// JudgesPoll is true of a wait's until. There self is the latest poll, even in a stage with for_each.
func (e *Expr) JudgesPoll() bool {
	return e.Stage != nil && e.Stage.Wait != nil && e.Name == "until"
}
