package codex

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/flow/flow/sdk"
)

// A machine is the user's own configuration of Codex, as it applies in one
// directory. The fields that can hold a credential are never decoded.
type machine struct {
	Model        string              `json:"model"`
	Provider     string              `json:"model_provider"`
	Providers    map[string]endpoint `json:"model_providers"`
	Instructions string              `json:"developer_instructions"`
	MCPServers   map[string]endpoint `json:"mcp_servers"`
	Sandbox      struct {
		WritableRoots []string `json:"writable_roots"`
	} `json:"sandbox_workspace_write"`
}

// An endpoint is a provider or an MCP server.
type endpoint struct {
	Name            string            `json:"name"` // A provider has one if the user has defined it.
	Retries         *int              `json:"request_max_retries"`
	TokenVariable   string            `json:"bearer_token_env_var"`
	KeyVariable     string            `json:"env_key"`
	HeaderVariables map[string]string `json:"env_http_headers"`
}

func (s *server) readMachine(ctx context.Context, dir string) (machine, error) {
	var read struct{ Config machine }
	err := s.Call(ctx, "config/read", object{"cwd": dir}, &read)
	read.Config.Provider = cmp.Or(read.Config.Provider, "openai")
	return read.Config, err
}

// variables returns those that the providers and MCP servers name. Commands inherit them, whichever is in use.
func (m machine) variables(settings sdk.Settings) []sdk.Variable {
	var variables []sdk.Variable
	for _, endpoints := range []map[string]endpoint{m.Providers, m.MCPServers} {
		for _, id := range slices.Sorted(maps.Keys(endpoints)) {
			e := endpoints[id]
			if name := cmp.Or(e.KeyVariable, e.TokenVariable); name != "" {
				variables = append(variables, sdk.Variable{Name: name, Credential: true})
			}
			for _, header := range slices.Sorted(maps.Keys(e.HeaderVariables)) {
				variables = append(variables, settings.HeaderVariable(header, e.HeaderVariables[header]))
			}
		}
	}
	return variables
}

// signIn fails unless the CLI has a credential. Only a turn can tell whether that is valid.
func (s *server) signIn(ctx context.Context, settings sdk.Settings, m machine) error {
	if name := m.Providers[m.Provider].KeyVariable; name != "" {
		if settings.Getenv(name) == "" {
			return signedOut(fmt.Sprintf("codex's provider %q has no key", m.Provider), "set "+name)
		}
		return nil
	}
	var status struct {
		Account            *struct{}
		RequiresOpenaiAuth bool
	}
	if err := s.Call(ctx, "account/read", object{}, &status); err != nil || !status.RequiresOpenaiAuth {
		return err
	}
	if key := settings.Getenv(keyVariable); key != "" { // only `codex exec` reads it by itself
		return s.Call(ctx, "account/login/start", object{"type": "apiKey", "apiKey": key}, nil)
	}
	if status.Account == nil {
		return signedOut("codex is not signed in", "run `codex login`, or set "+keyVariable)
	}
	return nil
}

func signedOut(problem, remedy string) error {
	return &obstacle{problem: &sdk.Failure{Kind: sdk.Auth, Message: problem}, remedy: remedy}
}
