package funcs

import (
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"

	"github.com/flow/flow/internal/lang/value"
)

func rewrite(f func(string) string) function.Function {
	return New(cty.String, func(args []cty.Value) (cty.Value, error) {
		return value.Text(f(value.Bytes(args[0]))), nil
	}, Text("str"))
}

func predicate(f func(s, part string) bool) function.Function {
	return New(cty.Bool, func(args []cty.Value) (cty.Value, error) {
		return cty.BoolVal(f(value.Bytes(args[0]), value.Bytes(args[1]))), nil
	}, Text("str"), Text("part"))
}

func digest(newHash func() hash.Hash) function.Function {
	return rewrite(func(s string) string {
		h := newHash()
		h.Write([]byte(s))
		return hex.EncodeToString(h.Sum(nil))
	})
}

// replace takes a pattern between slashes as a regular expression.
func replace() function.Function {
	return New(cty.String, func(args []cty.Value) (cty.Value, error) {
		if pattern, isPattern := patternIn(args[1].AsString()); isPattern {
			return stdlib.RegexReplace(args[0], cty.StringVal(pattern), args[2])
		}
		return stdlib.Replace(args[0], args[1], args[2])
	}, Text("str"), Text("substr"), Text("replacement"))
}

func patternIn(text string) (pattern string, found bool) {
	rest, opened := strings.CutPrefix(text, "/")
	pattern, closed := strings.CutSuffix(rest, "/")
	return pattern, opened && closed
}

func base64Encode(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }

func base64Decode() function.Function {
	return New(cty.String, func(args []cty.Value) (cty.Value, error) {
		decoded, err := base64.StdEncoding.DecodeString(args[0].AsString())
		return value.Text(string(decoded)), err
	}, Text("str"))
}

func jsonDecode() function.Function {
	return New(cty.DynamicPseudoType, func(args []cty.Value) (cty.Value, error) {
		v, err := value.FromJSONText(args[0])
		if wrong, ok := errors.AsType[*json.SyntaxError](err); ok {
			text := value.Bytes(args[0])
			line := 1 + strings.Count(text[:min(len(text), int(wrong.Offset))], "\n")
			// Another encoding is the likelier cause.
			err = cmp.Or(checkUTF8(text), fmt.Errorf("the text is not JSON near line %d: %w", line, err))
		}
		return v, err
	}, Text("str"))
}

func toNumber() function.Function {
	return New(cty.Number, func(args []cty.Value) (cty.Value, error) {
		return value.Type{Kind: value.Number}.Fit(args[0], value.AsInput)
	}, *nullable("value"))
}
