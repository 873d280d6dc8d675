package funcs

import (
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/gocty"

	"github.com/flow/flow/internal/lang/value"
	"github.com/flow/flow/internal/patch"
)

// cutDiff cuts a Git diff as flow cuts its own: it lists all the files, and shares the room among them.
func cutDiff() function.Function {
	return New(cty.String, func(args []cty.Value) (cty.Value, error) {
		var room int
		if err := gocty.FromCtyValue(args[1], &room); err != nil || room < 1 {
			return cty.NilVal, function.NewArgErrorf(1, "the size must be a whole number of bytes, above 0")
		}
		excerpt := patch.NewExcerpt(room)
		_, _ = excerpt.Write([]byte(value.Bytes(args[0])))
		return value.Text(excerpt.Text()), nil
	}, function.Parameter{Name: "diff", Type: cty.String}, function.Parameter{Name: "bytes", Type: cty.Number})
}
