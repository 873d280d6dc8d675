package funcs

import (
	"errors"
	"fmt"
	"slices"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"

	"github.com/flow/flow/internal/lang/value"
)

func listOf(element cty.Type) function.Parameter {
	return function.Parameter{Name: "list", Type: cty.List(element)}
}

func items(list cty.Value) ([]cty.Value, error) {
	if t := list.Type(); !t.IsListType() && !t.IsTupleType() && !t.IsSetType() {
		return nil, function.NewArgErrorf(0, "a list is required")
	}
	return list.AsValueSlice(), nil
}

func length() function.Function {
	return NewPartial(cty.Number, func(args []cty.Value) (cty.Value, error) {
		switch v := args[0]; {
		case v.Type() == cty.String:
			return stdlib.Strlen(cty.StringVal(value.Bytes(v)))
		case v.Type().IsSetType():
			return v.Length(), nil // unknown elements may be equal
		case v.CanIterateElements():
			return cty.NumberIntVal(int64(v.LengthInt())), nil
		}
		return cty.NilVal, function.NewArgErrorf(0, "a string or a collection is required")
	}, anything("value"))
}

// quantifier makes anytrue, where one true element decides, or alltrue, where one false one does.
func quantifier(decisive bool) function.Function {
	return New(cty.Bool, func(args []cty.Value) (cty.Value, error) {
		decided := slices.ContainsFunc(args[0].AsValueSlice(), func(v cty.Value) bool {
			return (!v.IsNull() && v.True()) == decisive
		})
		return cty.BoolVal(decided == decisive), nil
	}, listOf(cty.Bool))
}

func sum() function.Function {
	return New(cty.Number, func(args []cty.Value) (cty.Value, error) {
		numbers := args[0].AsValueSlice()
		if len(numbers) == 0 || slices.ContainsFunc(numbers, cty.Value.IsNull) {
			return cty.NilVal, function.NewArgErrorf(0, "the list is empty or holds a null")
		}
		total := cty.Zero
		for _, number := range numbers {
			total = total.Add(number)
		}
		return total, nil
	}, listOf(cty.Number))
}

func index() function.Function {
	return New(cty.Number, func(args []cty.Value) (cty.Value, error) {
		list, err := items(args[0])
		if err != nil {
			return cty.NilVal, err
		}
		i := slices.IndexFunc(list, func(v cty.Value) bool { return equal(v, args[1]) })
		if i < 0 {
			return cty.NilVal, errors.New("the value is not in the list")
		}
		return cty.NumberIntVal(int64(i)), nil
	}, anything("list"), anything("value"))
}

func contains() function.Function {
	return New(cty.Bool, func(args []cty.Value) (cty.Value, error) {
		list, err := items(args[0])
		return cty.BoolVal(slices.ContainsFunc(list, func(v cty.Value) bool { return equal(v, args[1]) })), err
	}, anything("list"), *nullable("value"))
}

// distinct takes linear time, which cty's does not.
func distinct() function.Function {
	return New(cty.DynamicPseudoType, func(args []cty.Value) (cty.Value, error) {
		var kept []cty.Value
		seen := map[string]bool{}
		for _, item := range args[0].AsValueSlice() {
			key, err := value.ToJSON(item)
			if err != nil {
				return cty.NilVal, err
			}
			if !seen[string(key)] {
				seen[string(key)] = true
				kept = append(kept, item)
			}
		}
		if len(kept) == 0 {
			return args[0], nil
		}
		return cty.ListVal(kept), nil
	}, listOf(cty.DynamicPseudoType))
}

func one() function.Function {
	return New(cty.DynamicPseudoType, func(args []cty.Value) (cty.Value, error) {
		switch list, err := items(args[0]); {
		case err != nil:
			return cty.NilVal, err
		case len(list) == 0:
			return cty.NullVal(cty.DynamicPseudoType), nil
		case len(list) == 1:
			return list[0], nil
		}
		return cty.NilVal, function.NewArgErrorf(0, "the list has more than one element")
	}, anything("list"))
}

func nullable(name string) *function.Parameter {
	return &function.Parameter{Name: name, Type: cty.DynamicPseudoType, AllowNull: true, AllowDynamicType: true}
}

// coalesce passes over empty strings as well as nulls.
func coalesce() function.Function {
	return function.New(&function.Spec{
		VarParam: nullable("values"),
		Type:     stdlib.CoalesceFunc.ReturnTypeForValues,
		Impl: func(args []cty.Value, result cty.Type) (cty.Value, error) {
			for _, v := range args {
				if !v.IsNull() && !v.RawEquals(cty.StringVal("")) {
					return convert.Convert(v, result)
				}
			}
			return cty.NilVal, errors.New("every argument is null or empty")
		},
	})
}

// lookup's default is optional, and may be null.
func lookup() function.Function {
	return NewVariadic(cty.DynamicPseudoType, func(args []cty.Value) (cty.Value, error) {
		if t := args[0].Type(); !t.IsMapType() && !t.IsObjectType() {
			return cty.NilVal, function.NewArgErrorf(0, "a map is required")
		}
		switch found, ok := args[0].AsValueMap()[args[1].AsString()]; {
		case len(args) > 3:
			return cty.NilVal, errors.New("it takes a map, a key and at most one default")
		case ok:
			return found, nil
		case len(args) == 3:
			return args[2], nil
		}
		return cty.NilVal, fmt.Errorf("there is no key %q", args[1].AsString())
	}, []function.Parameter{anything("map"), Text("key")}, nullable("default"))
}
