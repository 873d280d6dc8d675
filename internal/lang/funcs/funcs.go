// Package funcs holds the language's pure functions, with Terraform's meaning, and the limits of an evaluation.
// cty's own library is used wherever it agrees with Terraform.
package funcs

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

// Pure returns a new table of the functions that read nothing but their arguments.
func Pure() map[string]function.Function {
	return map[string]function.Function{
		"try": try(),
		"can": can(),

		"abs":      stdlib.AbsoluteFunc,
		"ceil":     bounded(stdlib.CeilFunc, roundedSize),
		"floor":    bounded(stdlib.FloorFunc, roundedSize),
		"log":      stdlib.LogFunc,
		"max":      stdlib.MaxFunc,
		"min":      stdlib.MinFunc,
		"parseint": bounded(stdlib.ParseIntFunc, parseIntSize),
		"pow":      stdlib.PowFunc,
		"signum":   stdlib.SignumFunc,
		"sum":      sum(),

		"basename":    rewrite(filepath.Base),
		"chomp":       stdlib.ChompFunc,
		"cutdiff":     cutDiff(),
		"dirname":     rewrite(filepath.Dir),
		"endswith":    predicate(strings.HasSuffix),
		"format":      bounded(stdlib.FormatFunc, formatSize(false)),
		"formatdate":  stdlib.FormatDateFunc,
		"formatlist":  bounded(stdlib.FormatListFunc, formatSize(true)),
		"indent":      bounded(stdlib.IndentFunc, indentSize),
		"join":        bounded(stdlib.JoinFunc, joinSize),
		"lower":       rewrite(strings.ToLower),
		"regex":       stdlib.RegexFunc,
		"regexall":    bounded(stdlib.RegexAllFunc, regexAllSize),
		"replace":     bounded(replace(), replaceSize),
		"split":       bounded(stdlib.SplitFunc, splitSize),
		"startswith":  predicate(strings.HasPrefix),
		"strcontains": predicate(strings.Contains),
		"strrev":      stdlib.ReverseFunc,
		"substr":      stdlib.SubstrFunc,
		"timeadd":     stdlib.TimeAddFunc,
		"title":       stdlib.TitleFunc,
		"trim":        stdlib.TrimFunc,
		"trimprefix":  stdlib.TrimPrefixFunc,
		"trimspace":   stdlib.TrimSpaceFunc,
		"trimsuffix":  stdlib.TrimSuffixFunc,
		"upper":       rewrite(strings.ToUpper),

		"alltrue":         quantifier(false),
		"anytrue":         quantifier(true),
		"chunklist":       stdlib.ChunklistFunc,
		"coalesce":        coalesce(),
		"coalescelist":    stdlib.CoalesceListFunc,
		"compact":         stdlib.CompactFunc,
		"concat":          stdlib.ConcatFunc,
		"contains":        contains(),
		"distinct":        distinct(),
		"element":         stdlib.ElementFunc,
		"flatten":         stdlib.FlattenFunc,
		"index":           index(),
		"keys":            stdlib.KeysFunc,
		"length":          length(),
		"lookup":          lookup(),
		"merge":           stdlib.MergeFunc,
		"one":             one(),
		"range":           stdlib.RangeFunc,
		"reverse":         stdlib.ReverseListFunc,
		"setintersection": stdlib.SetIntersectionFunc,
		"setproduct":      bounded(stdlib.SetProductFunc, productSize),
		"setsubtract":     stdlib.SetSubtractFunc,
		"setunion":        stdlib.SetUnionFunc,
		"slice":           stdlib.SliceFunc,
		"sort":            stdlib.SortFunc,
		"values":          stdlib.ValuesFunc,
		"zipmap":          stdlib.ZipmapFunc,

		"base64decode": base64Decode(),
		"base64encode": rewrite(base64Encode),
		"csvdecode":    csvDecode(),
		"jsondecode":   bounded(jsonDecode(), jsonSize),
		"jsonencode":   stdlib.JSONEncodeFunc,
		"md5":          digest(md5.New),
		"sha1":         digest(sha1.New),
		"sha256":       digest(sha256.New),
		"sha512":       digest(sha512.New),
		"urlencode":    rewrite(url.QueryEscape),

		"tobool":   stdlib.MakeToFunc(cty.Bool),
		"tolist":   stdlib.MakeToFunc(cty.List(cty.DynamicPseudoType)),
		"tomap":    stdlib.MakeToFunc(cty.Map(cty.DynamicPseudoType)),
		"tonumber": toNumber(),
		"toset":    stdlib.MakeToFunc(cty.Set(cty.DynamicPseudoType)),
		"tostring": stdlib.MakeToFunc(cty.String),
	}
}

// Impl computes a function's result.
type Impl func(args []cty.Value) (cty.Value, error)

// New makes a function with fixed parameters and a fixed result type.
func New(result cty.Type, impl Impl, params ...function.Parameter) function.Function {
	return NewPartial(result, func(args []cty.Value) (cty.Value, error) {
		if !cty.TupleVal(args).IsWhollyKnown() {
			return cty.UnknownVal(result), nil
		}
		return impl(args)
	}, params...)
}

// NewPartial is [New] for a function whose arguments may hold unknown elements. A stored value
// that cannot be read is unknown, and so are a loop's variables while HCL tries its condition.
func NewPartial(result cty.Type, impl Impl, params ...function.Parameter) function.Function {
	return NewVariadic(result, impl, params, nil)
}

// NewVariadic is [NewPartial] for a function that takes any number of arguments like rest, after its fixed ones.
func NewVariadic(result cty.Type, impl Impl, fixed []function.Parameter, rest *function.Parameter) function.Function {
	return function.New(&function.Spec{
		Params: fixed, VarParam: rest, Type: function.StaticReturnType(result),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) { return impl(args) },
	})
}

// Text declares a string parameter.
func Text(name string) function.Parameter { return function.Parameter{Name: name, Type: cty.String} }

func anything(name string) function.Parameter {
	return function.Parameter{Name: name, Type: cty.DynamicPseudoType}
}
