package lang_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/flow/flow/internal/lang"
	"github.com/flow/flow/internal/lang/config"
	"github.com/flow/flow/internal/lang/eval"
)

func load(t *testing.T, text string) (*eval.Workflow, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "w.hcl")
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return lang.Load(path)
}

func files(t *testing.T, pattern string) []string {
	t.Helper()
	paths, _ := filepath.Glob(pattern)
	if len(paths) == 0 {
		t.Fatalf("nothing matches %s", pattern)
	}
	return paths
}

// A faulty file marks each line that is to be refused with "# error: PART OF THE MESSAGE".
func TestFaultyFilesAreRefusedAsMarked(t *testing.T) {
	for _, path := range files(t, "testdata/faulty/*.hcl") {
		t.Run(filepath.Base(path), func(t *testing.T) {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			_, err = lang.Load(path)
			refusal, ok := errors.AsType[*config.Error](err)
			if !ok {
				t.Fatalf("got %v", err)
			}
			found := map[int][]string{}
			for _, d := range refusal.Diagnostics {
				found[d.Subject.Start.Line] = append(found[d.Subject.Start.Line], d.Summary+": "+d.Detail)
			}
			for i, line := range strings.Split(string(text), "\n") {
				_, want, marked := strings.Cut(line, "# error: ")
				matches := slices.ContainsFunc(found[i+1], func(got string) bool { return strings.Contains(got, want) })
				if marked != matches {
					t.Errorf("line %d: want %q, got %q", i+1, want, found[i+1])
				}
			}
		})
	}
}

func TestSoundFilesAreAccepted(t *testing.T) {
	for _, path := range append(files(t, "testdata/sound/*.hcl"), files(t, "../../workflows/*.hcl")...) {
		if strings.HasSuffix(path, ".test.hcl") {
			continue
		}
		if _, err := lang.Load(path); err != nil {
			t.Error(err)
		}
	}
}

func TestLimits(t *testing.T) {
	nested := func(n int) string { return strings.Repeat("(", n) + "1" + strings.Repeat(")", n) }
	for name, test := range map[string]struct{ expr, want string }{
		"within the limits": {nested(200), ""},
		"many in sequence":  {"[" + strings.Repeat("1 + 1,", 20_000) + "]", ""},
		"brackets":          {nested(100_000), "The limit is 200 levels"},
		"directives":        {`"` + strings.Repeat("%{if true}", 300) + `"`, "The limit is 200 levels"},
		"negations":         {strings.Repeat("!", 100_000) + "true", "The limit is 10000 operators"},
		"sum of calls":      {strings.Repeat("max(1, 2) + ", 20_000) + "1", "The limit is 10000 operators"},
		"number":            {"1e10000000", "past the limit of 400 digits"},
		"file":              {`"` + strings.Repeat("x", 4<<20) + `"`, "over the limit of 4 MiB"},
		"Latin-1":           {"\"caf\xe9\"", "Save the file as UTF-8"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := load(t, "workflow \"w\" {\nresult = "+test.expr+"\n}\ncode \"a\" {}")
			if (err == nil) != (test.want == "") || err != nil && !strings.Contains(err.Error(), test.want) {
				t.Errorf("want %q, got %.300v", test.want, err)
			}
		})
	}
}

func TestFunctionsAndOperators(t *testing.T) {
	t.Setenv("FLOW_TEST_SET", "yes")
	for expr, want := range map[string]string{
		`[length("héllo"), length({a = 1}), length([])]`:                `[5,1,0]`,
		`[tolist([]) == [], tomap({a = 1}) == {a = 1}, "a" == 1]`:       `[true,true,false]`,
		`[can(1 == "1"), can("true" != true), null == ""]`:              `[false,false,false]`,
		`[distinct(["b", "a", "b"]), contains(["a"], null)]`:            `[["b","a"],false]`,
		`coalesce(null, "", "x")`:                                       `"x"`,
		`[lookup({a = 1}, "a"), lookup({}, "a", null)]`:                 `[1,null]`,
		`[replace("a.b", ".", "-"), replace("a1b22", "/[0-9]+/", "#")]`: `["a-b","a#b#"]`,
		`[alltrue([]), alltrue([true, false]), anytrue([false, true])]`: `[true,false,true]`,
		`[for n in [1, 2] : n if anytrue([n > 1]) && sum([n]) > 0]`:     `[2]`,
		`[index(["a", "b"], "b"), sum([1, 2.5]), one([]), one(["x"])]`:  `[1,3.5,null,"x"]`,
		`[startswith("abc", "ab"), endswith("abc", "b")]`:               `[true,false]`,
		`base64decode(base64encode("é"))`:                               `"é"`,
		`[md5(""), urlencode("a b&c")]`:                                 `["d41d8cd98f00b204e9800998ecf8427e","a+b%26c"]`,
		`jsondecode(jsonencode({a = [1, null]}))`:                       `{"a":[1,null]}`,
		`[tonumber("1.5"), tonumber(null), can(tonumber("1e999999"))]`:  `[1.5,null,false]`,
		`[env("FLOW_TEST_SET", "no"), env("FLOW_TEST_UNSET", "no")]`:    `["yes","no"]`,
		`[fileexists("w.hcl"), fileexists("x"), try(file("x"), "-")]`:   `[true,false,"-"]`,
		`[for f in fileset(".", "**/*.hcl") : substr(file(f), 0, 8)]`:   `["workflow"]`,
	} {
		w, err := load(t, "workflow \"w\" {}\ncode \"a\" {}\ndata \"x\" {\ndefault = "+expr+"\n}")
		if err != nil {
			t.Fatal(err)
		}
		binding, err := w.Bind(nil)
		if got := string(binding.Data["x"]); err != nil || got != want {
			t.Errorf("%s = %s, want %s (%v)", expr, got, want, err)
		}
	}
}

func TestASpaceAfterAHeredocsMarkerIsNamed(t *testing.T) {
	const start = "workflow \"w\" {}\ncode \"a\" {\n  script = <<-TEXT"
	for after, want := range map[string]string{" ": "the space", "\t\r": "the space", " # why": "the comment"} {
		_, err := load(t, start+after+"\n    echo 'it is $x'\n  TEXT\n}\n")
		if refusal, ok := errors.AsType[*config.Error](err); !ok || len(refusal.Diagnostics) != 1 ||
			refusal.Diagnostics[0].Subject.Start.Line != 3 || !strings.Contains(refusal.Diagnostics[0].Detail, want) {
			t.Errorf("with %q after the marker, got %v", after, err)
		}
	}
	if _, err := load(t, start+"\n    cat <<EOF \n    EOF\n  TEXT\n}\n"); err != nil {
		t.Errorf("the shell's own heredoc is refused: %v", err)
	}
}
