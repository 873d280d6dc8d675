package value

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/flow/flow/internal/plainjson"
)

// MaxBytes is the size of the largest text or JSON that an expression can read.
const MaxBytes = 32 << 20

// MaxDigits bounds a number, since printing 1e10000000 takes many seconds.
const MaxDigits = 400

// FromJSON returns the value of one JSON document. Arrays become tuples.
func FromJSON(data []byte) (cty.Value, error) {
	decoder := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(data, []byte("\uFEFF"))))
	decoder.UseNumber()
	var tree any
	if err := decoder.Decode(&tree); errors.Is(err, io.EOF) {
		return cty.NilVal, errors.New("it is empty")
	} else if err != nil {
		return cty.NilVal, err
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return cty.NilVal, errors.New("more text follows the first JSON value")
	}
	if members(tree) != CountUnquoted(data, ':') {
		return cty.NilVal, errors.New("an object has the same key twice")
	}
	return fromTree(tree)
}

// FromJSONText is [FromJSON] for a string value. Bytes that are not UTF-8 stay as they are.
func FromJSONText(text cty.Value) (cty.Value, error) {
	return FromJSON([]byte(restore(text.AsString(), false)))
}

// members counts the keys of all objects in a tree, where the decoder keeps one of each.
func members(tree any) (n int) {
	switch node := tree.(type) {
	case []any:
		for _, item := range node {
			n += members(item)
		}
	case map[string]any:
		for _, field := range node {
			n += 1 + members(field)
		}
	}
	return n
}

// CountUnquoted counts a character where it stands outside the strings of some JSON.
func CountUnquoted[Text string | []byte](data Text, wanted byte) (n int) {
	quoted := false
	for i := 0; i < len(data); i++ {
		switch c := data[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case c == wanted && !quoted:
			n++
		}
	}
	return n
}

func fromTree(tree any) (v cty.Value, err error) {
	switch node := tree.(type) {
	case string:
		return cty.StringVal(protect(node, false)), nil
	case bool:
		return cty.BoolVal(node), nil
	case json.Number:
		return ParseNumber(node.String())
	case []any:
		items := make([]cty.Value, len(node))
		for i, item := range node {
			if items[i], err = fromTree(item); err != nil {
				return cty.NilVal, err
			}
		}
		return cty.TupleVal(items), nil
	case map[string]any:
		fields := make(map[string]cty.Value, len(node))
		for key, field := range node {
			if fields[protect(key, false)], err = fromTree(field); err != nil {
				return cty.NilVal, err
			}
		}
		return cty.ObjectVal(fields), nil
	}
	return cty.NullVal(cty.DynamicPseudoType), nil
}

// ParseNumber reads a decimal number.
func ParseNumber(text string) (cty.Value, error) {
	if whole, err := strconv.ParseInt(text, 10, 64); err == nil {
		return cty.NumberIntVal(whole), nil
	}
	_, exponent, scientific := strings.Cut(strings.ToLower(text), "e")
	power, _ := strconv.Atoi(exponent)
	if len(text) > MaxDigits || scientific && (power > MaxDigits || power < -MaxDigits) {
		return cty.NilVal, fmt.Errorf("the number %.20s is past the limit of %d digits", text, MaxDigits)
	}
	if strings.Trim(text, "+-.0123456789eE") != "" {
		return cty.NilVal, fmt.Errorf("%.40q is not a number", text)
	}
	return cty.ParseNumberVal(text)
}

// ToJSON encodes a value that holds no secret.
func ToJSON(v cty.Value) (json.RawMessage, error) {
	tree, err := toTree(v)
	if err != nil {
		return nil, err
	}
	return plainjson.Marshal(tree)
}

func toTree(v cty.Value) (tree any, err error) {
	switch t := v.Type(); {
	case v.IsNull():
		return nil, nil
	case t == cty.String:
		return restore(v.AsString(), false), nil
	case t == cty.Bool:
		return v.True(), nil
	case t == cty.Number:
		return numberToJSON(v)
	case isMapping(t):
		fields := make(map[string]any, v.LengthInt())
		for key, field := range v.Elements() {
			if fields[restore(key.AsString(), false)], err = toTree(field); err != nil {
				return nil, err
			}
		}
		return fields, nil
	}
	items := make([]any, v.LengthInt())
	for i, item := range v.AsValueSlice() {
		if items[i], err = toTree(item); err != nil {
			return nil, err
		}
	}
	return items, nil
}

func numberToJSON(v cty.Value) (json.Number, error) {
	number := v.AsBigFloat()
	if whole, accuracy := number.Int64(); accuracy == big.Exact {
		return json.Number(strconv.FormatInt(whole, 10)), nil
	}
	const digitsPerBit = math.Ln2 / math.Ln10
	switch digits := math.Abs(float64(number.MantExp(nil))) * digitsPerBit; {
	case number.IsInf():
		return "", errors.New("a number is infinite, as after a division by zero")
	case digits >= MaxDigits-1:
		return "", fmt.Errorf("a number is past the limit of %d digits", MaxDigits)
	case digits > 100:
		return json.Number(number.Text('e', -1)), nil
	}
	return json.Number(number.Text('f', -1)), nil
}

func isMapping(t cty.Type) bool  { return t.IsObjectType() || t.IsMapType() }
func isSequence(t cty.Type) bool { return t.IsTupleType() || t.IsListType() || t.IsSetType() }
