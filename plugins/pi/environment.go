package pi

import (
	"cmp"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/flow/flow/sdk"
)

// Pi knows some forty providers. Check adds the key of every other one that is set.
var declaredVariables = []sdk.Variable{
	{Name: "ANTHROPIC_API_KEY", Credential: true},
	{Name: "ANTHROPIC_AUTH_TOKEN", Credential: true},
	{Name: "ANTHROPIC_OAUTH_TOKEN", Credential: true},
	{Name: "AWS_BEARER_TOKEN_BEDROCK", Credential: true},
	{Name: "AWS_CONTAINER_AUTHORIZATION_TOKEN", Credential: true},
	{Name: "AWS_SECRET_ACCESS_KEY", Credential: true},
	{Name: "AWS_SESSION_TOKEN", Credential: true},
	{Name: "AZURE_OPENAI_API_KEY", Credential: true},
	{Name: "GEMINI_API_KEY", Credential: true},
	{Name: "OPENAI_API_KEY", Credential: true},
	{Name: "OPENROUTER_API_KEY", Credential: true},

	{Name: "AWS_PROFILE"},
	{Name: "AWS_REGION"},
	{Name: "GOOGLE_APPLICATION_CREDENTIALS"},
	{Name: "PI_CACHE_RETENTION"},
	{Name: "PI_CODING_AGENT_DIR"},
	{Name: "PI_CODING_AGENT_SESSION_DIR"},
	{Name: "PI_OFFLINE"},
}

// variables returns the undeclared variables that Pi's providers and MCP servers read.
func (r report) variables(settings sdk.Settings) []sdk.Variable {
	credential := map[string]bool{}
	for _, source := range r.KeySources {
		credential[source] = true
	}
	for _, ref := range r.References {
		credential[ref.Variable] = credential[ref.Variable] || settings.HeaderVariable(ref.Field, ref.Variable).Credential
	}
	isName := regexp.MustCompile(`^\w+$`).MatchString // Pi describes some sources in words
	var variables []sdk.Variable
	for _, name := range slices.Sorted(maps.Keys(credential)) {
		if isName(name) && !slices.ContainsFunc(declaredVariables, func(v sdk.Variable) bool { return v.Name == name }) {
			variables = append(variables, sdk.Variable{Name: name, Credential: credential[name]})
		}
	}
	return variables
}

// outerVariables describe a Pi that started flow. Extensions and MCP servers would take them for facts about this one.
var outerVariables = sdk.NamePatterns{
	"PI_SESSION_ID", "PI_SESSION_FILE", "PI_PROVIDER", "PI_MODEL", "PI_REASONING_LEVEL", jobVariable, serversVariable,
}

// agentDir holds Pi's settings, its sign-in and, by default, its conversations.
func agentDir(settings sdk.Settings) string {
	return expandHome(settings, cmp.Or(settings.Getenv("PI_CODING_AGENT_DIR"), "~/.pi/agent"))
}

func expandHome(settings sdk.Settings, path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return filepath.Join(settings.Getenv("HOME"), rest)
	}
	return path
}

// statePaths are where Pi keeps its conversations and its sign-in. A confined Pi could not make these folders.
func (r report) statePaths(settings sdk.Settings) (paths []string, err error) {
	sessions := expandHome(settings, cmp.Or(settings.Getenv("PI_CODING_AGENT_SESSION_DIR"), r.SessionDir))
	for _, dir := range []string{agentDir(settings), sessions} {
		if filepath.IsAbs(dir) { // Any other is in the work, where the access decides.
			paths, err = append(paths, dir), errors.Join(err, os.MkdirAll(dir, 0o700))
		}
	}
	return append(paths, settings.CloudSignInPaths()...), err
}
