package host

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"

	"github.com/flow/flow/host/internal/agent"
	"github.com/flow/flow/host/internal/catalog"
	"github.com/flow/flow/internal/proc"
)

// A Diagnosis says whether a plugin would work in the current directory.
type Diagnosis struct {
	Name        string `json:"name"`
	Version     string `json:"version"`
	Path        string `json:"path"` // empty for a bundled plugin
	Tool        string `json:"tool"`
	ToolVersion string `json:"tool_version"`

	// Ready means that the tool is installed, recent and has a credential. Only a call shows that to be valid.
	Ready   bool   `json:"ready"`
	Problem string `json:"problem"`
	Remedy  string `json:"remedy"`

	Model     string   `json:"model"` // the tool's default
	Priced    bool     `json:"priced"`
	Sandboxed bool     `json:"sandboxed"`
	Warnings  []string `json:"warnings"`
}

// InstalledPlugins returns the names of the plugins that are files of their own.
func InstalledPlugins() []string { return catalog.Installed() }

// Diagnose checks the named plugins side by side, and spends nothing. Of the options it uses only Executable.
func Diagnose(ctx context.Context, names []string, options Options) ([]Diagnosis, error) {
	executable, err := options.executable()
	if err != nil {
		return nil, err
	}
	dir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	pool := proc.NewPool(executable, fmt.Sprint("doctor ", os.Getpid()))
	defer pool.Close()
	checker := agent.Checker{Pool: pool, Executable: executable, Dir: dir}

	diagnoses := make([]Diagnosis, len(names))
	var checks sync.WaitGroup
	for i, name := range names {
		checks.Go(func() { diagnoses[i] = diagnose(ctx, checker, name) })
	}
	checks.Wait()
	return diagnoses, context.Cause(ctx)
}

func diagnose(ctx context.Context, checker agent.Checker, name string) Diagnosis {
	found, err := checker.Examine(ctx, name)
	d := Diagnosis{
		Name:        name,
		Version:     found.Description.Version,
		Path:        found.Path,
		Tool:        found.Description.Tool.Name,
		ToolVersion: found.Health.ToolVersion,
		Ready:       err == nil,
		Model:       found.Health.Model,
		Priced:      found.Health.Priced,
		Sandboxed:   found.Health.Sandboxed,
		Warnings:    append([]string{}, found.Redactor.Texts(found.Health.Warnings)...),
	}
	if problem, ok := errors.AsType[*agent.Problem](err); ok {
		d.Problem, d.Remedy = found.Redactor.Text(problem.Cause), found.Redactor.Text(problem.Remedy)
	} else if err != nil {
		d.Problem = found.Redactor.Text(err.Error())
	}
	return d
}
