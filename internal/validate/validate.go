// Package validate finds the mistakes in workflows without their inputs, for flow validate.
package validate

import (
	"context"
	"fmt"
	"os"

	"github.com/flow/flow/internal/lang"
	"github.com/flow/flow/internal/lang/check"
	"github.com/flow/flow/internal/lang/config"
	"github.com/flow/flow/internal/plugin"
	"github.com/flow/flow/internal/proc"
	"github.com/flow/flow/sdk"
)

// A Result is what is wrong with one workflow's file.
type Result struct {
	Path string
	// Err is nil for a valid file. Mistakes in the file are a [*config.Error].
	Err error
}

// Files loads each file, and holds its constant settings to what their plugins declare. It needs no input,
// and starts no plugin's tool. executable is the absolute path of the flow program.
func Files(ctx context.Context, paths []string, executable string) ([]Result, error) {
	pool := proc.NewPool(executable, fmt.Sprint("validate ", os.Getpid()))
	defer pool.Close()
	answers := map[plugin.Query]description{}
	plugins := describer(func(name, kind string, wanted map[string]config.Plugin) (sdk.Description, error) {
		query := plugin.Query{Name: name, Version: wanted[name].Version, Executable: executable}
		if answers[query].kind != kind {
			answers[query] = describe(ctx, pool, query, kind)
		}
		return answers[query].Description, answers[query].err
	})

	results := make([]Result, len(paths))
	for i, path := range paths {
		w, err := lang.Load(path)
		if err == nil {
			err = check.Plugins(w, plugins)
		}
		results[i] = Result{Path: path, Err: err}
	}
	return results, context.Cause(ctx)
}

// A description is a plugin's answer, when it was asked as one kind.
type description struct {
	sdk.Description
	kind string
	err  error
}

func describe(ctx context.Context, pool *proc.Pool, query plugin.Query, kind string) description {
	ctx, cancel := plugin.WithCheckTimeout(ctx, query.Name)
	defer cancel()
	found, running, err := plugin.Open(ctx, pool, query, kind)
	if err != nil {
		return description{kind: kind, err: err}
	}
	defer running.Close()
	return description{found.Description.Description, kind, found.Require(query.Version)}
}

type describer func(name, kind string, wanted map[string]config.Plugin) (sdk.Description, error)

func (d describer) Runtime(name string, wanted map[string]config.Plugin) (sdk.Description, error) {
	return d(name, plugin.Runtime, wanted)
}

func (d describer) Producer(name string, wanted map[string]config.Plugin) (sdk.Description, error) {
	return d(plugin.ProducerPrefix+name, plugin.Producer, wanted)
}
