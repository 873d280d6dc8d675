package agent

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/engine/redact"
	"github.com/flow/flow/internal/lang/config"
	"github.com/flow/flow/internal/lang/eval"
	"github.com/flow/flow/internal/plugin"
	"github.com/flow/flow/sdk"
)

// A Runtime is a plugin as the checks before the run found it.
type Runtime struct {
	plugin.Described

	agents   []*eval.Settings // that use it
	health   []sdk.Health     // of each of the agents, once they are checked
	warnings []string
	wanted   config.Plugin
	memory   memory

	mu     sync.Mutex
	chosen map[choiceKey]sdk.Health // of the agents that were checked as the run went
}

// healthOf returns what the check of an agent's settings found.
func (r *Runtime) healthOf(agent *eval.Settings) sdk.Health {
	if health, checked := r.chosenHealth(agent); checked {
		return health
	}
	if i := agent.Among(r.agents); i >= 0 && i < len(r.health) {
		return r.health[i]
	}
	return sdk.Health{}
}

// describeFor returns the runtime's description, less what the check of an agent's settings found lacking.
func (r *Runtime) describeFor(agent *eval.Settings) sdk.Description {
	description := r.Description.Description
	description.Capabilities = description.Capabilities.Without(r.healthOf(agent).Lacks)
	return description
}

// Runtimes are a run's, by name.
type Runtimes map[string]*Runtime

// Records returns the runtimes as a launch event holds them.
func (runtimes Runtimes) Records() []event.Plugin {
	var records []event.Plugin
	for _, name := range slices.Sorted(maps.Keys(runtimes)) {
		r := runtimes[name]
		records = append(records, event.Plugin{
			Name:        name,
			Version:     r.Description.Version,
			Path:        r.Path,
			Tool:        r.Description.Tool.Name,
			ToolVersion: r.healthOf(r.agents[0]).ToolVersion,
			Warnings:    slices.Compact(slices.Sorted(slices.Values(r.warnings))),
		})
	}
	return records
}

// Fit does for a subflow's agents, now that it has all its input, what the checks before the run did.
func (runtimes Runtimes) Fit(agents []*eval.Settings) error {
	for _, agent := range agents {
		r := runtimes[agent.Runtime]
		if r == nil {
			return fmt.Errorf("the runtime %s was not among those that were checked at launch", agent.Runtime)
		}
		if err := agent.Fit(r.describeFor(agent)); err != nil {
			return err
		}
	}
	return nil
}

// Variables returns the names of the set variables that the runtimes read, and
// the values of those that are credentials.
func (runtimes Runtimes) Variables() (names []string, credentials []redact.Secret) {
	for _, r := range runtimes {
		for _, agent := range r.agents {
			for _, variable := range slices.Concat(r.Description.Variables, r.healthOf(agent).Variables) {
				// A stage may override the machine's value, and other stages still see that.
				machine, own := os.Getenv(variable.Name), agent.Env[variable.Name]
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
