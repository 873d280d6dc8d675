package claude

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/flow/flow/sdk"
)

// An invocation is the arguments and added variables of one process of the CLI,
// with the files that they name.
type invocation struct {
	args []string
	env  []string

	dir string // The files are written here.
	err error  // This gathers the errors in writing them.
}

// program describes the CLI, without the variables that would override the profile.
func (p profile) program(args, env []string) sdk.Program {
	unset := slices.Clone(outerVariables)
	if p.Effort != "" {
		unset = append(unset, effortVariable) // The variable outranks the flag.
	}
	// On SIGINT the CLI ends its commands and saves the conversation.
	return sdk.Program{
		Name: tool.Name, Args: args, Unset: unset, Env: env, ExitLimit: 5 * time.Second, StopSignal: os.Interrupt,
	}
}

// baseArgs are those that a check shares with a call. Each value is joined to
// its flag, or a list flag would swallow what follows it.
func (p profile) baseArgs() []string {
	args := []string{"--print", "--verbose", "--input-format=stream-json", "--output-format=stream-json"}
	if p.Model != "" {
		args = append(args, "--model="+p.Model)
	}
	if p.Effort != "" {
		args = append(args, "--effort="+p.Effort)
	}
	if p.SettingSources != nil {
		args = append(args, list("--setting-sources", p.SettingSources))
	}
	return append(args, list("--tools", p.builtInTools()))
}

func list(flag string, values []string) string { return flag + "=" + strings.Join(values, ",") }

func newInvocation(p profile, request sdk.Request, state conversation) (invocation, error) {
	in := invocation{
		dir: request.TempDir,
		args: slices.Concat(p.baseArgs(), p.permissionArgs(), []string{
			"--include-partial-messages", // Only the stream shows what the model wrote: a hook can rewrite other events.
			"--replay-user-messages",     // The echo of a message shows that the conversation holds it.
		}),
		env: []string{
			"CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS=1",
			"CLAUDE_CODE_PRINT_BG_WAIT_CEILING_MS=0", // the stage's timeout bounds subagents
			"CLAUDE_CODE_NO_MODEL_FALLBACK=1",
		},
	}
	if p.Getenv(retriesVariable) == "" {
		in.setenv(retriesVariable, strconv.Itoa(defaultRetries))
	}
	settings := p.overrides(request)
	in.flag("--settings", in.jsonFile("settings.json", settings))
	for name, value := range settings.Env { // The CLI reads some before its settings.
		in.setenv(name, value)
	}
	if request.MaxCostUSD > 0 {
		in.flag("--max-budget-usd", strconv.FormatFloat(request.MaxCostUSD, 'f', -1, 64))
	}
	if state.ID != "" {
		in.flag("--resume", state.ID)
	}
	if state.forkOf != "" {
		in.args = append(in.args, "--fork-session", "--resume="+state.forkOf, "--resume-session-at="+state.Last)
	}
	if p.Instructions != "" {
		in.flag("--append-system-prompt-file", in.file("instructions.md", []byte(p.Instructions)))
	}
	if state.Reinstructed {
		in.flag("--system-prompt-snapshot", "off")
	}
	if len(p.Subagents) > 0 {
		in.flag("--agents", in.jsonFile("agents.json", p.Subagents))
	}
	in.addSchema(request.Schema)
	in.addSkills(p.Skills)
	in.addMCPServers(p)
	in.registerGroups(p)
	return in, in.err
}

func (in *invocation) addSchema(schema json.RawMessage) {
	if schema == nil {
		return
	}
	in.flag("--json-schema", string(schema))
	in.setenv("MAX_STRUCTURED_OUTPUT_RETRIES", "1") // flow asks again itself

	// The CLI coerces "2" to 2. Only the stream shows what the model wrote.
	in.setenv("CLAUDE_CODE_DISABLE_NONSTREAMING_FALLBACK", "1")
}

// registerGroups has the shell of each command, which leads its own process group, tell flow about it.
func (in *invocation) registerGroups(p profile) {
	groups := p.Getenv(sdk.GroupsFileVariable)
	if groups == "" {
		return
	}
	script := "echo $$ >>" + sdk.ShellQuote(groups) + "\n"
	if own := p.Getenv(envFileVariable); own != "" {
		script += fmt.Sprintf("if [ -r %[1]s ]; then . %[1]s; fi\n", sdk.ShellQuote(own))
	}
	in.setenv(envFileVariable, in.file("env.sh", []byte(script)))
}

func (in *invocation) flag(name, value string) { in.args = append(in.args, name+"="+value) }

func (in *invocation) setenv(name, value string) { in.env = append(in.env, name+"="+value) }

// file writes a file and returns its path.
func (in *invocation) file(name string, content []byte) string {
	path := filepath.Join(in.dir, name)
	in.err = errors.Join(in.err, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, content, 0o600))
	return path
}

func (in *invocation) jsonFile(name string, value any) string {
	content, err := json.Marshal(value)
	in.err = errors.Join(in.err, err)
	return in.file(name, content)
}
