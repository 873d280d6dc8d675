package codex

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/flow/flow/sdk"
)

// threadSettings are the parameters that start or resume a thread. All are given
// each time, or a resumed thread would keep some of an earlier stage's.
type threadSettings struct {
	params object
	config object // among params: overrides of config.toml, by dotted key
}

func newThreadSettings(p profile, m machine, request sdk.Request) (threadSettings, error) {
	variables, err := p.commandVariables(request.TempDir)
	if err != nil {
		return threadSettings{}, err
	}
	config := object{
		"allow_login_shell":            false, // a login profile can replace PATH
		"shell_environment_policy.set": variables,

		"tools.experimental_request_user_input.enabled": false, // nobody is there to answer
	}
	t := threadSettings{config: config, params: object{
		"config": config, "approvalPolicy": "never", "modelProvider": m.Provider,
	}}
	// A goal starts turns of its own, and a snapshot of the shell puts secrets in a file.
	t.turnOff("unbounded_connection_retries", "goals", "shell_snapshot")

	// The CLI repeats a request, and sleeps for any Retry-After, in silence before each retry that it announces.
	// It does not let that be changed for its built-in providers.
	if own := m.Providers[m.Provider]; own.Name != "" && own.Retries == nil && !strings.HasPrefix(m.Provider, "amazon-") {
		config["model_providers"] = object{m.Provider: object{"request_max_retries": 0}}
	}
	if model := cmp.Or(p.Model, m.Model); model != "" {
		t.params["model"] = model
	}
	if p.Effort != "" {
		config["model_reasoning_effort"] = p.Effort
	}
	if p.Instructions != "" {
		t.params["developerInstructions"] = strings.TrimPrefix(m.Instructions+"\n\n"+p.Instructions, "\n\n")
	}
	if len(p.Skills) > 0 {
		config["skills.include_instructions"] = true
	}
	t.addMCPServers(p, m)
	switch p.Access {
	case sdk.Read:
		err = t.restrictToReading(request.TempDir)
	case sdk.Write:
		err = t.allowWriting(p, m)
	case sdk.Full:
		t.params["sandbox"] = "danger-full-access"
	}
	return t, err
}

func (t threadSettings) turnOff(features ...string) {
	for _, feature := range features {
		t.config["features."+feature] = false
	}
}

func (t threadSettings) addMCPServers(p profile, m machine) {
	servers := object{}
	if p.MCPScope != sdk.MachineScope {
		for name := range m.MCPServers {
			servers[name] = object{"enabled": false}
		}
		t.turnOff("apps", "plugins") // they bring servers too
	}
	for _, s := range p.MCPServers {
		server := object{"required": true, "default_tools_approval_mode": "approve"}
		if len(s.Run) > 0 {
			server["command"], server["args"] = s.Run[0], s.Run[1:]
		} else {
			server["url"] = s.URL
		}
		if s.Timeout > 0 {
			server["tool_timeout_sec"] = s.Timeout.Seconds()
		}
		if len(s.Env) > 0 {
			server["env"] = s.Env
		}
		if len(s.Headers) > 0 {
			server["http_headers"] = s.Headers
		}
		// Under one name, the CLI would merge this server with the machine's, credentials and all.
		name := s.Name
		if _, taken := m.MCPServers[name]; taken {
			servers[name] = object{"enabled": false}
			name += "_flow"
		}
		servers[name] = server
	}
	t.config["mcp_servers"] = servers
}

// A thread is the CLI's conversation, with the settings that it confirms.
type thread struct {
	Thread          struct{ ID string }
	Model           string
	ModelProvider   string
	ReasoningEffort string
	Sandbox         sandbox
}

// openThread resumes the thread with an id, or starts one.
func (s *server) openThread(ctx context.Context, settings threadSettings, id, dir string) (thread, error) {
	var t thread
	if id == "" {
		// It starts in the process's directory. Named here, that would be marked as trusted in config.toml.
		err := s.Call(ctx, "thread/start", settings.params, &t)
		return t, err
	}
	settings.params["threadId"], settings.params["cwd"], settings.params["excludeTurns"] = id, dir, true
	err := s.Call(ctx, "thread/resume", settings.params, &t)
	if e, ok := errors.AsType[*sdk.RPCError](err); ok && lostThread().MatchString(e.Message) {
		return t, &sdk.Failure{Kind: sdk.ConversationLost, Message: e.Message}
	}
	if err == nil && t.Thread.ID != id {
		return t, &sdk.Failure{Kind: sdk.ConversationLost, Message: "codex opened another thread than " + id}
	}
	return t, err
}

// forkThread starts a thread as a copy of a conversation, up to its latest turn.
func (s *server) forkThread(ctx context.Context, settings threadSettings, of conversation, dir string) (thread, error) {
	var t thread
	if of.Turn == "" {
		return t, &sdk.Failure{Kind: sdk.ConversationLost, Message: "the point at which the conversation stopped is unknown"}
	}
	maps.Copy(settings.params, object{"threadId": of.Thread, "lastTurnId": of.Turn, "cwd": dir, "excludeTurns": true})
	err := s.Call(ctx, "thread/fork", settings.params, &t)
	if refused, ok := errors.AsType[*sdk.RPCError](err); ok { // Any other cause comes back when a new thread starts.
		return t, &sdk.Failure{Kind: sdk.ConversationLost, Message: refused.Message}
	}
	return t, err
}

// check refuses a thread that is not what was asked for.
func (t thread) check(p profile, m machine) error {
	for _, setting := range []struct{ name, asked, applied string }{
		{"provider", m.Provider, t.ModelProvider},
		{"model", p.Model, t.Model},
		{"effort", p.Effort, t.ReasoningEffort},
	} {
		if setting.asked != "" && setting.applied != setting.asked {
			return fmt.Errorf("codex would use the %s %q, not %q", setting.name, setting.applied, setting.asked)
		}
	}
	return p.checkSandbox(t.Sandbox)
}
