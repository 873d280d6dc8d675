package pi

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/flow/flow/sdk"
)

var declaredOptions = []sdk.Option{
	{
		Name:        "extensions",
		Type:        "list(string)",
		Description: `Paths of the extensions that load. By default, the machine's own, and none with access "read".`,
	},
	{
		Name:        "tools",
		Type:        "list(string)",
		Description: "The tools that the agent has, beside those of MCP servers. By default, those that its access allows.",
	},
}

// options holds declaredOptions. A nil list was not set; an empty one means none.
type options struct {
	Extensions []string `json:"extensions"`
	Tools      []string `json:"tools"`
}

var (
	efforts      = []string{"off", "minimal", "low", "medium", "high", "xhigh", "max"}
	searchTools  = []string{"read", "grep", "find", "ls"}
	writingTools = []string{"bash", "powershell", "edit", "write"}
	mcpTools     = []string{"mcp__*", "list_mcp_resources", "list_mcp_resource_templates", "read_mcp_resource"}
)

// A profile is settings with their options decoded.
type profile struct {
	sdk.Settings
	options
}

// newProfile refuses what can be seen to be impossible without running the CLI.
func newProfile(settings sdk.Settings) (profile, error) {
	p := profile{Settings: settings}
	if err := sdk.DecodeOptions(settings.Options, &p.options); err != nil {
		return p, err
	}
	if p.Access == sdk.Read && p.Tools == nil {
		p.Tools = searchTools
	}
	// Pi would install what reads as the name of a package.
	for i, path := range p.Extensions {
		p.Extensions[i] = p.Path(path)
	}
	return p, errors.Join(p.CheckEffort(efforts...), p.checkTools(), p.checkExtensions(), p.checkScope())
}

func (p profile) checkTools() error {
	for _, name := range p.Tools {
		if p.Access == sdk.Read && slices.Contains(writingTools, name) {
			return fmt.Errorf(`access "read" cannot have the tool %s`, name)
		}
	}
	if p.Tools != nil && len(p.Skills) > 0 && !slices.Contains(p.Tools, "read") && !slices.Contains(p.Tools, "bash") {
		return errors.New("pi offers skills only to an agent with the tool read or bash")
	}
	return nil
}

func (p profile) checkExtensions() error {
	for _, path := range p.Extensions {
		if _, err := os.Stat(path); err != nil {
			return fmt.Errorf("an extension is missing: %w", err)
		}
	}
	return nil
}

func (p profile) checkScope() error {
	if p.Access == sdk.Read && p.MCPScope == sdk.MachineScope {
		return errors.New(`access "read" cannot keep the machine's MCP servers, which may write: ` +
			"name the ones it needs in mcp blocks")
	}
	return nil
}

// args are the flags that a check and a call have in common.
func (p profile) args() []string {
	args := []string{"--mode", "rpc"}
	each := func(flag string, values ...string) {
		for _, value := range values {
			if value != "" {
				args = append(args, flag, value)
			}
		}
	}
	each("--model", p.Model)
	each("--thinking", p.Effort)
	each("--skill", p.Skills...)
	each("--extension", p.Extensions...)
	if p.Tools != nil {
		each("--tools", strings.Join(slices.Concat(p.Tools, mcpTools, []string{answerTool}), ","))
	}
	if p.Extensions != nil || p.Access == sdk.Read {
		args = append(args, "--no-extensions") // which includes those that are part of Pi
		each("--extension", "builtin:llama.cpp", "builtin:codemode", "builtin:tool-search", "builtin:mcp")
	}
	if p.Access == sdk.Read {
		args = append(args, "--no-approve") // a trusted project's settings can install packages into it
	}
	if p.MCPScope != sdk.MachineScope {
		args = append(args, "--no-mcp")
	}
	return args
}
