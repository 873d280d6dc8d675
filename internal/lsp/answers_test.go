package lsp

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const sample = "testdata/project"

func TestCompletion(t *testing.T) {
	t.Parallel()
	const run, prompt, assert = `run = ["true"]`, `profile = "careful"`, "condition = stage.review.ok"
	e := newEditor(t, sample)
	// Each label in want must be offered, but one after a minus must not. With "only", nothing else may be.
	for _, c := range []struct{ file, old, new, want string }{
		{"main.hcl", "locals {", "ag‸\nlocals {", "agent code parallel input -run"},
		{"main.hcl", run, run + "\n  ‸", "timeout env on -run -prompt -max_parallel"},
		{"main.hcl", run, "scr‸", "script run -env"},
		{"main.hcl", run, "on \"x\" { ‸ }", "only when to max exhausted feedback attach"},
		{"main.hcl", "", "  ‸accept   =", "accept -for_each -back_to"},
		{"main.hcl", run, "# ru‸", "only"},
		{"main.hcl", run, "/*\n  ru‸\n  */", "only"},
		{"main.hcl", run, "run = [ # stage.‸\n  ]", "only"},
		{"main.hcl", run, `run = ["stage.‸"]`, "only"},
		{"main.hcl", run, "run = [jo‸", "join templatefile stage self input -each"},
		{"main.hcl", "tries = 3", "tries = ‸", "input local path upper -stage -self -run"},
		{"main.hcl", "tries = 3", "tries = stage.‸", "only"},
		{"main.hcl", run, "run = [stage.‸", "only build review judge parts ship tidy"},
		{"main.hcl", run, "when = stage.review.output.‸", "only verdict findings"},
		{"main.hcl", run, `script = "😀 ${stage.review.output.‸`, "only verdict findings"},
		{"main.hcl", "jsonencode(stage.review.output.findings)}",
			"stage.review.output.findings[0].‸", "only place problem"},
		{"main.hcl", run, "run = stage.review.output.findings[*].pl‸", "only place problem"},
		{"main.hcl", run, "run = [for i, f in stage.review.output.findings : upper(f.‸", "only place problem"},
		{"main.hcl", run, `stdin = "%{ for f in stage.review.output.findings }${‸`, "f stage"},
		{"main.hcl", run, `stdin = "%{ for f in [1] }%{ endfor }${‸`, "stage -f"},
		{"main.hcl", run, "when = try(stage.build, null).changes.‸", "only files diff"},
		{"main.hcl", run, "when = stage.parts[0].result.‸", "only fixed"},
		{"main.hcl", run, "when = self.‸", "exit_code visit feedback -text"},
		{"main.hcl", run, "when = run.‸", "status dir"},
		{"main.hcl", prompt, "when = run.‸", "dir -status"},
		{"main.hcl", "each.value.place", "each.value.‸", "only place problem"},
		{"main.hcl", "local.limits.tries", "local.limits.‸", "only tries"},
		{"main.hcl", run, `next = "‸"`, "only build review judge parts ship tidy end"},
		{"main.hcl", `"judge", "parts"`, `"‸`, "review -end"},
		{"main.hcl", `"write"`, "‸", "read write full input"},
		{"main.hcl", `== "good"`, `== "‸"`, "only good bad"},
		{"main.hcl", `default = "claude"`, `default = "‸"`, "only claude codex"},
		{"main.hcl", `mood = "calm"`, "‸", "only mood"},
		{"main.hcl", "place = each.value.place", "‸", "only place"},
		{"main.hcl", "place = string", "place = ‸", "string list optional -stage"},
		{"main.hcl", `["web"]`, `["‸"]`, "only web"},
		{"main.hcl", prompt, `profile = "‸"`, "only careful"},
		{"main.hcl", prompt, `runtime = "‸"`, "claude codex command pi -blender -preview-blender"},
		{"main.hcl", prompt, prompt + "\n  options {\n    ‸\n  }", "tools"},
		{"main.hcl", `access  = "write"`, "options {\n    t‸", "tools"},
		{"main.hcl", "locals {",
			"preview \"p\" {\n  producer = \"blender\"\n  options {\n    ‸\n  }\n}\nlocals {", "width -tools"},
		// A block that is not closed and a quote that is open hide nothing below them.
		{"main.hcl", "locals {",
			"code \"a\" {\n  script = \"x\n\ncode \"b\" {\nwhen = stage.‸\n}\nlocals {", "a b review tidy"},
		{"main.test.hcl", `mock "ship" {}`, "‸", "only files mock assert"},
		{"main.test.hcl", `mock "ship" {}`, `mock "‸`, "only build review judge parts ship tidy"},
		{"main.test.hcl", `mock "ship" {}`, `mock "parts[\"a.b\"].‸" {}`, "only fix"},
		{"main.test.hcl", `mock "build" {}`, `mock "build" { ‸ }`, "text failure -ok -stdout"},
		{"main.test.hcl", `verdict = "bad"`, `verdict = "‸"`, "only good bad"},
		{"main.test.hcl", `problem = "b"`, "‸", "only place problem"},
		{"main.test.hcl", `task = "greet"`, "‸", "only task runtime"},
		{"main.test.hcl", assert, "condition = stage.review.output.‸", "only verdict findings"},
	} {
		e.edit("main.hcl", "", "‸")
		var labels []string
		for _, item := range ask[[]completionItem](e, "completion", e.edit(c.file, c.old, c.new)) {
			labels = append(labels, item.Label)
		}
		want, only := strings.CutPrefix(c.want, "only")
		misfits := func(word string) bool {
			label, unwanted := strings.CutPrefix(word, "-")
			return slices.Contains(labels, label) == unwanted
		}
		if words := strings.Fields(want); slices.ContainsFunc(words, misfits) || only && len(words) != len(labels) {
			t.Errorf("%q offers %q, want %s", c.new, labels, c.want)
		}
	}
}

func TestACompletionReplacesWhatIsTyped(t *testing.T) {
	t.Parallel()
	e := newEditor(t, sample)
	for _, c := range []struct{ old, new, label, want string }{
		{"stage.build.text", "stage.build.co‸st", "cost_usd", `😀 é ${stage.build.cost_usd}"`},
		{`mood = "calm"`, `mood = "very c‸"`, "very cross", `{ mood = "very cross" }`},
		{`"write"`, "wr‸", "write", "access  = \"write\"\n"},
		{`access  = "write"`, "acc‸", "access", "\n  access = \n"},
		{`access  = "write"`, `acc‸ = "write"`, "access", "\n  access = \"write\"\n"},
	} {
		items := ask[[]completionItem](e, "completion", e.edit("main.hcl", c.old, c.new))
		i := slices.IndexFunc(items, func(item completionItem) bool { return item.Label == c.label })
		if i < 0 || !strings.Contains(apply(e.text("main.hcl"), items[i].TextEdit), c.want) {
			t.Errorf("%q does not become %q: %+v", c.new, c.want, items)
		}
	}
}

func TestHover(t *testing.T) {
	t.Parallel()
	e := newEditor(t, sample)
	for _, c := range []struct{ old, new, code, description string }{
		{"", `ga‸te "judge"`, `gate "NAME" {}`, "A gate accepts or rejects"},
		{"", `acc‸ess  = "write"`, `access: enum("read", "write", "full")`, "fixed when the run starts"},
		{"", "task = input.ta‸sk", "task: string", `Say \*what\* to build.`},
		{"", "😀 é ${stage.build.te‸xt", "text: string", "answered"},
		{"", "output.ver‸dict ==", `verdict: enum("good", "bad")`, ""},
		{"", "stage.review.out‸put.verdict",
			"output: object({\n  verdict = enum(\"good\", \"bad\")\n  findings = list(", ""},
		{"stage.build.text", "stage.build.changes.fi‸les +", "files: list(string)", "paths"},
		{"", "= ea‸ch.value", "each", "for_each"},
		{"", "lim‸its = {", "limits: object({ tries = number })", ""},
		{"", "template‸file(", "templatefile(path, variables)", "template"},
		{"", `back_to  = "bu‸ild"`, "stage.build: object({\n  ok = bool", "An agent stage"},
		{"", `profile = "care‸ful"`, `profile "careful"`, "A profile"},
		{`access  = "write"`, "options { to‸ols = [] }", "tools: list(string)", "tools"},
		{"", "The rev‸iew says", "", ""},
	} {
		got := ask[hover](e, "hover", e.edit("main.hcl", c.old, c.new)).Contents.Value
		code, description, _ := strings.Cut(strings.TrimPrefix(got, "```hcl\n"), "\n```")
		if !strings.HasPrefix(code, c.code) || !strings.Contains(description, c.description) || c.code == "" && got != "" {
			t.Errorf("%q is explained as %q", c.new, got)
		}
	}
}

func TestDefinition(t *testing.T) {
	t.Parallel()
	e := newEditor(t, sample)
	for _, c := range []struct{ file, old, new, want string }{
		{"main.hcl", "", "😀 é ${stage.‸build.text", `main.hcl: agent "«build»" {`},
		{"main.hcl", "", `stage["rev‸iew"]`, `main.hcl: agent "«review»" {`},
		{"main.hcl", "", `finally = "ti‸dy"`, `main.hcl: code "«tidy»" {`},
		{"main.hcl", `back_to  = "build"`, "ask = \"open\n  back_to = \"sh‸ip\"", `main.hcl: code "«ship»" {`},
		{"main.hcl", "", "input.ta‸sk", `main.hcl: input "«task»" {`},
		{"main.hcl", "", "local.li‸mits", `main.hcl: «limits» = { tries = 3 }`},
		{"main.hcl", "", `= "care‸ful"`, `main.hcl: profile "«careful»" {`},
		{"main.hcl", "", `["w‸eb"]`, `main.hcl: service "«web»" {`},
		{"main.hcl", "", `{ mo‸od =`, `main.hcl: data "«mood»" {`},
		{"main.hcl", "", "prompts/bu‸ild.md", "prompts/build.md: «»Build ${task}."},
		{"main.hcl", "", "/sh‸ip.sh", "ship.sh: «»touch shipped"},
		{"main.hcl", "", "parts/pa‸rt.hcl", `parts/part.hcl: «»workflow "part" {`},
		{"main.hcl", "", "{ pla‸ce = each", `parts/part.hcl: input "«place»" {}`},
		{"main.hcl", "prompts/build.md", "mis‸sing.md", ""},
		{"main.hcl", `["true"]`, "[for stage in [] : stage.bu‸ild]", ""},
		{"main.test.hcl", "", `"ma‸in.hcl"`, `main.hcl: «»workflow "main" {`},
		{"main.test.hcl", "", "parts[0].f‸ix", `parts/part.hcl: code "«fix»" {`},
		{"main.test.hcl", "", "stage.rev‸iew", `main.hcl: agent "«review»" {`},
	} {
		var got string
		if found := ask[*location](e, "definition", e.edit(c.file, c.old, c.new)); found != nil {
			got = e.show(*found)
		}
		if got != c.want {
			t.Errorf("%q leads to %q, want %q", c.new, got, c.want)
		}
	}
}

func TestReferences(t *testing.T) {
	t.Parallel()
	e := newEditor(t, sample)
	var got []string
	for _, l := range ask[[]location](e, "references", e.edit("parts/part.hcl", "", `input "pl‸ace"`)) {
		got = append(got, e.show(l))
	}
	want := []string{
		"main.hcl: input    = { «place» = each.value.place }", `parts/part.hcl: run = ["echo", input.«place»]`,
	}
	if !slices.Equal(got, want) {
		t.Errorf("the references are %q", got)
	}
}

// rename renames the stage at the cursor, and saves the files.
func (e *editor) rename(at documentParams, name string) {
	at.NewName = name
	for uri, edits := range ask[workspaceEdit](e, "rename", at).Changes {
		file, err := filepath.Rel(e.dir, pathOf(uri))
		e.must(err)
		text := e.text(file)
		for _, edit := range slices.Backward(edits) {
			text = apply(text, edit)
		}
		e.must(os.WriteFile(pathOf(uri), []byte(text), 0o644))
		e.set(file, text)
	}
}

func TestRenamedStagesStillPassTheirTests(t *testing.T) {
	t.Parallel()
	e := newEditor(t, sample)
	shared := strings.Replace(e.text("main.hcl"), "  profile =", "  conversation = \"build\"\n  profile =", 1)
	e.must(os.WriteFile(filepath.Join(e.dir, "main.hcl"), []byte(shared), 0o644))
	for _, name := range []string{"build", "review", "judge", "parts", "ship", "tidy"} {
		e.rename(e.edit("main.hcl", "", `"‸`+name+`" {`), "ñew_"+name)
	}
	e.rename(e.edit("main.test.hcl", "", "[0].f‸ix"), "repair")
	if output, err := e.flow("test").CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
	all := e.text("main.hcl") + e.text("main.test.hcl")
	for _, want := range []string{
		`conversation = "ñew_build"`, `!= "ñew_judge"`, `"ñew_parts[0].repair"`,
		`"prompts/build.md"`, "The review says", `"parts/part.hcl"`,
	} {
		if !strings.Contains(all, want) {
			t.Errorf("there is no %s in:\n%s", want, all)
		}
	}
}

func TestRenameRefuses(t *testing.T) {
	t.Parallel()
	e := newEditor(t, sample)
	for _, c := range []struct{ old, new, name, want string }{
		{"", `code "sh‸ip"`, "tidy", `"tidy" is in use at main.hcl:2`},
		{"", `code "sh‸ip"`, "end", "target of an edge"},
		{"", `code "sh‸ip"`, "a b", "cannot be the name of a stage"},
		{"", `input "ta‸sk"`, "job", "only a stage"},
		{`= "build"`, `= "no‸ne"`, "job", `no stage "none"`},
		{`code "ship" {`, "code \"sh‸ip\" {\n  when = (", "job", "fix the syntax of main.hcl"},
		{`code "ship" {`, "code \"sh‸ip\" {\n  next = \"\\u0073hip\"", "job", "without escapes"},
	} {
		at := e.edit("main.hcl", c.old, c.new)
		at.NewName = c.name
		if err := e.call("textDocument/rename", at, nil); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("renaming %q to %q gives %v, want %q", c.new, c.name, err, c.want)
		}
	}
}

func TestFormatting(t *testing.T) {
	t.Parallel()
	e := newEditor(t, sample)
	for text, want := range map[string]string{
		"workflow \"w\" {\nresult=\"😀\"\n}":           "workflow \"w\" {\n  result = \"😀\"\n}\n",
		"\uFEFFworkflow \"w\" {\r\nresult=1\r\n}\r\n": "\uFEFFworkflow \"w\" {\r\n  result = 1\r\n}\r\n",
		"workflow \"w\" {\nresult=(\n":                "workflow \"w\" {\nresult=(\n",
	} {
		for _, edit := range ask[[]textEdit](e, "formatting", e.set("new.hcl", text)) {
			text = apply(text, edit)
		}
		if text != want {
			t.Errorf("the text is %q, want %q", text, want)
		}
	}
}

func TestOutlineOfAHalfWrittenFile(t *testing.T) {
	t.Parallel()
	e := newEditor(t, sample)
	var show func([]documentSymbol) string
	show = func(symbols []documentSymbol) (text string) {
		for _, s := range symbols {
			text += strings.TrimSuffix(" "+strings.TrimSpace(s.Detail+" "+s.Name)+" ("+show(s.Children), " (") + ";"
		}
		return text
	}
	got := show(ask[[]documentSymbol](e, "documentSymbol", e.edit("main.hcl", "\"read\"\n}", `"re`)))
	want := " workflow main ( step All;; input task; input runtime; data mood; locals ( limits;; profile careful;" +
		" service web; agent build; agent review; gate judge; subflow parts; code ship; code tidy;"
	if got != want {
		t.Errorf("the outline is%s", got)
	}
}

func TestEveryRequestIsAnsweredInDamagedFiles(t *testing.T) {
	t.Parallel()
	e := newEditor(t, sample)
	random := rand.New(rand.NewPCG(1, 2))
	pieces := strings.Split("||\"|{|}|[|]|(|.|${|%{|\n|\r|=|self.|<<E\n|/*|for ", "|")
	originals := map[string]string{"main.hcl": e.text("main.hcl"), "main.test.hcl": e.text("main.test.hcl")}
	for name, text := range originals {
		e.set(name, text)
	}
	for range 100 {
		name := []string{"main.hcl", "main.hcl", "main.test.hcl"}[random.IntN(3)]
		text := []rune(originals[name])
		for _, mark := range []string{"", cursorMark} {
			at := random.IntN(len(text))
			end := min(len(text), at+random.IntN(1<<random.IntN(9)))
			text = slices.Replace(text, at, end, []rune(pieces[random.IntN(len(pieces))]+mark)...)
		}
		at := e.set(name, string(text))
		for _, method := range []string{"completion", "hover", "definition", "references", "documentSymbol", "formatting"} {
			if err := e.call("textDocument/"+method, at, nil); err != nil {
				t.Fatalf("%s: %v\n%s", method, err, string(text))
			}
		}
		for _, d := range e.diagnostics(name) {
			if strings.Contains(d.Message, "flow has failed") {
				t.Fatalf("%s\n%s", d.Message, string(text))
			}
		}
	}
}
