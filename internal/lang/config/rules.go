package config

import (
	"errors"
	"fmt"
	"math/big"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/flow/flow/internal/duration"
	"github.com/flow/flow/internal/lang/shelltext"
	"github.com/flow/flow/internal/lang/value"
)

// TypeKind is the kind of an attribute whose value is itself a type.
const TypeKind value.Kind = "type"

// These are the rules for the values of attributes.
var (
	anything    = Rule{Type: value.AnyType}
	aString     = Rule{Type: value.TextType}
	aStageName  = aString.Naming(AStage)
	aTarget     = aString.Naming(AStage, End, Fail)
	aBool       = Rule{Type: value.BoolType}
	aList       = Rule{Type: value.TextListType}
	aType       = Rule{Type: value.Type{Kind: TypeKind}}
	namedValues = Rule{Type: value.Type{Kind: value.Map, Element: &value.AnyType}}
	aCollection = Rule{Type: value.AnyType, Check: checkCollection}
	aDuration   = Rule{Type: value.TextType, Check: checkDuration}
	aCount      = aNumber("a whole number from 0 to 1000000000", isCount)
	aWidth      = aNumber("a whole number, from 1", func(n *big.Float) bool { return isCount(n) && n.Sign() > 0 })
	aBudget     = aNumber("an amount above zero", func(n *big.Float) bool { return n.Sign() > 0 })
	aTokenLimit = aNumber("a whole number of tokens, from 1", func(n *big.Float) bool {
		count, accuracy := n.Int64()
		return accuracy == big.Exact && count > 0 && count < 1<<53
	})
	aPrice    = aNumber("US dollars per million tokens, zero or more", func(n *big.Float) bool { return n.Sign() >= 0 })
	anArgv    = Rule{Type: value.TextListType, Program: true, Check: checkArgv}
	aScript   = Rule{Type: value.TextType, Shell: true, Check: checkScript}
	variables = Rule{Type: value.TextMapType, Secret: true, Program: true, Check: checkVariables}
)

// aNumber is the rule for a finite number that passes a test, which a message describes as expected.
func aNumber(expected string, passes func(*big.Float) bool) Rule {
	return Rule{Type: value.NumberType, Check: func(v cty.Value) error {
		if n := v.AsBigFloat(); n.IsInf() || !passes(n) {
			return errors.New("expected " + expected)
		}
		return nil
	}}
}

func isCount(n *big.Float) bool { return n.IsInt() && n.Sign() >= 0 && n.Cmp(big.NewFloat(1e9)) <= 0 }

func oneOf(words ...string) Rule { return Rule{Type: value.Type{Kind: value.Enum, Values: words}} }

// The checks foresee these faults of a value, in the same words.
var (
	ErrBlankCommand  = errors.New(`the shell's command is empty; write "true" for one that does nothing`)
	ErrRunIsText     = errors.New(`expected a list of words, such as ["go", "test"]; shell text goes in script`)
	ErrNotCollection = errors.New("expected a list or a map; range(N) counts, and split makes a list of text")
)

func checkCollection(v cty.Value) error {
	if !v.CanIterateElements() {
		return ErrNotCollection
	}
	return nil
}

func checkDuration(v cty.Value) error {
	if d, err := duration.Parse(v.AsString()); err != nil || d <= 0 {
		return fmt.Errorf(`expected a duration above zero in ms, s, m, h and d, such as "1h30m", got %q`, v.AsString())
	}
	return nil
}

func checkVariables(v cty.Value) error {
	for name := range v.AsValueMap() {
		if name == "" || strings.ContainsAny(name, "=\x00") {
			return fmt.Errorf("%q cannot be the name of a variable", name)
		}
	}
	return nil
}

// checkArgv and checkScript refuse a blank command, with which a gate would accept anything.
func checkArgv(v cty.Value) error {
	var argv []string
	for _, word := range v.AsValueSlice() {
		text, _ := value.AsText(word)
		argv = append(argv, text)
	}
	if len(argv) == 0 {
		return errors.New(`expected a program and its arguments, such as ["go", "test"]`)
	}
	if i := shelltext.Index(argv); i >= 0 {
		return checkScript(cty.StringVal(argv[i]))
	}
	return nil
}

func checkScript(v cty.Value) error {
	if strings.TrimSpace(v.AsString()) == "" {
		return ErrBlankCommand
	}
	return nil
}

// aPatternList refuses a blank pattern, which an unset value would give, and which would protect nothing.
var aPatternList = Rule{Type: value.TextListType, Check: func(v cty.Value) error {
	for _, pattern := range v.AsValueSlice() {
		if pattern.IsNull() || strings.Trim(pattern.AsString(), "! \t\n/") == "" {
			return errors.New(`one of the patterns is blank; to match every file, write "**"`)
		}
	}
	return nil
}}

// aWait is a duration that may be zero.
var aWait = Rule{Type: value.TextType, Check: func(v cty.Value) error {
	if wait, err := duration.Parse(v.AsString()); err == nil && wait == 0 {
		return nil
	}
	return checkDuration(v)
}}
