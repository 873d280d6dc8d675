package funcs

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/flow/flow/internal/lang/value"
)

const (
	// maxText leaves room for the largest file, each of whose bytes may take four inside an expression.
	maxText    = 4 * value.MaxBytes
	maxValues  = 2_000_000
	maxWidth   = 1_000_000 // which is also the most that package fmt pads a number to
	maxSetRows = 50_000
	maxBits    = (value.MaxDigits + 1) * 10 / 3
)

var errLongNumber = fmt.Errorf("a number is %w of %d digits", ErrLimit, value.MaxDigits)

// A size is what a value would take if none of its parts were shared.
type size struct{ text, values int }

// sizeLimit is the size of the largest value that an expression may make.
var sizeLimit = size{maxText, maxValues}

// add counts a value, and stops early once the sum is past the limit.
func (s *size) add(v cty.Value, limit size) {
	v, _ = v.Unmark()
	switch s.values++; {
	case v.IsNull() || !v.IsKnown():
	case v.Type() == cty.String:
		s.text += len(v.AsString())
	case v.CanIterateElements():
		for key, element := range v.Elements() {
			if key.Type() == cty.String && !v.Type().IsSetType() {
				s.text += len(key.AsString())
			}
			if s.add(element, limit); s.text > limit.text || s.values > limit.values {
				return
			}
		}
	}
}

func sizeOf(v cty.Value) (s size) {
	s.add(v, sizeLimit)
	return s
}

func (s size) check(limit size) error {
	const remedy = "do work of this size in a program"
	switch {
	case s.text > limit.text:
		return fmt.Errorf("the result would be %w of %d MiB of text; %s", ErrLimit, maxText>>20, remedy)
	case s.values > limit.values:
		return fmt.Errorf("the result would be %w of %d values; %s", ErrLimit, maxValues, remedy)
	}
	return nil
}

// checkNumber refuses a number, or text that would be converted to one, that is too long to print or to round.
func checkNumber(v cty.Value) error {
	v, _ = v.Unmark()
	if v.IsNull() || !v.IsKnown() {
		return nil
	}
	// Reading a long run of digits is slow by itself.
	tooLong := v.Type() == cty.String && len(v.AsString()) > maxBits && strings.Trim(v.AsString(), "+-.0123456789") == ""
	if !tooLong {
		number, err := convert.Convert(v, cty.Number)
		tooLong = err == nil && max(number.AsBigFloat().MantExp(nil), -number.AsBigFloat().MantExp(nil)) > maxBits
	}
	if tooLong {
		return errLongNumber
	}
	return nil
}

// A forecast works out the size of a function's result from known arguments, without making it.
// Arguments that are wrong are left for the function to refuse.
type forecast func(args []cty.Value) (size, error)

// bounded refuses a call whose result would be past the limit, before the memory is taken.
func bounded(f function.Function, predict forecast) function.Function {
	return NewVariadic(cty.DynamicPseudoType, func(args []cty.Value) (cty.Value, error) {
		plain, marks := cty.TupleVal(args).UnmarkDeep()
		if !plain.IsWhollyKnown() {
			return cty.DynamicVal.WithMarks(marks), nil
		}
		result, err := predict(plain.AsValueSlice())
		if err == nil {
			err = result.check(sizeLimit)
		}
		if err != nil {
			return cty.NilVal, err
		}
		return f.Call(args)
	}, f.Params(), f.VarParam())
}

func checkWidth(width float64) error {
	if width > maxWidth {
		return fmt.Errorf("a width or precision is %w of %d; use a smaller one", ErrLimit, maxWidth)
	}
	return nil
}

func indentSize(args []cty.Value) (size, error) {
	spaces, _ := args[0].AsBigFloat().Float64()
	text := args[1].AsString()
	return size{text: len(text) + int(spaces)*strings.Count(text, "\n")}, checkWidth(spaces)
}

func joinSize(args []cty.Value) (size, error) {
	if len(args) == 1 {
		return size{}, nil
	}
	parts := sizeOf(cty.TupleVal(args[1:]))
	return size{text: parts.text + len(args[0].AsString())*(parts.values-len(args)-1)}, nil
}

func splitSize(args []cty.Value) (size, error) {
	return size{values: strings.Count(args[1].AsString(), args[0].AsString())}, nil
}

func replaceSize(args []cty.Value) (size, error) {
	text, old, replacement := args[0].AsString(), args[1].AsString(), args[2].AsString()
	pattern, isPattern := patternIn(old)
	if !isPattern {
		return size{text: len(text) + strings.Count(text, old)*(len(replacement)-len(old))}, nil
	}
	// Each $ can stand for as much as the whole match.
	groups := strings.Count(replacement, "$")
	if roughly := (size{text: (len(text) + 1) * (1 + len(replacement) + groups)}); roughly.text <= maxText {
		return roughly, nil
	}
	result := size{text: len(text)}
	re, err := regexp.Compile(pattern)
	if err == nil {
		re.ReplaceAllStringFunc(text, func(match string) string {
			result.text += len(replacement) + (groups-1)*len(match)
			return ""
		})
	}
	return result, err
}

func regexAllSize(args []cty.Value) (result size, _ error) {
	if re, err := regexp.Compile(args[0].AsString()); err == nil {
		text, perMatch := args[1].AsString(), 1+re.NumSubexp()
		if result.values = (len(text) + 1) * perMatch; result.values > maxValues {
			result.values = len(re.FindAllStringIndex(text, maxValues/perMatch+1)) * perMatch
		}
	}
	return result, nil
}

func productSize(args []cty.Value) (size, error) {
	rows, isSet := 1, false
	for _, arg := range args {
		if arg.CanIterateElements() {
			rows, isSet = min(rows*arg.LengthInt(), maxValues+1), isSet || arg.Type().IsSetType()
		}
	}
	// cty sorts a set each time that it is read, which for rows is slow.
	if isSet && rows > maxSetRows {
		return size{}, fmt.Errorf("the product of sets would be %w of %d rows; use lists", ErrLimit, maxSetRows)
	}
	return size{values: rows * (1 + len(args))}, nil
}

func parseIntSize(args []cty.Value) (size, error) {
	if args[0].Type() == cty.String && len(args[0].AsString()) > maxBits {
		return size{}, errLongNumber
	}
	return size{}, nil
}

func roundedSize(args []cty.Value) (size, error) { return size{}, checkNumber(args[0]) }

func jsonSize(args []cty.Value) (size, error) {
	return size{values: value.CountUnquoted(args[0].AsString(), ',')}, nil
}

// formatVerbs finds a verb's width, precision, argument's number and letter.
var formatVerbs = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`%[-+# 0]*(\d*)(?:\.(\d*))?(?:\[(\d+)\])?([a-zA-Z%])`)
})

// formatSize is a forecast for format, or for formatlist, which formats once for each element of its lists.
func formatSize(perElement bool) forecast {
	return func(args []cty.Value) (size, error) {
		// uses returns what an argument gives to the rows.
		uses := func(arg cty.Value) (_ []cty.Value, isList bool) {
			if t := arg.Type(); perElement && !arg.IsNull() && (t.IsListType() || t.IsTupleType() || t.IsSetType()) {
				return arg.AsValueSlice(), true
			}
			return []cty.Value{arg}, false
		}
		format, rows := args[0].AsString(), 1
		for _, arg := range args[1:] {
			if list, isList := uses(arg); isList {
				rows = len(list)
			}
		}
		result, next := size{text: rows * len(format)}, 1
		for _, verb := range formatVerbs().FindAllStringSubmatch(format, maxValues) {
			if index, err := strconv.Atoi(verb[3]); err == nil {
				next = index
			}
			if verb[4] == "%" || next < 1 || next >= len(args) || result.text > maxText {
				continue
			}
			values, isList := uses(args[next])
			next++
			text, err := verbSize(verb[1], verb[2], verb[4], values)
			if err != nil {
				return result, err
			}
			if !isList {
				text *= rows
			}
			result.text += text
		}
		return result, nil
	}
}

// verbSize returns about how much text one verb of a format makes of some values.
func verbSize(widthDigits, precisionDigits, letter string, values []cty.Value) (text int, _ error) {
	width, _ := strconv.ParseFloat(widthDigits, 64) // none is zero
	precision, _ := strconv.ParseFloat(precisionDigits, 64)
	ofText := letter == "s" || letter == "q"
	if !ofText { // in a string, a precision only cuts
		width = max(width, precision)
	}
	if err := checkWidth(width); err != nil {
		return 0, err
	}
	for _, v := range values {
		if !ofText && letter != "v" {
			if err := checkNumber(v); err != nil {
				return 0, err
			}
		}
		own := sizeOf(v)
		if ofText && precision > 0 {
			own.text = int(min(float64(own.text), precision))
		}
		text += max(int(width), own.text+own.values)
	}
	return text, nil
}
