package lsp

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/sourcegraph/jsonrpc2"
)

// expect waits for a file's diagnostics. Each must start with its place, as show writes it, " ! " and its message.
func (e *editor) expect(name string, want ...string) {
	e.Helper()
	var got []string
	for _, d := range e.diagnostics(name) {
		got = append(got, strings.TrimPrefix(e.show(location{e.uri(name), d.Range}), name+": ")+" ! "+d.Message)
	}
	if !slices.EqualFunc(got, want, strings.HasPrefix) {
		e.Errorf("the diagnostics of %s are %q, want %q", name, got, want)
	}
}

func TestDiagnostics(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ file, old, new, want string }{
		{"main.hcl", "build.text", "build.txet",
			`prompt  = "Prüfe 😀 é ${stage.build«.txet»}" ! Unknown field: stage.build has`},
		{"main.hcl", `run = ["true"]`, "run =", "run =«\n»} ! Invalid expression"},
		{"main.hcl", `runtime = "claude"`, `runtime = "nobody"`, `runtime = «"nobody"» ! The runtime cannot be used`},
		{"main.hcl", `"read"`, "\"read\"\n  options { tols = [] }", "options { tols = «[]» } ! Unknown option"},
		{"main.test.hcl", `mock "ship"`, `mock "shp"`, `mock «"shp"» {} ! Unknown stage`},
		{"main.test.hcl", `"build" {}`, `"build" { text = [] }`, `mock "build" { «text = []» } ! Invalid mock`},
		{"main.test.hcl", `task = "greet"`, "", "input    = «{  }» ! Missing input: Give it in input, as task = VALUE."},
		{"main.test.hcl", "review.ok", "review.k", "condition = stage.review«.k»"},
		{"main.test.hcl", "main.hcl", "none.hcl", `workflow = «"none.hcl"» ! Unknown workflow`},
	} {
		e := newEditor(t, sample)
		e.edit(c.file, c.old, c.new)
		e.expect(c.file, c.want)
		e.edit(c.file, "", cursorMark)
		e.expect(c.file)
	}
}

func TestDiagnosticsAreThoseOfValidate(t *testing.T) {
	t.Parallel()
	e := newEditor(t, sample)
	mistakes := strings.NewReplacer("input.task", "input.tsk", `= "build"`, `= "bild"`, "with =", "wit =")
	text := mistakes.Replace(e.text("main.hcl"))
	e.set("unsaved.hcl", text)
	var got, want []string
	for _, d := range e.diagnostics("unsaved.hcl") {
		got = append(got, d.Message)
	}
	e.must(os.WriteFile(filepath.Join(e.dir, "unsaved.hcl"), []byte(text), 0o644))
	output, _ := e.flow("validate", "--json", "unsaved.hcl").Output()
	var report struct {
		Diagnostics []struct{ Summary, Detail string }
	}
	e.must(json.Unmarshal(output, &report))
	for _, d := range report.Diagnostics {
		want = append(want, d.Summary+": "+d.Detail)
	}
	if len(want) < 3 || !slices.Equal(got, want) {
		t.Errorf("the editor is told %q, and validate says %q", got, want)
	}
}

func TestTheReadyWorkflowsAndTheirTestsHaveNoDiagnostics(t *testing.T) {
	t.Parallel()
	e := newEditor(t, "../../workflows")
	names, _ := filepath.Glob("../../workflows/*.hcl")
	if len(names) == 0 {
		t.Fatal("there are no workflows")
	}
	for _, name := range names {
		e.edit(filepath.Base(name), "", cursorMark)
		e.expect(filepath.Base(name))
	}
}

func TestPositionsWithABOMAndCRLF(t *testing.T) {
	t.Parallel()
	e := newEditor(t, sample)
	at := e.set("new.hcl", "\uFEFFworkflow \"😀\" { result = stage.‸a.nope }\r\n\r\ncode \"a\" { next = \"𝔟\" }")
	e.expect("new.hcl", "\uFEFFworkflow \"😀\" { result = stage.a«.nope» } !", `code "a" { next = «"𝔟"» } !`)
	if got := e.show(ask[location](e, "definition", at)); !strings.HasPrefix(got, `new.hcl: code "«a»"`) {
		t.Errorf("the definition is at %s", got)
	}
}

func TestAnUnsavedSubflowIsCheckedInItsCallers(t *testing.T) {
	t.Parallel()
	for caller, place := range map[string]string{
		"main.hcl": `source   = «"parts/part.hcl"»`, "main.test.hcl": `workflow = «"main.hcl"»`,
	} {
		e := newEditor(t, sample)
		e.edit(caller, "", cursorMark)
		e.expect(caller)
		at := e.edit("parts/part.hcl", "input.place", "input.plaice")
		e.expect(caller, place+" ! In part.hcl, line 8: Unknown input")
		e.notify("textDocument/didClose", at)
		e.expect("parts/part.hcl")
		e.expect(caller)
	}
}

func TestASaveFindsFilesThatHaveBeenMadeMeanwhile(t *testing.T) {
	t.Parallel()
	e := newEditor(t, sample)
	at := e.edit("main.hcl", "prompts/build.md", "new.md")
	e.expect("main.hcl", `prompt  = templatefile(«"new.md"»`)
	e.must(os.WriteFile(filepath.Join(e.dir, "new.md"), []byte("Build."), 0o644))
	e.notify("textDocument/didSave", at)
	e.expect("main.hcl")
}

func TestOtherToolsFilesGetNoAnswer(t *testing.T) {
	t.Parallel()
	e := newEditor(t, sample)
	for name, text := range map[string]string{
		"job.nomad.hcl":   "job \"web\" {\ngro‸up = (\n",
		"terragrunt.hcl":  "locals {\nworkflow = 1\nb = local.work‸flow\n}\n",
		"schema.test.hcl": "test \"schema\" \"users\" {\nas‸sert {}\n}\n",
		"notes.md":        "workflow \"w\" {\n‸\n}\n",
	} {
		at := e.set(name, text)
		for _, method := range []string{"completion", "hover", "definition", "formatting", "documentSymbol", "rename"} {
			if answer := ask[json.RawMessage](e, method, at); string(answer) != "null" {
				t.Errorf("%s in %s gives %s", method, name, answer)
			}
		}
	}
	e.edit("main.hcl", "", cursorMark)
	if first := <-e.published; first.URI != e.uri("main.hcl") {
		t.Errorf("diagnostics have come for %s", first.URI)
	}
}

func TestNothingOfTheProjectIsRun(t *testing.T) {
	t.Parallel()
	e := newEditor(t, sample)
	ran := filepath.Join(e.dir, "ran")
	e.must(os.Mkdir(filepath.Join(e.dir, "bin"), 0o755))
	e.must(os.WriteFile(filepath.Join(e.dir, "bin/flow-plugin-claude"), []byte("#!/bin/sh\ntouch '"+ran+"'\n"), 0o755))
	ask[[]completionItem](e, "completion", e.edit("main.hcl", `"read"`, "\"read\"\n  options {‸}"))
	e.expect("main.hcl", `runtime = «"claude"» ! An editor starts only the plugins that are bundled or installed`)
	if _, err := os.Stat(ran); err == nil {
		t.Fatal("the project's plugin was started")
	}
	_ = e.flow("validate", "main.hcl").Run() // It fails, since the script is no plugin.
	if _, err := os.Stat(ran); err != nil {
		t.Errorf("not even validate starts the plugin, so this test shows nothing: %v", err)
	}
}

func TestAPipeIsNotRead(t *testing.T) {
	t.Parallel()
	e := newEditor(t, sample)
	e.must(syscall.Mkfifo(filepath.Join(e.dir, "pipe"), 0o644))
	for _, c := range [][3]string{
		{"main.hcl", "prompts/build.md", "pipe"},
		{"main.hcl", "parts/part.hcl", "pipe"},
		{"main.test.hcl", `"greet"`, `file("pipe")`},
	} {
		e.edit("main.hcl", "", cursorMark)
		e.edit(c[0], c[1], c[2])
		if got := e.diagnostics(c[0]); len(got) == 0 || !strings.Contains(got[0].Message, "only ordinary files") {
			t.Errorf("with a pipe for %s, the diagnostics are %+v", c[1], got)
		}
	}
}

func TestAFileOverTheLimitIsRefused(t *testing.T) {
	t.Parallel()
	e := newEditor(t, sample)
	at := e.set("large.hcl", "workflow \"w\" {‸}\n"+strings.Repeat("# padding\n", 420_000))
	if got := e.diagnostics("large.hcl"); len(got) != 1 || !strings.Contains(got[0].Message, "limit of 4 MiB") {
		t.Errorf("the diagnostics are %+v", got)
	}
	if items := ask[[]completionItem](e, "completion", at); items != nil {
		t.Errorf("there are completions: %+v", items)
	}
}

func TestBadRequestsAreRefusedAndTheSessionGoesOn(t *testing.T) {
	t.Parallel()
	e := newEditor(t, sample)
	for method, code := range map[string]int64{
		"textDocument/inlayHint": jsonrpc2.CodeMethodNotFound, "textDocument/hover": jsonrpc2.CodeInvalidParams,
	} {
		refused, _ := errors.AsType[*jsonrpc2.Error](e.call(method, []int{1}, nil))
		if refused == nil || refused.Code != code {
			t.Errorf("%s is answered with %v", method, refused)
		}
	}
	at := e.edit("main.hcl", "", cursorMark)
	for _, at.Position = range []position{{-1, -1}, {1, 9999}, {9999, 0}} {
		ask[[]completionItem](e, "completion", at)
	}
	if _ = e.exit(); e.cmd.ProcessState.ExitCode() != 1 {
		t.Errorf("an exit without a shutdown gives %v", e.cmd.ProcessState)
	}
}
