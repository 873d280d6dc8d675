package lsp

import (
	"context"
	"io/fs"
	"slices"
	"sync"

	"github.com/sourcegraph/jsonrpc2"

	"github.com/flow/flow/internal/lang/check"
)

// A reporter checks documents in the background, and publishes their diagnostics.
// Changes that come during a check lead to one more check, however many they are.
type reporter struct {
	plugins check.Describer
	wake    chan struct{}

	mu      sync.Mutex
	open    workspace
	changes []string // These paths have changed since the last round of checks began.
}

// A report is what was last published for a document, and the files that this depends on.
type report struct {
	uri     string
	version int
	read    map[string]bool
}

func newReporter(plugins check.Describer) *reporter {
	return &reporter{plugins: plugins, wake: make(chan struct{}, 1)}
}

func (r *reporter) changed(open workspace, paths ...string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.open, r.changes = open, append(r.changes, paths...)
	select {
	case r.wake <- struct{}{}:
	default:
	}
}

func (r *reporter) takeChanges() (workspace, []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	changes := r.changes
	r.changes = nil
	return r.open, slices.Compact(changes)
}

func (r *reporter) run(ctx context.Context, conn *jsonrpc2.Conn) {
	reports := map[string]report{}
	publish := func(to report, diagnostics []diagnostic) {
		params := publishParams{to.uri, to.version, append([]diagnostic{}, diagnostics...)}
		_ = conn.Notify(ctx, "textDocument/publishDiagnostics", params) // It fails only once the editor has gone.
	}
	for {
		select {
		case <-ctx.Done():
			return
		case <-r.wake:
		}
		open, changes := r.takeChanges()
		for _, path := range affected(changes, reports) {
			if d := open[path]; d != nil && d.kind != foreignFile && ctx.Err() == nil {
				files := watchedFiles{open, map[string]bool{}}
				reports[path] = report{d.uri, d.version, files.read}
				publish(reports[path], diagnose(d, files, r.plugins))
			} else if last, reported := reports[path]; reported {
				delete(reports, path)
				publish(last, nil)
			}
		}
	}
}

// affected returns the changed paths, and then those of the documents that have read any of them.
func affected(changes []string, reports map[string]report) (paths []string) {
	for _, path := range changes {
		if !slices.Contains(paths, path) {
			paths = append(paths, path)
		}
	}
	for path, last := range reports {
		if !slices.Contains(paths, path) && slices.ContainsFunc(changes, func(c string) bool { return last.read[c] }) {
			paths = append(paths, path)
		}
	}
	return paths
}

// watchedFiles notes which paths a check asks for, whether or not they exist.
type watchedFiles struct {
	workspace
	read map[string]bool
}

func (w watchedFiles) Open(path string) (fs.File, error) {
	w.read[path] = true
	return w.workspace.Open(path)
}

func (w watchedFiles) Stat(path string) (fs.FileInfo, error) {
	w.read[path] = true
	return w.workspace.Stat(path)
}
