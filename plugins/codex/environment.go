package codex

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/flow/flow/sdk"
)

const keyVariable = "CODEX_API_KEY"

var declaredVariables = []sdk.Variable{
	{Name: keyVariable, Credential: true},
	{Name: "CODEX_ACCESS_TOKEN", Credential: true},
	{Name: "CODEX_CONNECTORS_TOKEN", Credential: true},
	{Name: "OPENAI_API_KEY", Credential: true},
	{Name: "AWS_BEARER_TOKEN_BEDROCK", Credential: true},
	{Name: "AWS_CONTAINER_AUTHORIZATION_TOKEN", Credential: true},
	{Name: "AWS_SECRET_ACCESS_KEY", Credential: true},
	{Name: "AWS_SESSION_TOKEN", Credential: true},

	{Name: "CODEX_CA_CERTIFICATE"},
	{Name: "CODEX_HOME"},
	{Name: "OPENAI_ORGANIZATION"},
	{Name: "OPENAI_PROJECT"},
}

// outerVariables describe a Codex that started flow, and would be false of the one that flow starts.
var outerVariables = sdk.NamePatterns{
	"CODEX_INTERNAL_ORIGINATOR_OVERRIDE",
	"CODEX_PERMISSION_PROFILE",
	"CODEX_SANDBOX",
	"CODEX_SANDBOX_NETWORK_DISABLED",
	"CODEX_SESSION_ID",
	"CODEX_THREAD_ID",
	"CODEX_VERSION",
}

// commandVariables returns what commands get even if Codex is configured to pass on few variables.
func (p profile) commandVariables(tempDir string) (map[string]string, error) {
	// In the sandbox, a bash at the first level believes that it serves a remote login, and reads .bashrc.
	variables := map[string]string{"SHLVL": "1"}
	for name, value := range p.Env {
		if name != "PATH" && !outerVariables.Match(name) { // Codex adds its own tools to PATH
			variables[name] = value
		}
	}
	if p.Getenv(sdk.GroupsFileVariable) == "" {
		return variables, nil
	}
	script := filepath.Join(tempDir, ".zshenv")
	variables["BASH_ENV"], variables["ZDOTDIR"] = script, tempDir
	return variables, os.WriteFile(script, []byte(p.registration()), 0o600)
}

// registration is a start-up file for bash and zsh. The shell of each command leads a
// process group, which it tells flow about before it turns to the user's own file.
func (p profile) registration() string {
	quoted := func(name string) string { return sdk.ShellQuote(p.Getenv(name)) }
	return fmt.Sprintf(`{ echo $$ >>%s; } 2>/dev/null
BASH_ENV=%s ZDOTDIR=%s
[ -n "$ZDOTDIR" ] || unset ZDOTDIR
if [ -n "$ZSH_VERSION" ]; then flow_rc=${ZDOTDIR:-$HOME}/.zshenv; else flow_rc=$BASH_ENV; fi
if [ -r "$flow_rc" ]; then . "$flow_rc"; fi
`, quoted(sdk.GroupsFileVariable), quoted("BASH_ENV"), quoted("ZDOTDIR"))
}
