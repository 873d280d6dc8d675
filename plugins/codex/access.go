package codex

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/flow/flow/sdk"
)

// sandboxTypes has the CLI's name for each level of access.
var sandboxTypes = map[sdk.Access]string{
	sdk.Read:  "readOnly",
	sdk.Write: "workspaceWrite",
	sdk.Full:  "dangerFullAccess",
}

func (p profile) checkAccess() error {
	switch {
	case sandboxTypes[p.Access] == "":
		return badSetting("unknown access %q", p.Access)
	case p.Access == sdk.Read && p.MCPScope == sdk.MachineScope:
		return badSetting(`access "read" cannot keep the machine's MCP servers, which may write: ` +
			"name the ones it needs in mcp blocks")
	case p.Access == sdk.Read && (len(p.options.Writable) > 0 || p.Network != nil && *p.Network):
		return badSetting(`the options network and writable need access "write"`)
	case p.Access == sdk.Full && p.Network != nil && !*p.Network:
		return badSetting(`access "full" has no sandbox, so it cannot turn the network off`)
	}
	for _, dir := range p.options.Writable {
		if isFile(dir) { // on Linux, no command would start
			return badSetting("the option writable takes folders, and %s is a file", dir)
		}
	}
	return nil
}

// restrictToReading uses a permission profile rather than the mode read-only. In that mode a
// command that the user's rules allow runs outside the sandbox, but never while some path is denied.
func (t threadSettings) restrictToReading(tempDir string) error {
	const name = "flow-read"
	denied := filepath.Join(tempDir, "denied")
	t.params["permissions"] = name
	t.config["default_permissions"] = name
	t.config["permissions."+name] = object{"filesystem": object{":root": "read", denied: "deny"}}

	// Each of these acts outside the sandbox, or may bring a sandbox of its own.
	t.config["notify"] = []string{}
	t.config["agents.enabled"] = false
	t.turnOff("hooks", "image_generation", "memories", "skill_mcp_dependency_install")
	return os.MkdirAll(denied, 0o700)
}

func (t threadSettings) allowWriting(p profile, m machine) error {
	for _, dir := range p.options.Writable {
		if err := os.MkdirAll(dir, 0o777); err != nil { // a command in the sandbox could not
			return fmt.Errorf("the option writable: %w", err)
		}
	}
	roots := slices.Concat(m.Sandbox.WritableRoots, p.options.Writable, p.Settings.Writable,
		[]string{p.Getenv(sdk.GroupsFileVariable)})
	// On Linux, no command starts if one of these is a file.
	roots = slices.DeleteFunc(roots, func(root string) bool {
		return root == "" || runtime.GOOS == "linux" && isFile(root)
	})
	// Other calls have their folders in /tmp, and this call's own is among the roots.
	t.config["sandbox_workspace_write.exclude_slash_tmp"] = true
	t.config["sandbox_workspace_write.exclude_tmpdir_env_var"] = true
	t.params["sandbox"] = "workspace-write"
	t.config["sandbox_workspace_write.writable_roots"] = roots
	if p.Network != nil {
		t.config["sandbox_workspace_write.network_access"] = *p.Network
	}
	return nil
}

// A sandbox is the confinement that the CLI confirms.
type sandbox struct {
	Type          string
	NetworkAccess bool
}

// checkSandbox is needed because an administrator's requirements outrank what flow asks for.
func (p profile) checkSandbox(applied sandbox) error {
	switch {
	case applied.Type != sandboxTypes[p.Access]:
		return fmt.Errorf("codex would use the sandbox %s, not %s", applied.Type, sandboxTypes[p.Access])
	case p.Access == sdk.Write && p.Network != nil && applied.NetworkAccess != *p.Network:
		return errors.New("codex would ignore the option network")
	default:
		return nil
	}
}
