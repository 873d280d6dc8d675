package funcs

import (
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"
)

func TestCutDiff(t *testing.T) {
	diff := "diff --git a/a b/a\n@@ -0,0 +1,100 @@\n" + strings.Repeat("+line\n", 100)
	for size, want := range map[float64]string{
		1000: diff, 300: "a (+100 -0)\n", 0: "above 0", -1: "above 0", 1.5: "a whole number",
	} {
		result, err := cutDiff().Call([]cty.Value{cty.StringVal(diff), cty.NumberFloatVal(size)})
		if err != nil {
			result = cty.StringVal(err.Error())
		}
		if got := result.AsString(); !strings.Contains(got, want) {
			t.Errorf("a size of %v gives %q, which lacks %q", size, got, want)
		}
	}
}
