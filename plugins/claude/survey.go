package claude

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flow/flow/sdk"
)

var _ sdk.Surveyor = Runtime{}

// Survey implements [sdk.Surveyor].
func (Runtime) Survey(ctx context.Context, settings sdk.Settings) sdk.Survey {
	p, invalid := newProfile(settings)
	installed := p.InstalledFiles(tool.Name, "@anthropic-ai/claude-code")
	home, moved := p.Getenv("HOME"), p.Getenv("CLAUDE_CONFIG_DIR")
	dir := cmp.Or(moved, filepath.Join(home, ".claude"))
	if invalid != nil || installed == nil || !p.hasVisibleSignIn(dir) {
		return sdk.Survey{}
	}
	statePaths, err := p.statePaths()
	if err != nil {
		return sdk.Survey{}
	}
	return sdk.Survey{
		Files: slices.Concat(installed,
			sdk.PathsIn(dir, credentialsFile, ".config.json", "settings.json", "remote-settings.json", "policy-limits.json",
				"state/hybrid-settings.json", "cache/model-catalog", "plugins/installed_plugins.json", "agents"),
			p.ProjectPaths(".claude/settings.json", ".claude/settings.local.json", ".claude/agents"),
			[]string{
				"/etc/claude-code",
				cmp.Or(p.Getenv("ANTHROPIC_CONFIG_DIR"),
					filepath.Join(cmp.Or(p.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "anthropic")),
			}),
		Facts:      []string{digestOfState(filepath.Join(cmp.Or(moved, home), ".claude.json"))},
		Sandboxed:  p.sandboxed(ctx),
		StatePaths: statePaths,
	}
}

const credentialsFile = ".credentials.json"

// hasVisibleSignIn is false if the sign-in could be in a keychain, or with a cloud provider.
func (p profile) hasVisibleSignIn(dir string) bool {
	key := cmp.Or(p.Getenv("ANTHROPIC_API_KEY"), p.Getenv("ANTHROPIC_AUTH_TOKEN"), p.Getenv("CLAUDE_CODE_OAUTH_TOKEN"))
	return key != "" || sdk.Mentions(sdk.PathsIn(dir, credentialsFile), `"claudeAiOauth"`)
}

// digestOfState stands for a file that has the account, and also statistics which the CLI rewrites whenever it runs.
func digestOfState(path string) string {
	content, _ := os.ReadFile(path) // the CLI does without one that it cannot read
	var state map[string]any
	if json.Unmarshal(content, &state) == nil {
		dropStatistics(state)
		content, _ = json.Marshal(state) // it was JSON a moment ago
	}
	return fmt.Sprintf("%x", sha256.Sum256(content))
}

func dropStatistics(state map[string]any) {
	for _, name := range []string{"numStartups", "pluginUsage", "skillUsage", "toolUsage", "tipsHistory"} {
		delete(state, name)
	}
	projects, _ := state["projects"].(map[string]any)
	for _, entry := range projects {
		project, _ := entry.(map[string]any)
		for name := range project {
			if strings.HasPrefix(name, "last") { // such as lastCost and lastSessionId
				delete(project, name)
			}
		}
	}
}
