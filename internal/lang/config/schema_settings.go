package config

import (
	"github.com/flow/flow/internal/lang/value"
	"github.com/flow/flow/sdk"
)

var anAccess = oneOf(string(sdk.Read), string(sdk.Write), string(sdk.Full))

// fixedSettings are the agent settings that are fixed at launch, so that the runtime can be checked against them.
var fixedSettings = []Attribute{
	{"runtime", AtLaunch, aString, Optional, "The plugin of this name runs the agent. A stage or its profile needs it."},
	{"access", AtLaunch, anAccess, Optional,
		"This says what the agent may change. A stage or its profile needs it."},
	{"writable", AtLaunch, aList, Optional, "The agent may also change these folders."},
	{"skills", AtLaunch, aList, Optional, "The agent gets the skills in these folders, which each hold a SKILL.md."},
	{"mcp_scope", AtLaunch, oneOf(string(sdk.ProfileScope), string(sdk.MachineScope)), Optional,
		"This says whether the agent also gets the machine's own MCP servers."},
	{"idle_timeout", AtLaunch, aDuration, Optional, "A call that shows no sign of life for this long has stalled."},
	{"fallback", AtLaunch, aList, Optional, "The profiles of these names take over, in order, if the agent cannot work."},
}

// settingAttributes adds the settings that may follow the run.
func settingAttributes(when Phase) []Attribute {
	return append([]Attribute{
		{"model", when, aString, Optional, "The agent uses this model instead of the one that its CLI is set up with."},
		{"effort", when, aString, Optional, "This says how hard the model thinks, in the runtime's own words."},
		{"instructions", when, aString, Optional, "This text is added to the CLI's system prompt."},
		{"env", when, variables, Optional, "These variables are set for the CLI and its commands."},
	}, fixedSettings...)
}

var settingBlocks = []*Schema{{
	Type: "mcp", Naming: Identified, Description: "The agent can use this MCP server.",
	Attributes: []Attribute{
		{"run", AtLaunch, anArgv, NotNull, "This is the server's program and its arguments."},
		{"env", AtLaunch, variables, Optional, "These variables are set for the server's program."},
		{"url", AtLaunch, aString, NotNull, "The server answers at this address."},
		{"headers", AtLaunch, Rule{Type: value.TextMapType, Secret: true}, Optional, "Each request has these headers."},
	},
	Limits: []Limit{
		{[]string{"headers"}, func(b *Body) bool { return b.has("url") }, "goes with url, not with run"},
		{[]string{"env"}, func(b *Body) bool { return !b.has("url") }, "goes with run, not with url"},
	},
}, {
	Type: "price", Naming: Single, Description: "These prices are used where the runtime reports no cost.",
	Attributes: []Attribute{
		{"input", AtLaunch, aPrice, Required, "A million tokens of input cost this many US dollars."},
		{"cached_input", AtLaunch, aPrice, Optional, "A million cached tokens cost this much, or else as much as input."},
		{"output", AtLaunch, aPrice, Required, "A million tokens of output cost this many US dollars."},
	},
}, {
	Type: "retry", Naming: Single, Description: "This block says how long flow persists when a call fails.",
	Attributes: []Attribute{
		{"attempts", AtLaunch, aCount, Optional, "A failure that is likely to pass is tried again this many times."},
		{"wait_up_to", AtLaunch, aWait, Optional, "No pause is longer than this. A limit that ends later fails the stage."},
	},
}, {
	Type: "options", Naming: Single, Description: "This block sets the options that the runtime declares.",
	AnyName: &Attribute{"", AtLaunch, Rule{Type: value.AnyType, Program: true}, Optional, "A null option is left out."},
}}

var profileBlock = &Schema{
	Type: "profile", Naming: Identified, Description: "A profile holds agent settings that stages share.",
	Attributes: settingAttributes(InRun),
	Blocks:     settingBlocks,
}
