package lsp

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/sourcegraph/jsonrpc2"

	"github.com/flow/flow/internal/testing/flowtest"
)

func TestMain(m *testing.M) { os.Exit(flowtest.Main(m)) }

// An editor talks to a real flow lsp about the files in a folder of its own.
type editor struct {
	testing.TB
	dir       string
	env       []string
	cmd       *exec.Cmd
	conn      *jsonrpc2.Conn
	published chan publishParams
	versions  map[string]int // The open files have these, by name.
	texts     map[string]string
}

// newEditor opens a copy of a folder. The folder bin in it is on FLOW_PLUGIN_PATH.
func newEditor(t testing.TB, folder string) *editor {
	e := &editor{
		TB: t, dir: filepath.Join(t.TempDir(), "a pröject #1"), published: make(chan publishParams, 10_000),
		versions: map[string]int{}, texts: map[string]string{},
	}
	e.env = []string{"HOME=" + t.TempDir(), "PATH=/usr/bin:/bin", "FLOW_PLUGIN_PATH=bin"}
	e.must(os.CopyFS(e.dir, os.DirFS(folder)))
	e.cmd = e.flow("lsp", "--stdio")
	e.cmd.Stderr = os.Stderr
	in, err := e.cmd.StdinPipe()
	e.must(err)
	out, err := e.cmd.StdoutPipe()
	e.must(err)
	e.must(e.cmd.Start())
	stream := jsonrpc2.NewBufferedStream(struct {
		io.Reader
		io.WriteCloser
	}{out, in}, jsonrpc2.VSCodeObjectCodec{})
	e.conn = jsonrpc2.NewConn(context.Background(), stream, e)
	t.Cleanup(func() {
		if e.call("shutdown", nil, nil) == nil {
			e.must(e.exit())
		}
	})
	e.must(e.call("initialize", map[string]string{"rootUri": uriOf(e.dir)}, nil))
	e.notify("initialized", struct{}{})
	return e
}

// exit tells the server to end, and waits for that.
func (e *editor) exit() error {
	e.notify("exit", nil)
	<-e.conn.DisconnectNotify()
	return e.cmd.Wait()
}

func (e *editor) flow(args ...string) *exec.Cmd {
	cmd := exec.Command("flow", args...)
	cmd.Dir, cmd.Env = e.dir, e.env
	return cmd
}

func (e *editor) Handle(_ context.Context, _ *jsonrpc2.Conn, request *jsonrpc2.Request) {
	var params publishParams
	if err := json.Unmarshal(*request.Params, &params); err != nil {
		e.Error(err)
	}
	e.published <- params
}

func (e *editor) must(err error) {
	if e.Helper(); err != nil {
		e.Fatal(err)
	}
}

func (e *editor) call(method string, params, result any) error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	return e.conn.Call(ctx, method, params, result)
}

func (e *editor) notify(method string, params any) {
	e.must(e.conn.Notify(context.Background(), method, params))
}

func (e *editor) uri(name string) string { return uriOf(filepath.Join(e.dir, name)) }

// text returns a file as the editor has it.
func (e *editor) text(name string) string {
	if text, open := e.texts[name]; open {
		return text
	}
	content, err := os.ReadFile(filepath.Join(e.dir, name))
	e.must(err)
	return string(content)
}

const cursorMark = "‸"

// set gives a file a text, without saving it. The parameters that it returns have the cursor where the text has a ‸.
func (e *editor) set(name, text string) documentParams {
	before, after, _ := strings.Cut(text, cursorMark)
	e.versions[name]++
	e.texts[name] = before + after
	doc := map[string]any{"uri": e.uri(name), "version": e.versions[name]}
	if e.versions[name] == 1 {
		doc["text"] = e.texts[name]
		e.notify("textDocument/didOpen", map[string]any{"textDocument": doc})
	} else {
		changes := []map[string]string{{"text": e.texts[name]}}
		e.notify("textDocument/didChange", map[string]any{"textDocument": doc, "contentChanges": changes})
	}
	var params documentParams
	line := before[strings.LastIndex(before, "\n")+1:]
	params.TextDocument.URI = e.uri(name)
	params.Position = position{strings.Count(before, "\n"), len(utf16.Encode([]rune(line)))}
	return params
}

// edit sets a file to what the disk has, with one part replaced. Without old, the replacement only places the cursor.
func (e *editor) edit(name, old, replacement string) documentParams {
	e.Helper()
	delete(e.texts, name)
	if old == "" {
		old = strings.Replace(replacement, cursorMark, "", 1)
	}
	if !strings.Contains(e.text(name), old) {
		e.Fatalf("%s has no %q", name, old)
	}
	return e.set(name, strings.Replace(e.text(name), old, replacement, 1))
}

func ask[R any](e *editor, method string, params documentParams) (result R) {
	e.Helper()
	e.must(e.call("textDocument/"+method, params, &result))
	return result
}

// diagnostics waits for the next that are published for the latest version of a file.
func (e *editor) diagnostics(name string) []diagnostic {
	e.Helper()
	for {
		select {
		case p := <-e.published:
			if p.URI == e.uri(name) && p.Version == e.versions[name] {
				return p.Diagnostics
			}
		case <-time.After(time.Minute):
			e.Fatalf("no diagnostics have come for %s", name)
		}
	}
}

// split cuts a text at the two ends of a span. It counts for itself, so that it can disagree with the server.
func split(text string, s span) (before, within, after string) {
	units, lines := utf16.Encode([]rune(text)), strings.SplitAfter(text, "\n")
	index := func(p position) int { return len(utf16.Encode([]rune(strings.Join(lines[:p.Line], "")))) + p.Character }
	start, end := index(s.Start), index(s.End)
	return string(utf16.Decode(units[:start])), string(utf16.Decode(units[start:end])), string(utf16.Decode(units[end:]))
}

func apply(text string, edit textEdit) string {
	before, _, after := split(text, edit.Range)
	return before + edit.NewText + after
}

// show writes a location as its file's name and its line, with the range in «».
func (e *editor) show(l location) string {
	name, err := filepath.Rel(e.dir, pathOf(l.URI))
	e.must(err)
	before, within, after := split(e.text(name), l.Range)
	after, _, _ = strings.Cut(after, "\n")
	return name + ": " + strings.TrimSpace(before[strings.LastIndex(before, "\n")+1:]+"«"+within+"»"+after)
}
