// Package lsp is the language server behind flow lsp. It knows the protocol and where a cursor is, and leaves the
// language to others: the schema says what a block holds, the checks infer types, and validate finds the mistakes.
package lsp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"runtime/debug"
	"sync"

	"github.com/sourcegraph/jsonrpc2"

	"github.com/flow/flow/internal/lang/check"
	"github.com/flow/flow/internal/validate"
	"github.com/flow/flow/internal/version"
)

// Options tell the server about the flow that it is part of.
type Options struct {
	Executable string   // It is the absolute path of the flow program.
	Bundled    []string // These are the names of the plugins in it.
}

// ErrNoShutdown means that the editor has gone without ending the session as the protocol says.
var ErrNoShutdown = errors.New("the editor has gone without asking flow lsp to shut down")

// A server handles one message at a time, in order. Only its reporter works in the background.
type server struct {
	Options
	plugins  *validate.Plugins
	reporter *reporter
	open     workspace

	folders               []string // The editor has these open.
	snippets              bool     // The editor can expand them.
	initialized, shutDown bool
}

// Serve talks to one editor until that ends the session, and then closes the stream.
func Serve(ctx context.Context, stream io.ReadWriteCloser, options Options) error {
	plugins := validate.NewPlugins(options.Executable)
	plugins.OnlyInstalled = true
	defer plugins.Close()

	ctx, cancel := context.WithCancel(ctx)
	s := &server{Options: options, plugins: plugins, reporter: newReporter(plugins.Describer(ctx))}
	var handling sync.Mutex
	handle := func(ctx context.Context, conn *jsonrpc2.Conn, request *jsonrpc2.Request) (result any, err error) {
		handling.Lock()
		defer handling.Unlock()
		defer survivePanic(func(message string) { err = refusal(jsonrpc2.CodeInternalError, "%s", message) })
		return s.handle(ctx, conn, request)
	}
	conn := jsonrpc2.NewConn(ctx, jsonrpc2.NewBufferedStream(stream, jsonrpc2.VSCodeObjectCodec{}),
		jsonrpc2.HandlerWithError(handle).SuppressErrClosed())

	var reporting sync.WaitGroup
	reporting.Go(func() { s.reporter.run(ctx, conn) })
	<-conn.DisconnectNotify()
	cancel()
	reporting.Wait()

	handling.Lock()
	defer handling.Unlock()
	if !s.shutDown {
		return ErrNoShutdown
	}
	return nil
}

// survivePanic keeps a fault of flow at one half-written file from ending the editor's session.
func survivePanic(report func(message string)) {
	if cause := recover(); cause != nil {
		log.Printf("%v\n%s", cause, debug.Stack())
		report(fmt.Sprintf("flow has failed on this file, and the editor's log says where: %v", cause))
	}
}

func refusal(code int64, format string, args ...any) error {
	return &jsonrpc2.Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

func (s *server) handle(ctx context.Context, conn *jsonrpc2.Conn, request *jsonrpc2.Request) (any, error) {
	switch {
	case request.Method == "exit":
		return nil, conn.Close()
	case request.Method == "initialize":
		return s.initialize(request)
	case !s.initialized:
		return nil, refusal(codeNotInitialized, "the first request must be initialize")
	case s.shutDown:
		return nil, refusal(jsonrpc2.CodeInvalidRequest, "the server has been shut down")
	case request.Method == "shutdown":
		s.shutDown = true
		return nil, nil
	case request.Notif:
		return nil, s.notice(request)
	}
	answer := answerTo(request.Method)
	if answer == nil {
		return nil, refusal(jsonrpc2.CodeMethodNotFound, "flow lsp does not offer %s", request.Method)
	}
	params, err := paramsOf[documentParams](request)
	if err != nil {
		return nil, err
	}
	doc := s.open[pathOf(params.TextDocument.URI)]
	if doc == nil || doc.kind == foreignFile || doc.tooLarge() {
		return nil, nil
	}
	result, err := answer(&query{
		server: s, describer: s.plugins.Describer(ctx), params: params,
		file: newProject(s.open).fileAt(doc.path), offset: doc.offset(params.Position),
	})
	if err != nil {
		return nil, refusal(codeRequestFailed, "%s", err)
	}
	return result, nil
}

// A query is one request about a document, with the place of the cursor if it has one.
type query struct {
	server    *server
	describer check.Describer
	params    documentParams
	file      *file
	offset    int
}

// answerTo returns nil for a method that the server does not have.
func answerTo(method string) func(*query) (any, error) {
	switch method {
	case "textDocument/completion":
		return func(q *query) (any, error) { return q.complete(), nil }
	case "textDocument/hover":
		return func(q *query) (any, error) { return q.hover(), nil }
	case "textDocument/definition":
		return func(q *query) (any, error) { return q.definition(), nil }
	case "textDocument/references":
		return func(q *query) (any, error) { return q.references(), nil }
	case "textDocument/prepareRename":
		return func(q *query) (any, error) { return q.prepareRename() }
	case "textDocument/rename":
		return func(q *query) (any, error) { return q.rename() }
	case "textDocument/formatting":
		return func(q *query) (any, error) { return format(q.server.open, q.file.document) }
	case "textDocument/documentSymbol":
		return func(q *query) (any, error) { return q.file.top().outline(), nil }
	}
	return nil
}

func paramsOf[P any](request *jsonrpc2.Request) (params P, err error) {
	if request.Params == nil {
		return params, refusal(jsonrpc2.CodeInvalidParams, "%s needs parameters", request.Method)
	}
	if err := json.Unmarshal(*request.Params, &params); err != nil {
		return params, refusal(jsonrpc2.CodeInvalidParams, "the parameters of %s do not fit: %v", request.Method, err)
	}
	return params, nil
}

func (s *server) initialize(request *jsonrpc2.Request) (any, error) {
	params, err := paramsOf[initializeParams](request)
	if err != nil {
		return nil, err
	}
	s.initialized, s.snippets = true, params.Capabilities.TextDocument.Completion.CompletionItem.SnippetSupport
	for _, folder := range params.WorkspaceFolders {
		s.folders = append(s.folders, pathOf(folder.URI))
	}
	if s.folders == nil && params.RootURI != "" {
		s.folders = []string{pathOf(params.RootURI)}
	}
	return struct {
		Capabilities json.RawMessage   `json:"capabilities"`
		ServerInfo   map[string]string `json:"serverInfo"`
	}{json.RawMessage(capabilities), map[string]string{"name": "flow", "version": version.Flow}}, nil
}

// notice follows the editor's documents. The protocol lets a server pass over the notifications that it does not know.
func (s *server) notice(request *jsonrpc2.Request) error {
	params, err := paramsOf[documentParams](request)
	given := params.TextDocument
	path := pathOf(given.URI)
	switch request.Method {
	case "textDocument/didOpen":
		if err == nil {
			s.open = s.open.with(newDocument(given.URI, given.Version, []byte(given.Text)))
			s.reporter.changed(s.open, path)
		}
	case "textDocument/didChange":
		if changes := params.ContentChanges; s.open[path] != nil && len(changes) > 0 {
			s.open = s.open.with(s.open[path].edited(given.Version, []byte(changes[len(changes)-1].Text)))
			s.reporter.changed(s.open, path)
		}
	case "textDocument/didClose":
		s.open = s.open.without(path)
		s.reporter.changed(s.open, path)
	case "textDocument/didSave", "workspace/didChangeWatchedFiles":
		s.reporter.changed(s.open, s.open.paths()...) // Files that no editor has open may have changed too.
	default:
		return nil
	}
	return err
}
