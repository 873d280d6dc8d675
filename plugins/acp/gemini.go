package acp

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/flow/flow/sdk"
)

// Gemini returns the runtime "gemini", which drives Gemini CLI.
// It does not attach, since a conversation that the CLI has resumed on a terminal may no longer load over ACP.
func Gemini() sdk.Runtime {
	return preset{
		name: "gemini",
		tool: sdk.Tool{Name: "gemini", Version: ">= 0.72.0", Install: "npm install -g @google/gemini-cli"},
		variables: []sdk.Variable{
			{Name: "GEMINI_API_KEY", Credential: true},
			{Name: "GOOGLE_API_KEY", Credential: true},
			{Name: "GOOGLE_CLOUD_ACCESS_TOKEN", Credential: true},
			{Name: "GEMINI_CLI_HOME"},
			{Name: "GEMINI_MODEL"},
			{Name: "GOOGLE_APPLICATION_CREDENTIALS"},
			{Name: "GOOGLE_CLOUD_PROJECT"},
			{Name: "GOOGLE_GEMINI_BASE_URL"},
		},
		can:             sdk.Capabilities{Tokens: true, Writable: true, Wrapper: true, Forks: true},
		signIn:          "run `gemini` and sign in, or set GEMINI_API_KEY",
		projectFiles:    []string{".gemini"},
		forgetsOnCancel: true,
		newDriver:       func(c *call) driver { return &gemini{standard: standard{call: c}} },
	}
}

// outerGemini describes a Gemini CLI that has started flow. Another would refuse to start inside it.
var outerGemini = sdk.NamePatterns{"GEMINI_CLI", "GEMINI_CLI_IN_SHELL", "GEMINI_CLI_NESTED_SESSION"}

const geminiReadPolicy = `[[rule]]
toolName = "*"
decision = "deny"
priority = 900

[[rule]]
toolName = ["read_file", "grep_search", "glob", "list_directory"]
decision = "allow"
priority = 901
`

type gemini struct {
	standard
	responses responseLog
	uncounted bool // The turn has had a retry, a subagent or a cancel, which its sum of tokens leaves out.
}

func (g *gemini) program() (sdk.Program, error) {
	r := g.request
	args := []string{"--acp", "--approval-mode", "default"}
	if r.Model != "" {
		args = append(args, "--model="+r.Model)
	}
	// The file tools keep to the folders that they are told of. The flag would split a name at a comma.
	for _, dir := range append([]string{r.FilesDir}, r.Named...) {
		if info, err := os.Stat(dir); err == nil && info.IsDir() && !strings.Contains(dir, ",") {
			args = append(args, "--include-directories="+dir)
		}
	}
	if r.MCPScope == sdk.ProfileScope || r.Access == sdk.Read {
		args = append(args, "--allowed-mcp-server-names="+rand.Text()) // An empty list would allow all.
		for _, server := range r.MCPServers {
			args = append(args, "--allowed-mcp-server-names="+server.Name)
		}
	}
	signIn := g.signInType()
	// While it keeps that log, the CLI would not apply what a Google account's administrator has set.
	if !slices.Contains([]string{"oauth-personal", "compute-default-credentials", "cloud-shell"}, signIn) {
		g.responses.path = filepath.Join(r.TempDir, "responses.jsonl")
		args = append(args, "--record-responses="+g.responses.path)
	}
	if r.Access == sdk.Read {
		// A project's hooks run in a trusted folder, and MCP servers run in no other.
		if len(r.MCPServers) > 0 || r.MCPScope == sdk.MachineScope {
			return sdk.Program{}, errors.New(`gemini cannot have MCP servers with access "read"`)
		}
		policy := filepath.Join(r.TempDir, "read.toml")
		if err := sdk.EnsureFile(policy, []byte(geminiReadPolicy)); err != nil {
			return sdk.Program{}, err
		}
		args = append(args, "--admin-policy="+policy)
	}
	env := []string{
		fmt.Sprint("GEMINI_CLI_TRUST_WORKSPACE=", r.Access != sdk.Read),
		"GEMINI_CLI_NO_RELAUNCH=true",
		"GEMINI_SANDBOX=false",
		"PATH=" + shellDir(r) + ":" + r.Getenv("PATH"),
	}
	// The CLI takes a key for a new session by itself, but loads one only if that way has been chosen.
	if signIn == "" && r.Getenv("GOOGLE_GEMINI_BASE_URL") == "" {
		env = append(env, "GEMINI_CLI_AUTH_OVERRIDE=gemini-api-key")
	}
	_, err := writeShell(r, env)
	return sdk.Program{Name: g.preset.tool.Name, Args: args, Env: env, Unset: outerGemini}, err
}

func (g *gemini) home() string {
	return filepath.Join(cmp.Or(g.request.Getenv("GEMINI_CLI_HOME"), g.request.Getenv("HOME")), ".gemini")
}

// signInType returns the way of signing in that the CLI's settings choose, if they do. These may hold comments.
func (g *gemini) signInType() string {
	system := []string{"/etc/gemini-cli", "/Library/Application Support/GeminiCli"}
	files := []string{g.request.Getenv("GEMINI_CLI_SYSTEM_SETTINGS_PATH")}
	for _, dir := range append(system, filepath.Join(g.request.Dir, ".gemini"), g.home()) {
		files = append(files, filepath.Join(dir, "settings.json"))
	}
	for _, dir := range system {
		files = append(files, filepath.Join(dir, "system-defaults.json"))
	}
	for _, file := range files {
		settings, _ := os.ReadFile(file)
		if found := regexp.MustCompile(`"selectedType"\s*:\s*"([^"]+)"`).FindSubmatch(settings); found != nil {
			return string(found[1])
		}
	}
	return ""
}

func (g *gemini) stateDirs() []string { return []string{g.home()} }

func (g *gemini) configure(context.Context) error {
	g.health.Model = g.session.Models.CurrentModelID
	if g.health.Model != "" && !slices.Contains(g.listedModels(), g.health.Model) {
		warning := fmt.Sprintf("gemini does not list the model %s, and will ask for it anyway", g.health.Model)
		g.health.Warnings = append(g.health.Warnings, warning)
	}
	return nil
}

func (*gemini) toolName(t toolCall) string {
	if name, _, found := strings.Cut(t.ToolCallID, "__"); found {
		return name
	}
	return ""
}

func (g *gemini) permits(_ context.Context, t toolCall) bool {
	return t.Name != "enter_plan_mode" && allows(g.request, t) // It takes a person to leave that mode.
}
