package config

import (
	"github.com/flow/flow/internal/lang/value"
	"github.com/flow/flow/sdk"
)

var anAccess = oneOf(string(sdk.Read), string(sdk.Write), string(sdk.Full))

// fixedSettings are the agent settings that are fixed at launch, so that the runtime can be checked against them.
var fixedSettings = []Attribute{
	{"runtime", AtLaunch, aString.Naming(ARuntime), Optional,
		`This names the plugin that runs the agent, such as "claude". The stage or its profile must set it.`},
	{"access", AtLaunch, anAccess, Optional,
		`With "read" the agent changes nothing, with "write" it works in a sandbox, and with "full" it has none. ` +
			"The stage or its profile must set it."},
	{"writable", AtLaunch, aList, Optional, "The agent may also change these folders."},
	{"skills", AtLaunch, aList, Optional, "The agent gets the skills in these folders, each of which holds a SKILL.md."},
	{"previews", AtLaunch, aList, Optional, "The agent gets a tool that shows its work with these producers."},
	{"mcp_scope", AtLaunch, oneOf(string(sdk.ProfileScope), string(sdk.MachineScope)), Optional,
		`With "machine" the agent also gets the MCP servers that its CLI is set up with, and with "profile" not.`},
	{"idle_timeout", AtLaunch, aDuration, Optional,
		"flow ends and retries a call that shows no activity for this long, which is ten minutes by default."},
	{"fallback", AtLaunch, aList.Naming(AProfile), Optional,
		"If the agent's calls keep failing, the profiles with these names take over, in order."},
}

// settingAttributes adds the settings that may follow the run.
func settingAttributes(when Phase) []Attribute {
	return append([]Attribute{
		{"model", when, aString, Optional, "The agent uses this model instead of the one that its CLI is set up with."},
		{"effort", when, aString, Optional,
			`This says how hard the model thinks, such as "high". Each runtime has its own values.`},
		{"instructions", when, aString, Optional, "This text is added to the CLI's system prompt."},
		{"env", when, variables, Optional, "These variables are set for the CLI and its commands."},
	}, fixedSettings...)
}

var settingBlocks = []*Schema{{
	Type: "mcp", Naming: Identified, Description: "The agent can use this MCP server.",
	Attributes: []Attribute{
		{"run", AtLaunch, anArgv, NotNull, "This is the server's program and its arguments."},
		{"env", AtLaunch, variables, Optional, "These variables are set for the server's program."},
		{"url", AtLaunch, aString, NotNull, "This is the URL of a server that is already running."},
		{"headers", AtLaunch, Rule{Type: value.TextMapType, Secret: true}, Optional,
			"These HTTP headers are sent with each request to the server."},
	},
	Limits: []Limit{
		{[]string{"headers"}, func(b *Body) bool { return b.has("url") }, "goes with url, not with run"},
		{[]string{"env"}, func(b *Body) bool { return !b.has("url") }, "goes with run, not with url"},
	},
}, {
	Type: "price", Naming: Single,
	Description: "flow works out the cost of a call from these prices if the runtime reports none.",
	Attributes: []Attribute{
		{"input", AtLaunch, aPrice, Required, "A million tokens of input cost this many US dollars."},
		{"cached_input", AtLaunch, aPrice, Optional,
			"A million tokens of cached input cost this many US dollars. By default they cost the same as other input."},
		{"output", AtLaunch, aPrice, Required, "A million tokens of output cost this many US dollars."},
	},
}, {
	Type: "retry", Naming: Single, Description: "This block says how flow retries a call to an agent that has failed.",
	Attributes: []Attribute{
		{"attempts", AtLaunch, aCount, Optional,
			"After a temporary failure, such as an overload, flow retries this many times. The default is eight."},
		{"wait_up_to", AtLaunch, aWait, Optional,
			"flow pauses for at most this long, six hours by default. A usage limit that ends later fails the stage."},
	},
}, {
	Type: "options", Naming: Single, Description: "This block sets the options that the runtime declares.",
	AnyName: &Attribute{"", AtLaunch, Rule{Type: value.AnyType, Program: true}, Optional,
		"The runtime is given this option unless it is null."},
}}

var profileBlock = &Schema{
	Type: "profile", Naming: Identified, Description: "A profile holds agent settings that stages share.",
	Attributes: settingAttributes(InRun),
	Blocks:     settingBlocks,
}
