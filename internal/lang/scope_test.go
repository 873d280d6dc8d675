package lang_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/flow/flow/internal/lang/config"
	"github.com/flow/flow/internal/lang/eval"
)

// damagedRun has lost the stdout of the stage "one" and of each first item, and the data "lost".
// The stage "never" has not run.
type damagedRun struct{ eval.Progress }

var errLost = errors.New("it is lost")

func (damagedRun) Data(string) (cty.Value, error) { return cty.NilVal, errLost }

func (damagedRun) DataVersion(string) string           { return "1" }
func (damagedRun) ResultVersion(string, string) string { return "1" }

func (damagedRun) Result(stage, field string) (cty.Value, error) {
	switch {
	case stage == "never":
		return cty.NilVal, eval.ErrNotRun
	case field == "ok":
		return cty.True, nil
	case field != "stdout":
		return cty.NullVal(cty.DynamicPseudoType), nil
	case stage == "one":
		return cty.NilVal, errLost
	}
	return cty.StringVal("1"), nil
}

func (r damagedRun) Items(stage string) (keys []string, results []eval.Fields, err error) {
	for _, like := range []string{"one", "sound"} {
		results = append(results, func(field string) (cty.Value, error) { return r.Result(like, field) })
	}
	if stage == "map" {
		keys = []string{"a", "b"}
	}
	return keys, results, nil
}

// evaluate returns an expression's JSON at the end of a damagedRun that worked in dir.
func evaluate(t *testing.T, dir, expr string) (string, error) {
	t.Helper()
	w, err := load(t, `workflow "w" {
  result = `+expr+`
}
data "lost" {}
code "one" {}
code "never" {}
code "list" { for_each = [1, 2] }
code "map" { for_each = { a = 1, b = 2 } }`)
	if err != nil {
		return "", err
	}
	binding, err := w.Bind(nil)
	if err != nil {
		return "", err
	}
	encoded, err := binding.At(eval.Moment{Progress: damagedRun{}, Dir: dir}).JSON(w.Result)
	return string(encoded), err
}

// workDir returns a folder with these files.
func workDir(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestNothingStandsInForWhatCannotBeRead(t *testing.T) {
	dir := workDir(t, map[string]string{
		"large": "", "reads.tmpl": `${try(file("${dir}/large"), "")}`, "shows.tmpl": `${try(items[0].stdout, "")}`,
	})
	// A link to itself cannot be read even by root.
	if err := errors.Join(os.Truncate(dir+"/large", 33<<20), os.Symlink("loop", dir+"/loop")); err != nil {
		t.Fatal(err)
	}
	for _, expr := range []string{
		`stage.one.stdout`,
		`stage.one`,
		`try(stage.one.stdout, "")`,
		`try(try(stage.never.stdout, stage.one.stdout), "")`,
		`can(stage.one.stdout)`,
		`can(stage.one.stdout) ? stage.one.stdout : ""`,
		`can([for r in stage.list : jsondecode(r.stdout)])`,
		`try(stage.never.ok || stage.one.stdout == "", false)`,
		`try(stage.one.stdout == "" && stage.never.ok, false)`,
		`try(coalesce(stage.one.stdout, "none"), "")`,
		`try(lookup(stage.one, "stdout", ""), "")`,
		`try(stage.list[*].stdout, [])`,
		`try(join("", stage.list[*].stdout), "")`,
		`try(length(compact(stage.list[*].stdout)), 0)`,
		`try(length(toset(stage.list[*].stdout)), 0)`,
		`try(contains(stage.list[*].stdout, "x"), false)`,
		`try([for k, r in stage.map : k if r.stdout != ""], [])`,
		`try(jsonencode(stage.map), "")`,
		`try("%{ if stage.one.stdout != "" }x%{ endif }", "")`,
		`try(data.lost.findings, [])`,
		`try(templatefile("${run.dir}/shows.tmpl", { items = stage.list }), "")`,
		`try(file("${run.dir}/large"), "")`,
		`can(file("${run.dir}/loop"))`,
		`try(fileexists("${run.dir}/loop"), false)`,
		`try(fileset("${run.dir}/loop", "*"), [])`,
		`try(templatefile("${run.dir}/large", {}), "")`,
		`try(templatefile("${run.dir}/reads.tmpl", { dir = run.dir }), "")`,
		`try(file("` + dir + `/large"), "")`,
		`try(file("` + dir + `/large"), run.id)`,
		`try(templatefile("` + dir + `/large", { id = run.id }), "")`,
	} {
		if got, err := evaluate(t, dir, expr); !errors.Is(err, config.ErrUnreadable) {
			t.Errorf("%s = %s, %v", expr, got, err)
		}
	}
}

func TestWhatCanBeReadIsNotHeldUp(t *testing.T) {
	dir := workDir(t, map[string]string{"oks.tmpl": `%{ for r in items }${r.ok} %{ endfor }`})
	for expr, want := range map[string]string{
		`[stage.one.ok, can(stage.one), can(stage.list), can(stage.never)]`:          `[true,true,true,false]`,
		`[stage.list[*].ok, try(stage.list, [])[*].ok]`:                              `[[true,true],[true,true]]`,
		`[for k, r in stage.map : k if r.ok]`:                                        `["a","b"]`,
		`[for k in keys(stage.map) : stage.map[k].ok]`:                               `[true,true]`,
		`[length(stage.list), length([for r in stage.map : r if r.ok])]`:             `[2,2]`,
		`[values(stage.map)[0].ok, lookup(stage.map, "a").ok]`:                       `[true,true]`,
		`[concat(stage.list, values(stage.map))[2].ok, merge(stage.map).a.ok]`:       `[true,true]`,
		`(stage.one.ok ? stage.list : [])[*].ok`:                                     `[true,true]`,
		`[stage.list[1].stdout, stage.one.ok ? "" : stage.one.stdout]`:               `["1",""]`,
		`templatefile("${run.dir}/oks.tmpl", { items = stage.list })`:                `"true true "`,
		`[try(stage.never.stdout, "-"), try(stage.list[5].ok, "-")]`:                 `["-","-"]`,
		`[for p in ["absent", "oks.tmpl/x", "."] : try(file("${run.dir}/${p}"), 0)]`: `[0,0,0]`,
	} {
		if got, err := evaluate(t, dir, expr); got != want {
			t.Errorf("%s = %s, want %s (%v)", expr, got, want, err)
		}
	}
	if _, err := evaluate(t, dir, `stage.never.ok`); err == nil || errors.Is(err, config.ErrUnreadable) {
		t.Errorf("a stage that has not run gave %v", err)
	}
}

func TestTablesAndJSONAsPeopleSaveThem(t *testing.T) {
	const rows = `[{"name":"Zoë","note":"a\nb"},{"name":"Al","note":""}]`
	for _, test := range []struct{ decode, text, want string }{
		{"csvdecode", "name,note\nZoë,\"a\nb\"\nAl,\n", rows},
		{"csvdecode", "name,note\rZoë,\"a\rb\"\rAl,\r", rows},
		{"csvdecode", "\uFEFF\"name\",note\r\nZoë,\"a\r\nb\"\r\nAl,", rows},
		{"csvdecode", "name,note\r\r\nZoë,\"a\nb\"\r\r\nAl,\r\r\n", rows},
		{"csvdecode", "\nname,note\nZoë,\"a\nb\"\n,\nAl,\n\n \n,\n", rows},
		{"csvdecode", "name , note\nZoë, \"a\nb\"\nAl, \n", rows},
		{"csvdecode", "name,note,,\nZoë,\"a\nb\",,\nAl,,,\n", rows},
		{"csvdecode", "Our people,\nname,note\n", "line 2 does not fit the header"},
		{"csvdecode", "name,note\n", `[]`},
		{"jsondecode", "[\n1,\n]", "not JSON near line 3"},
		{"csvdecode", "\r\n", "the text is empty"},
		{"csvdecode", "name;note\nAl;x\n", `has ";" between its names`},
		{"csvdecode", "name\tnote\nAl\tx\n", `has "\t" between its names`},
		{"csvdecode", "Our people\nname,note\n", "line 2 does not fit the header: it has 2 cells, not 1"},
		{"csvdecode", "name,name\n", `two columns are called "name"`},
		{"csvdecode", "name\nZo\xeb\n", "line 2 is not UTF-8"},
		{"csvdecode", "n\x00,\x00m\x00", "line 1 is not UTF-8"},
		{"jsondecode", "\uFEFF[\r1,\r\n2]\r\n\r\n", `[1,2]`},
		{"jsondecode", "\"Zo\xeb\"", "\"Zo\U0010FFEB\""},
		{"jsondecode", "\xff\xfe[\x00]\x00", "line 1 is not UTF-8"},
	} {
		got, err := evaluate(t, workDir(t, map[string]string{"f": test.text}), test.decode+`(file("${run.dir}/f"))`)
		if got != test.want && (err == nil || !strings.Contains(err.Error(), test.want)) {
			t.Errorf("%s(%q) = %s, %v; want %s", test.decode, test.text, got, err, test.want)
		}
	}
}
