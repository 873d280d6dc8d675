// Package sdk is all that the author of a flow plugin imports.
//
// A plugin is a program named flow-plugin-NAME whose main function calls [Serve].
// A [Runtime] makes a coding agent available to workflows as runtime = "NAME",
// and a [Producer] makes previews. Either only translates to and from its tool:
// flow composes requests, checks answers, keeps the ledger, redacts secrets,
// caches and publishes previews, and ends every process that is left.
package sdk

import (
	"context"
	"encoding/json"
	"slices"
	"time"
)

// Plugin is what every kind of plugin implements.
type Plugin interface {
	// Describe is quick and starts no other program.
	Describe() Description

	// Check says whether the tool would work with these settings, and spends
	// nothing. A missing tool or a setting that cannot be honoured is a [Health]
	// that is not [Ready]; an error means that the check itself broke.
	Check(ctx context.Context, settings Settings) (Health, error)
}

// A Description tells flow what a plugin is and needs.
type Description struct {
	Name        string // NAME in flow-plugin-NAME
	Version     string // the plugin's own semantic version
	FlowVersion string // a constraint on flow's version; empty accepts all

	Tool         Tool
	Capabilities Capabilities
	Options      []Option
	Variables    []Variable
	Extensions   []string     // of a producer: how the names of its projects end, such as ".blend"
	Schemes      []string     // of a producer: those of the URLs that it takes as projects, such as "https"
	Sample       []SampleFile // of a producer: a project, and then the files that it depends on
}

// A Tool is the program that a plugin drives.
type Tool struct {
	Name    string
	Version string // a constraint, which flow compares with Health.ToolVersion
	Install string // a command that installs or upgrades the tool
}

// Capabilities lists what a runtime can honour. flow refuses a workflow that
// asks for more, except that it makes up for Conversations and TypedOutput.
type Capabilities struct {
	// Access lists the levels that the runtime knows. flow gives it Full in place of another, inside flow's sandbox.
	Access []Access

	Conversations bool // continues Request.Conversation
	TypedOutput   bool // hands Request.Schema to the model
	Images        bool // sends Request.Images
	Tokens        bool // reports token counts in Usage
	// Writable says that the tool's own sandbox, where Health.Sandboxed reports one, honours Settings.Writable.
	Writable bool
	// Wrapper says that the runtime starts every command of the agent through Request.Wrapper.
	Wrapper  bool
	Liveness bool // sends Alive, so that a silence is a stall
	// Messages says that the runtime passes Request.Messages on. Otherwise each waits for the agent's answer.
	Messages bool
	// Forks says that the runtime honours Request.Fork. Otherwise a fork of a run starts new conversations.
	Forks bool

	// The fields of Settings with these names.
	Model, Effort, Instructions, Skills, MCP bool
}

// AccessFor returns the level that a runtime is given when a workflow asks for one.
func (c Capabilities) AccessFor(asked Access) Access {
	if slices.Contains(c.Access, asked) {
		return asked
	}
	return Full
}

// Lacks is what a runtime declares, but its tool turns out not to have with certain settings. It is for what a
// check cannot refuse by itself, since the settings do not show whether a workflow needs it.
type Lacks struct {
	Conversations bool
	Images        bool
	// ReadOnly says that the agent keeps its writing tools under [Read], so that this level needs flow's sandbox.
	ReadOnly bool
}

// Without returns the capabilities that are left after a check.
func (c Capabilities) Without(lacks Lacks) Capabilities {
	c.Conversations = c.Conversations && !lacks.Conversations
	c.Images = c.Images && !lacks.Images
	return c
}

// An Option is an attribute that a workflow may set in an options block.
type Option struct {
	Name        string
	Type        string // as a workflow writes it, such as "list(string)"
	Required    bool
	Description string
}

// A Variable is an environment variable that the tool reads. flow records the
// names of those that are set, and redacts the value of a credential.
type Variable struct {
	Name       string
	Credential bool
}

// Access says how much an agent may do.
type Access string

// The levels of access.
const (
	Read  Access = "read"  // reads and searches; the writing tools are removed and hooks are off
	Write Access = "write" // also edits and runs commands, in the tool's sandbox or else in flow's
	Full  Access = "full"  // no sandbox and no refusals
)

// MCPScope says whose MCP servers an agent gets.
type MCPScope string

// The scopes of MCP servers.
const (
	ProfileScope MCPScope = "profile" // only Settings.MCPServers
	MachineScope MCPScope = "machine" // also those in the tool's own configuration
)

// Settings is a workflow's choice of how an agent works. An empty field leaves
// the choice to the tool's own configuration.
type Settings struct {
	Dir          string // the working directory
	Access       Access
	Writable     []string // in a call, all the absolute paths that the access may change, build caches too
	Model        string
	Effort       string
	Instructions string
	Env          map[string]string // added to the plugin's own; may hold secrets
	Skills       []string          // absolute paths of skill folders
	MCPServers   []MCPServer
	MCPScope     MCPScope
	Options      json.RawMessage // an object that fits Description.Options; see [DecodeOptions]
	WorkflowDir  string          // see Path
	TempDir      string          // a private folder, which is removed when the plugin's process ends
}

// An MCPServer has either Run and Env, or URL and Headers. Env and Headers may
// hold secrets, so their values belong in no file and no argv.
type MCPServer struct {
	Name    string
	Run     []string
	Env     map[string]string
	URL     string
	Headers map[string]string
	// Timeout, unless zero, is how long a call to one of its tools may take. The CLI must wait at least that long.
	Timeout time.Duration
}

// Status is the verdict of a check.
type Status string

// The verdicts of a check.
const (
	Ready    Status = "ready"
	Absent   Status = "absent"   // the tool is not installed
	Unusable Status = "unusable" // it is signed out, or cannot honour the settings
)

// Health is the result of [Plugin.Check].
type Health struct {
	Status      Status
	ToolVersion string // a bare semantic version, set whenever it is known
	Problem     string // why the status is not Ready
	Remedy      string // what a person does about it

	Model     string     // the model that calls will use, if known
	Priced    bool       // each Usage will have a cost; without this, max_cost_usd is refused
	Sandboxed bool       // the tool confines the agent itself at this access; otherwise flow confines the plugin
	Warnings  []string   // shown when the run starts
	Variables []Variable // those that only the tool's configuration names
	Lacks     Lacks      // flow refuses a workflow that needs any of it

	// StatePaths are the folders and files that a runtime's tool must write to, such as those with its conversations.
	// They must exist. flow's sandbox lets the plugin change them, but not the commands in Request.Wrapper.
	StatePaths []string
	// ProjectFiles are the paths, from the working directory, of the settings from which a
	// runtime's tool starts programs. flow puts them back if a confined program changes them.
	ProjectFiles []string

	// ToolFiles are the paths of a producer's tool. While they and the program of that
	// name on PATH are unchanged, flow serves cached previews without asking again.
	ToolFiles []string
}
