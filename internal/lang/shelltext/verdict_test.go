package shelltext

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line may give another
	m.Run()
}

// fails runs a command for real, in which the programs "check" and "setup" exit as the bits of failing say.
func fails(t *testing.T, dir string, argv []string, failing int) bool {
	t.Helper()
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + dir + ":/usr/bin:/bin", "BLANK=", "PIPED=check | tee log"}
	for bit, name := range []string{"CHECK", "SETUP"} {
		cmd.Env = append(cmd.Env, name+"="+string(rune('0'+failing>>bit&1)))
	}
	return cmd.Run() != nil
}

func programs(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	for _, name := range []string{"check", "setup"} {
		script := "#!/bin/sh\nexit $" + strings.ToUpper(name) + "\n"
		if err := os.WriteFile(filepath.Join(dir, name), []byte(script), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func plain(text string) []string { return []string{"sh", "-c", text} }

func TestRefusalsAgreeWithTheShell(t *testing.T) {
	dir, env := programs(t), map[string]string{"BLANK": "", "PIPED": "check | tee log"}
	for _, test := range []struct {
		argv []string
		want string // part of the refusal; empty for a command that fails when check does
	}{
		{plain("check | tee log"), `"| tee"`},
		{plain("check 2>&1 | tail -n 20 # the end"), `"| tail"`},
		{plain("cd . && setup && check | /bin/cat;"), `"| cat"`},
		{plain("check | grep x | sort | head"), `"| head"`},
		{plain("check | sed 's/^/  /'"), `"| sed"`},
		{plain("(check | tee log) || exit 1"), `"| tee"`},
		{plain("check | tee log; exit $?"), `"| tee"`},
		{plain("check | tee log && echo passed"), `"| tee"`},
		{plain("if check | tee log; then echo yes; else exit 1; fi"), `"| tee"`},
		{plain("check | tee log # pipefail"), `"| tee"`},
		{plain(`bash -c 'check | tee log'`), `"| tee"`},
		{plain(`eval "$PIPED"`), `"| tee"`},
		{[]string{"timeout", "60", "bash", "-ec", "check |& tee log"}, `"| tee"`},
		{OfScript("setup\ncheck |\n  tee log\n"), `"| tee"`},
		{OfScript("#!/bin/bash\nset -o pipefail\nset +o pipefail\ncheck | tee log"), `"| tee"`},
		{plain("check || true"), "exits with 0"},
		{plain("check || echo failed"), "exits with 0"},
		{plain("check; true"), "exits with 0"},
		{plain("check; exit 0"), "exits with 0"},
		{plain("check &"), "exits with 0"},
		{plain("if check; then echo yes; else echo no; fi"), "exits with 0"},
		{OfScript("cd .\ncheck || :"), "exits with 0"},
		{OfScript("set +e\ncheck\necho done"), "exits with 0"},
		{OfScript("check && echo passed\necho done"), "exits with 0"},
		{OfScript("#!/bin/sh\ncheck\necho done"), "exits with 0"},
		{OfScript("# to do\n"), "is empty"},
		{OfScript(`sh -c "$BLANK"`), "is empty"},

		{plain(`bash -o pipefail -c 'check | tee log'`), ""},
		{OfScript("#!/usr/bin/env bash\nset -euo pipefail\ncheck | tee log"), ""},
		{OfScript("#!/bin/bash\ncheck | tee log\nexit ${PIPESTATUS[0]}"), ""},
		{OfScript("check\necho done"), ""},
		{OfScript("check\nsetup || true"), ""},
		{OfScript("check\nls | tail -n 1"), ""},
		{OfScript("check && echo passed | tee log"), ""},
		{OfScript("out=$(check)\necho \"$out\" | tail"), ""},
		{plain("check && setup | head"), ""},
		{plain("set -e; check; true"), ""},
		{plain("set -e && check; true"), ""},
		{plain("check; code=$?; setup | tail; exit $code"), ""},
		{plain("check || exit; echo done"), ""},
		{OfScript("setup | { check; true; }"), ""},
		{plain("if check; then echo yes; else exit $?; fi"), ""},
		{plain("check || { setup | tail; exit 1; }"), ""},
		{plain("check || { setup | tail; false; }"), ""},
		{plain("(check && echo passed) | tee log | grep -q passed"), ""},
		{plain(`trap 'exit $code' EXIT; check; code=$?; setup | cat`), ""},
		{plain(`finish() { exit 1; }; check || finish; true`), ""},
		{plain(`check && ok=1; : "${ok:?}"`), ""},
		{plain("check 'a | tee log'"), ""},
		{plain("check <<END\na | tee log\nEND"), ""},
		{[]string{"timeout", "0.2", "sh", "-c", "until check; do :; done"}, ""},
	} {
		err := CheckVerdict(test.argv, env)
		if (err == nil) != (test.want == "") || err != nil && !strings.Contains(err.Error(), test.want) {
			t.Errorf("%q: want %q, got %v", test.argv, test.want, err)
		}
		if rejects := fails(t, dir, test.argv, 1); rejects != (test.want == "") {
			t.Errorf("%q: when check fails, whether the shell does is %t", test.argv, rejects)
		}
	}
}

func TestPlaceholdersAndOtherLanguagesPass(t *testing.T) {
	for _, argv := range [][]string{
		plain("true"), plain("echo x >> log"), plain("check | ("), plain(Unknown), {"check", "|", "tee"},
		OfScript("#!/usr/bin/python3\na | tee"),
	} {
		if err := CheckVerdict(argv, nil); err != nil {
			t.Errorf("%q: %v", argv, err)
		}
	}
}

func drawCommand(t *rapid.T, depth int) string {
	if depth == 0 {
		return rapid.SampledFrom([]string{
			"check", "setup", "true", "echo a", "exit", "exit 0", "exit 1", "set -e", "set +e", "x=$(check)", "false",
		}).Draw(t, "command")
	}
	form := rapid.SampledFrom([]string{
		"A", "A; B", "A && B", "A || B", "{ A; } | wc", "{ A; } | { B; }", "( A )", "! { A; }", "{ A; } && { B; }",
		"if A; then B; fi", "if A; then true; else B; fi", "for i in 1 2; do A; done", "case a in a) A;; esac",
	}).Draw(t, "form")
	return strings.NewReplacer("A", drawCommand(t, depth-1), "B", drawCommand(t, depth-1)).Replace(form)
}

func TestNoRefusedCommandCanFail(t *testing.T) {
	dir := programs(t)
	rapid.Check(t, func(r *rapid.T) {
		text := drawCommand(r, rapid.IntRange(1, 3).Draw(r, "depth"))
		for _, argv := range [][]string{plain(text), OfScript(text), {"bash", "-eo", "pipefail", "-c", text}} {
			for failing := 0; failing < 4 && CheckVerdict(argv, nil) != nil; failing++ {
				if fails(t, dir, argv, failing) {
					r.Fatalf("%q is refused, and can fail", argv)
				}
			}
		}
	})
}
