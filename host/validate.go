package host

import (
	"context"
	"fmt"
	"os"

	"github.com/flow/flow/host/internal/catalog"
	"github.com/flow/flow/host/workflow"
	"github.com/flow/flow/internal/proc"
	"github.com/flow/flow/sdk"
)

// A Validation is what is wrong with one workflow's file.
type Validation struct {
	Path string
	// Err is nil for a valid file. Mistakes in the file are a [*workflow.Error].
	Err error
}

// Validate loads each file, and holds its constant settings to what their plugins declare.
// It needs no input, and starts no plugin's tool. Of the options it uses only Executable.
func Validate(ctx context.Context, paths []string, options Options) ([]Validation, error) {
	executable, err := options.executable()
	if err != nil {
		return nil, err
	}
	pool := proc.NewPool(executable, fmt.Sprint("validate ", os.Getpid()))
	defer pool.Close()
	answers := map[catalog.Query]description{}
	plugins := describer(func(name, kind string, wanted map[string]workflow.Plugin) (sdk.Description, error) {
		query := catalog.Query{Name: name, Version: wanted[name].Version, Executable: executable}
		if answers[query].kind != kind {
			answers[query] = describe(ctx, pool, query, kind)
		}
		return answers[query].Description, answers[query].err
	})

	validations := make([]Validation, len(paths))
	for i, path := range paths {
		w, err := Load(path)
		if err == nil {
			err = w.Validate(plugins)
		}
		validations[i] = Validation{Path: path, Err: err}
	}
	return validations, context.Cause(ctx)
}

// A description is a plugin's answer, when it was asked as one kind.
type description struct {
	sdk.Description
	kind string
	err  error
}

func describe(ctx context.Context, pool *proc.Pool, query catalog.Query, kind string) description {
	ctx, cancel := catalog.WithCheckTimeout(ctx, query.Name)
	defer cancel()
	found, plugin, err := catalog.Open(ctx, pool, query, kind)
	if err != nil {
		return description{kind: kind, err: err}
	}
	defer plugin.Close()
	return description{found.Description.Description, kind, found.Require(query.Version)}
}

type describer func(name, kind string, wanted map[string]workflow.Plugin) (sdk.Description, error)

func (d describer) Runtime(name string, wanted map[string]workflow.Plugin) (sdk.Description, error) {
	return d(name, catalog.Runtime, wanted)
}

func (d describer) Producer(name string, wanted map[string]workflow.Plugin) (sdk.Description, error) {
	return d(catalog.ProducerPrefix+name, catalog.Producer, wanted)
}
