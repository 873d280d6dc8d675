package agent

import (
	"cmp"
	"maps"
	"os"
	"slices"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/host/internal/catalog"
	"github.com/flow/flow/host/internal/redact"
	"github.com/flow/flow/host/workflow"
	"github.com/flow/flow/sdk"
)

// A Runtime is a plugin as the checks before the run found it.
type Runtime struct {
	catalog.Described

	stages   []string              // that use it
	health   map[string]sdk.Health // by stage
	warnings []string
}

// Runtimes are a run's, by name.
type Runtimes map[string]*Runtime

// Records returns the runtimes as a launch event holds them.
func (runtimes Runtimes) Records(redactor *redact.Redactor) []event.Plugin {
	var records []event.Plugin
	for _, name := range slices.Sorted(maps.Keys(runtimes)) {
		r := runtimes[name]
		records = append(records, event.Plugin{
			Name:        name,
			Version:     r.Description.Version,
			Path:        r.Path,
			Tool:        r.Description.Tool.Name,
			ToolVersion: r.health[r.stages[0]].ToolVersion,
			Warnings:    redactor.Texts(slices.Compact(slices.Sorted(slices.Values(r.warnings)))),
		})
	}
	return records
}

// Variables returns the names of the set variables that the runtimes read, and
// the values of those that are credentials.
func (runtimes Runtimes) Variables(binding *workflow.Binding) (names []string, credentials []redact.Secret) {
	for _, r := range runtimes {
		for _, stage := range r.stages {
			for _, variable := range slices.Concat(r.Description.Variables, r.health[stage].Variables) {
				// A stage may override the machine's value, and other stages still see that.
				machine, own := os.Getenv(variable.Name), binding.Agents[stage].Env[variable.Name]
				if cmp.Or(own, machine) != "" {
					names = append(names, variable.Name)
				}
				credentials = slices.Concat(credentials, Credential(variable, machine), Credential(variable, own))
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names), credentials
}

// Credential returns a variable's value if it is to be redacted.
func Credential(variable sdk.Variable, text string) []redact.Secret {
	if !variable.Credential || len(text) < redact.MinCredentialLength {
		return nil
	}
	return []redact.Secret{{Name: variable.Name, Value: text}}
}
