package claude

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/flow/flow/sdk"
)

// checkAccess refuses settings through which an agent with read access could write.
func (p profile) checkAccess() error {
	switch p.Access {
	case sdk.Write, sdk.Full:
		return nil
	case sdk.Read:
	default:
		return fmt.Errorf("unknown access %q", p.Access)
	}
	if p.MCPScope == sdk.MachineScope {
		return errors.New(`access "read" cannot keep the machine's MCP servers, which may write: ` +
			"name the ones it needs in mcp blocks")
	}
	// A subagent that the user or the project defines can have the CLI make a Git worktree.
	delegates := slices.Contains(p.builtInTools(), subagentTool) || slices.Contains(p.Tools, "Agent")
	if delegates && (p.SettingSources == nil || len(p.SettingSources) > 0) {
		return errors.New(`access "read" can have subagents only with setting_sources = [], ` +
			"which leaves out the machine's own")
	}
	for _, name := range p.namedTools() {
		if !slices.Contains(harmlessTools, name) && !strings.HasPrefix(name, "mcp__") {
			return fmt.Errorf(`access "read" cannot have the tool %s, only %s`, name, strings.Join(harmlessTools, ", "))
		}
	}
	return nil
}

// mayBypass is false for root, to whom the CLI refuses the mode bypassPermissions.
func mayBypass() bool { return os.Geteuid() != 0 }

const rootWarning = `as root, claude cannot skip its permission checks, so access "full" approves its tools by name: ` +
	"it may still refuse to edit its own and Git's configuration, or to use the machine's MCP servers"

// permissionArgs says what runs without asking. Nobody is there to ask, so the rest is refused.
func (p profile) permissionArgs() []string {
	approved := slices.Concat(searchTools, []string{skillTool}, p.Tools)
	for _, server := range p.MCPServers {
		approved = append(approved, "mcp__"+server.Name)
	}
	// A subagent's isolation is a new Git worktree, or a machine in the cloud.
	mode, denied := "dontAsk", []string{"Agent(isolation:*)"}
	switch {
	case p.Access == sdk.Read:
		denied = slices.Concat(denied, editingTools, commandTools)
	case p.Access == sdk.Write:
		// The mode approves edits inside the working directories; a rule would approve them anywhere.
		approved = slices.DeleteFunc(approved, func(name string) bool { return slices.Contains(editingTools, name) })
		mode, approved = "acceptEdits", append(approved, commandTools...)
	case mayBypass():
		mode = "bypassPermissions"
	default:
		approved = append(approved, unattendedTools...)
	}
	return []string{"--permission-mode=" + mode, list("--allowedTools", approved), list("--disallowedTools", denied)}
}

// overrides are settings of the CLI that outrank the user's and the project's.
type overrides struct {
	DisableAllHooks            bool              `json:"disableAllHooks,omitempty"`
	DisableSkillShellExecution bool              `json:"disableSkillShellExecution,omitempty"`
	AutoMemoryEnabled          *bool             `json:"autoMemoryEnabled,omitempty"`
	Sandbox                    *sandboxSettings  `json:"sandbox,omitempty"`
	Env                        map[string]string `json:"env,omitempty"`
	Permissions                struct {
		// The flag --add-dir would also load the skills that an earlier agent has left in such a folder.
		AdditionalDirectories []string `json:"additionalDirectories,omitempty"`
	} `json:"permissions"`
}

func (p profile) overrides(request sdk.Request) overrides {
	// The CLI's sandbox cannot start inside flow's.
	o := overrides{Sandbox: &sandboxSettings{Enabled: false}}
	if request.FilesDir != "" {
		o.Permissions.AdditionalDirectories = []string{request.FilesDir}
	}
	if p.Access == sdk.Full {
		return o
	}
	// The CLI's temporary files are otherwise in /tmp, and the shell of each command writes to one.
	o.AutoMemoryEnabled, o.Env = new(false), map[string]string{"CLAUDE_CODE_TMPDIR": p.tempDir()}
	switch {
	case p.Access == sdk.Read:
		o.DisableAllHooks, o.DisableSkillShellExecution = true, true
	case request.Wrapper != "":
		o.Env[prefixVariable] = request.Wrapper
	default:
		o.Sandbox = p.sandbox()
	}
	return o
}
