package claude

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/flow/flow/sdk"
)

var declaredOptions = []sdk.Option{
	{
		Name:        "setting_sources",
		Type:        `list(enum("user", "project", "local"))`,
		Description: "Whose settings, CLAUDE.md files, skills and MCP servers load. By default, all three.",
	},
	{
		Name: "subagents",
		Type: "map(object({ description = string, prompt = string, " +
			"tools = optional(list(string)), model = optional(string) }))",
		Description: "Subagents that the agent may start, by name.",
	},
	{
		Name:        "tools",
		Type:        "list(string)",
		Description: "The built-in tools that the agent has. By default, those that its access allows.",
	},
}

// options holds declaredOptions. A nil list was not set; an empty one means none.
type options struct {
	SettingSources []string            `json:"setting_sources"`
	Subagents      map[string]subagent `json:"subagents"`
	Tools          []string            `json:"tools"`
}

// A subagent is spelt the same in a workflow and for the CLI.
type subagent struct {
	Description string   `json:"description"`
	Prompt      string   `json:"prompt"`
	Tools       []string `json:"tools,omitzero"`
	Model       string   `json:"model,omitempty"`
}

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
	return p, errors.Join(p.CheckEffort(efforts...), cmp.Or(p.checkNamedTools(), p.checkAccess()),
		p.checkSubagents(), p.checkHeaders(), checkSkills(p.Skills))
}

func (p profile) checkSubagents() error {
	for _, name := range slices.Sorted(maps.Keys(p.Subagents)) {
		if s := p.Subagents[name]; s.Description == "" || s.Prompt == "" {
			return fmt.Errorf("the subagent %q needs a description and a prompt", name)
		}
	}
	return nil
}
