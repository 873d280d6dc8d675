package config

import (
	"errors"
	"fmt"
	"math/big"
	"strings"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/flow/flow/internal/lang/shelltext"
	"github.com/flow/flow/internal/lang/value"
)

// These are the rules for the values of attributes.
var (
	anything    = Rule{Type: value.AnyType}
	aString     = Rule{Type: value.TextType}
	aBool       = Rule{Type: value.BoolType}
	aList       = Rule{Type: value.TextListType}
	aType       = Rule{Type: value.Type{Kind: "type"}}
	namedValues = Rule{Type: value.Type{Kind: value.Map, Element: &value.AnyType}}
	aCollection = Rule{Type: value.AnyType, Check: checkCollection}
	aDuration   = Rule{Type: value.TextType, Check: checkDuration}
	aCount      = Rule{Type: value.NumberType, Check: checkCount}
	aWidth      = Rule{Type: value.NumberType, Check: checkWidth}
	aBudget     = Rule{Type: value.NumberType, Check: checkBudget}
	aPrice      = Rule{Type: value.NumberType, Check: checkPrice}
	anArgv      = Rule{Type: value.TextListType, Program: true, Check: checkArgv}
	aScript     = Rule{Type: value.TextType, Shell: true, Check: checkScript}
	variables   = Rule{Type: value.TextMapType, Secret: true, Program: true, Check: checkVariables}
)

func oneOf[T ~string](words ...T) Rule {
	t := value.Type{Kind: value.Enum}
	for _, word := range words {
		t.Values = append(t.Values, string(word))
	}
	return Rule{Type: t}
}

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
	if d, err := time.ParseDuration(v.AsString()); err != nil || d <= 0 {
		return fmt.Errorf(`expected a duration above zero in ms, s, m and h, such as "1h30m", got %q`, v.AsString())
	}
	return nil
}

func checkCount(v cty.Value) error {
	if n, accuracy := v.AsBigFloat().Int64(); accuracy != big.Exact || n < 0 || n > 1e9 {
		return errors.New("expected a whole number from 0 to 1000000000")
	}
	return nil
}

func checkWidth(v cty.Value) error {
	if checkCount(v) != nil || v.Equals(cty.Zero).True() {
		return errors.New("expected a whole number, from 1")
	}
	return nil
}

func checkBudget(v cty.Value) error {
	if n := v.AsBigFloat(); n.Sign() <= 0 || n.IsInf() {
		return errors.New("expected an amount above zero")
	}
	return nil
}

func checkPrice(v cty.Value) error {
	if n := v.AsBigFloat(); n.Sign() < 0 || n.IsInf() {
		return errors.New("expected US dollars per million tokens, zero or more")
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
