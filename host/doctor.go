package host

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"

	"github.com/flow/flow/internal/engine/agent"
	"github.com/flow/flow/internal/engine/confine"
	"github.com/flow/flow/internal/engine/redact"
	"github.com/flow/flow/internal/plugin"
	"github.com/flow/flow/internal/plugin/launch"
	"github.com/flow/flow/internal/proc"
	"github.com/flow/flow/internal/proc/sandbox"
	"github.com/flow/flow/sdk"
)

// A Diagnosis says whether a plugin would work in the current directory.
type Diagnosis struct {
	Name        string `json:"name"`
	Kind        string `json:"kind"` // "runtime" or "producer"
	Version     string `json:"version"`
	Path        string `json:"path"` // empty for a bundled plugin
	Tool        string `json:"tool"`
	ToolVersion string `json:"tool_version"`

	// Ready means that the tool is installed, recent and has a credential. Only a call shows that to be valid.
	Ready   bool   `json:"ready"`
	Problem string `json:"problem"`
	Remedy  string `json:"remedy"`

	Model  string `json:"model"` // the tool's default
	Priced bool   `json:"priced"`
	// Sandbox is what confines a runtime's agent under write access: "own", the name of flow's, or nothing.
	Sandbox   string   `json:"sandbox"`
	Sandboxed bool     `json:"sandboxed"` // there is one
	Warnings  []string `json:"warnings"`
}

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

	diagnoses := make([]Diagnosis, len(names))
	var checks sync.WaitGroup
	for i, name := range names {
		checks.Go(func() { diagnoses[i] = diagnose(ctx, pool, executable, name, dir) })
	}
	checks.Wait()
	return diagnoses, context.Cause(ctx)
}

// diagnose checks a plugin with its tool's own configuration.
func diagnose(ctx context.Context, pool *proc.Pool, executable, name, dir string) Diagnosis {
	ctx, cancel := plugin.WithCheckTimeout(ctx, name)
	defer cancel()
	var health sdk.Health
	found, running, err := plugin.Open(ctx, pool, plugin.Query{Name: name, Executable: executable}, "")
	if err == nil {
		defer running.Close()
		health, err = examine(ctx, running, found, dir)
	}
	credentials := redact.InEnvironment(os.Environ())
	for _, variable := range slices.Concat(found.Description.Variables, health.Variables) {
		credentials = append(credentials, agent.Credential(variable, os.Getenv(variable.Name))...)
	}
	redactor := redact.New(credentials...)
	d := Diagnosis{
		Name:        name,
		Kind:        found.Description.Kind,
		Version:     found.Description.Version,
		Path:        found.Path,
		Tool:        found.Description.Tool.Name,
		ToolVersion: health.ToolVersion,
		Ready:       err == nil,
		Model:       health.Model,
		Priced:      health.Priced,
		Warnings:    append([]string{}, redactor.Texts(health.Warnings)...),
	}
	if d.Kind == plugin.Runtime {
		d.judgeSandbox(health)
	}
	if problem, ok := errors.AsType[*plugin.Problem](err); ok {
		d.Problem, d.Remedy = redactor.Text(problem.Cause), redactor.Text(problem.Remedy)
	} else if err != nil {
		d.Problem = redactor.Text(err.Error())
	}
	return d
}

func (d *Diagnosis) judgeSandbox(health sdk.Health) {
	if health.Sandboxed {
		d.Sandbox = "own"
	} else if err := confine.Available(`access "read" or "write"`); err != nil {
		d.Warnings = append(d.Warnings, err.Error())
	} else {
		d.Sandbox = sandbox.Name
	}
	d.Sandboxed = d.Sandbox != ""
}

func examine(ctx context.Context, running *launch.Plugin, found plugin.Described, dir string) (sdk.Health, error) {
	if slices.ContainsFunc(found.Description.Options, func(option sdk.Option) bool { return option.Required }) {
		return sdk.Health{}, nil // it can be checked only with a workflow's options
	}
	// Write access shows whether the sandbox works.
	settings := sdk.Settings{Dir: dir, Access: sdk.Write, MCPScope: sdk.ProfileScope}
	if levels := found.Description.Capabilities.Access; len(levels) > 0 && !slices.Contains(levels, sdk.Write) {
		settings.Access = levels[0]
	}
	health, err := running.Check(ctx, settings)
	if err != nil {
		return health, err
	}
	return health, found.Verdict(health, "")
}
