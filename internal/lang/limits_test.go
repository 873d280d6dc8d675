package lang_test

import (
	"strings"
	"testing"
)

func TestWhatAnExpressionMakesIsLimited(t *testing.T) {
	const (
		width, text, values = "limit of 1000000;", "limit of 128 MiB", "limit of 2000000 values"
		steps, digits       = "limit of 2000000 steps", "limit of 400 digits"
		mega, thousand      = `format("%1000000s", "")`, `range(1000)`
	)
	// repeatedly applies a step, which reads x, forty times.
	repeatedly := func(start, step string) string {
		return strings.Repeat("[for x in ", 40) + "[" + start + "]" + strings.Repeat(" : "+step+"]", 40)
	}
	dir := workDir(t, map[string]string{
		"self": strings.Repeat(`${templatefile(self, { self = self })}`, 10),
		"loop": `%{ for x in all }%{ endfor }`,
	})
	for _, test := range []struct{ expr, want string }{
		{`format("%2000000000s", "")`, width},
		{`format("%.2000000000f", 1)`, width},
		{`format("%99999999999999999999999d", 1)`, width},
		{`formatlist("%-2000000000s", ["a"])`, width},
		{`indent(2000000000, "a\nb")`, width},
		{`try(indent(2000000000, ""), "")`, width},
		{`formatlist("%1000000s", ` + thousand + `)`, text},
		{`formatlist("%s%d", ` + mega + `, ` + thousand + `)`, text},
		{`format(replace(format("%9999s", ""), " ", "%[1]s"), ` + mega + `)`, text},
		{`indent(1000000, join("\n", ` + thousand + `))`, text},
		{`join(` + mega + `, ` + thousand + `)`, text},
		{`replace(` + mega + `, " ", ` + mega + `)`, text},
		{`replace(format("%9999s", ""), "/ /", ` + mega + `)`, text},
		{`replace(` + mega + `, "/.+/", replace(format("%9999s", ""), " ", "$0"))`, text},
		{`[for m in [` + mega + `] : "%{ for i in ` + thousand + ` }${m}%{ endfor }"]`, text},
		{`[for m in [` + mega + `] : { for i in ` + thousand + ` : i => m }]`, text},
		{repeatedly(`"a"`, `"${x}${x}"`), text},
		{repeatedly(`"a"`, `[x, x]`), values},
		{repeatedly(`"a"`, `{ a = x, b = x }`), values},
		{`setproduct(range(1000), range(1000), range(1000))`, values},
		{`setproduct(toset(range(800)), range(800))`, "limit of 50000 rows"},
		{`split("", replace(` + mega + `, " ", "abc"))`, values},
		{`regexall("()()()()()()()()()", ` + mega + `)`, values},
		{`jsondecode("[${replace(` + mega + `, " ", "0,0,0,")}0]")`, values},
		{`[for r in [range(1000)] : [for a in r : [for b in r : length([for c in r : c if false])]]]`, steps},
		{`[for r in [range(1000)] : [for a in r : [for b in r : templatefile("${run.dir}/loop", { all = r })]]]`, steps},
		{`templatefile("${run.dir}/self", { self = "${run.dir}/self" })`, "limit of 16"},
		{repeatedly(`10`, `x * x`), digits},
		{`"1e99999999" % 7`, digits},
		{`"${-"1e99999999"}"`, digits},
		{`"${max("1e99999999")}"`, digits},
		{`ceil("1e999999")`, digits},
		{`format("%d", "1e99999999")`, digits},
		{`parseint(replace(` + mega + `, " ", "7"), 10)`, digits},
		{`range(1e9)`, "1024"},
	} {
		t.Run(test.expr[max(0, len(test.expr)-40):], func(t *testing.T) {
			if _, err := evaluate(t, dir, test.expr); err == nil || !strings.Contains(err.Error(), test.want) {
				t.Errorf("want %q, got %.400v", test.want, err)
			}
		})
	}
}

func TestLimitsLeaveOrdinaryWorkAlone(t *testing.T) {
	for expr, want := range map[string]string{
		`[format("%5.1f|%-3s|%[1]v|%%", 1.25, "a"), format("%.2000000000s", "a")]`:   `["  1.2|a  |1.25|%","a"]`,
		`[formatlist("%s%d", "a", [1, 2]), indent(2, "a\nb"), join("-", [], ["a"])]`: `[["a1","a2"],"a\n  b","a"]`,
		`[length(setproduct(range(30), range(30))), ceil(1.5), 1e300 * 10 > 1]`:      `[900,2,true]`,
		`false ? length(setproduct(range(1000), range(1000), range(1000))) : 0`:      `0`,
		strings.Repeat("try(", 100) + "1" + strings.Repeat(", 2)", 100):              `1`,
	} {
		if got, err := evaluate(t, "", expr); got != want {
			t.Errorf("%s = %s, want %s (%v)", expr, got, want, err)
		}
	}
}
