// Package validate finds the mistakes in workflows without their inputs, for flow validate and flow lsp.
package validate

import (
	"context"
	"regexp"
	"sync"

	"github.com/flow/flow/internal/lang"
	"github.com/flow/flow/internal/lang/check"
	"github.com/flow/flow/internal/lang/config"
)

// A Result is what is wrong with one workflow's file.
type Result struct {
	Path string
	// Err is nil for a valid file. Mistakes in the file are a [*config.Error].
	Err error
}

// Files validates each file on the disk. executable is the absolute path of the flow program.
func Files(ctx context.Context, paths []string, executable string) ([]Result, error) {
	plugins := NewPlugins(executable)
	defer plugins.Close()
	results := make([]Result, len(paths))
	for i, path := range paths {
		results[i] = Result{Path: path, Err: File(config.Disk, path, plugins.Describer(ctx))}
	}
	return results, context.Cause(ctx)
}

// File loads a workflow, and holds its constant settings to what their plugins declare. It needs no input,
// and starts no plugin's tool.
func File(files config.FileSystem, path string, plugins check.Describer) error {
	w, err := lang.Read(files, path)
	if err != nil {
		return err
	}
	return check.Plugins(w, plugins)
}

var workflowHeader = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^\x{FEFF}?[ \t]*workflow[ \t]*["{\pL]`)
})

// IsWorkflow tells a workflow from the HCL of other tools. It goes by the text, which need not parse.
func IsWorkflow(text []byte) bool { return workflowHeader().Match(text) }
