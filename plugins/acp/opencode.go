package acp

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flow/flow/sdk"
)

// OpenCode returns the runtime "opencode".
func OpenCode() sdk.Runtime {
	return attachable{resumeFlag: "--session", unset: outerOpenCode, preset: preset{
		name: "opencode",
		tool: sdk.Tool{Name: "opencode", Version: ">= 1.19.5", Install: "npm install -g opencode-ai"},
		// Check adds the keys of the providers that are in use.
		variables: []sdk.Variable{
			{Name: "OPENCODE_API_KEY", Credential: true},
			{Name: "OPENCODE_AUTH_CONTENT", Credential: true},
			{Name: "OPENCODE_CONFIG"},
			{Name: "OPENCODE_CONFIG_CONTENT"},
			{Name: "OPENCODE_CONFIG_DIR"},
		},
		can: sdk.Capabilities{Tokens: true, Writable: true, Wrapper: true, Forks: true, Effort: true, Skills: true},

		signIn:        "run `opencode auth login`, or set the provider's key; `opencode models` names the models",
		projectFiles:  []string{"opencode.json", "opencode.jsonc", ".opencode"},
		queuesPrompts: true,
		newDriver:     func(c *call) driver { return &openCode{standard: standard{call: c}} },
	}}
}

// outerOpenCode describes an OpenCode that has started flow.
var outerOpenCode = sdk.NamePatterns{"OPENCODE", "OPENCODE_PID", "OPENCODE_CLIENT"}

// openCode is a driver. It learns what the protocol leaves out from the HTTP server that OpenCode always runs.
type openCode struct {
	standard
	server openCodeServer
	shell  string
	rules  openCodeRules
	events *openCodeEvents // It is nil until the turn begins.
}

func (o *openCode) stateDirs() []string {
	dirs := o.request.CloudSignInPaths()
	for variable, standard := range map[string]string{
		"XDG_DATA_HOME": ".local/share", "XDG_STATE_HOME": ".local/state", "XDG_CACHE_HOME": ".cache",
	} {
		base := cmp.Or(o.request.Getenv(variable), filepath.Join(o.request.Getenv("HOME"), standard))
		dirs = append(dirs, filepath.Join(base, "opencode"))
	}
	return slices.Sorted(slices.Values(dirs))
}

func (o *openCode) configure(ctx context.Context) error {
	var config struct {
		Model, Shell string
		DefaultAgent string `json:"default_agent"`
	}
	if err := o.server.get(ctx, "/config", &config); err != nil {
		return err
	}
	if config.Shell != o.shell && o.request.Access == sdk.Write {
		return fmt.Errorf("opencode's managed settings set the shell %s, so flow cannot confine its commands", config.Shell)
	}
	// OpenCode replaces a model that it does not know with one that it hosts, and says nothing.
	wanted := cmp.Or(o.request.Model, config.Model)
	if err := o.chooseModel(ctx, wanted); err != nil {
		return fmt.Errorf("%w; a provider that is not signed in has no models", err)
	}
	if err := o.examineModel(ctx, wanted != ""); err != nil {
		return err
	}
	effort := o.request.Effort
	if effort == "" && o.session.option("thought_level").ID != "" {
		effort = "default" // Over ACP it would otherwise take the first that it lists, which is the lowest.
	}
	if err := o.choose(ctx, "thought_level", "effort", effort); err != nil {
		return err
	}
	// A conversation would otherwise go on with the tools of its last call.
	agent := cmp.Or(config.DefaultAgent, "build")
	if err := o.rules.learn(ctx, o.server, agent); err != nil {
		return err
	}
	if o.request.Access == sdk.Read {
		agent = readAgent
	}
	if err := o.choose(ctx, "mode", "agent", agent); err != nil {
		return err
	}
	return o.checkSkills(ctx)
}

type openCodeProvider struct {
	ID      string
	Env     []string
	Options struct {
		APIKey  *string
		Headers map[string]string
	}
	Models map[string]struct {
		Cost         struct{ Input, Output float64 }
		Capabilities struct{ Input struct{ Image bool } }
	}
}

// examineModel learns what the session's model can do. isChosen says that a person has named it.
func (o *openCode) examineModel(ctx context.Context, isChosen bool) error {
	var listed struct{ Providers []openCodeProvider }
	if err := o.server.get(ctx, "/config/providers", &listed); err != nil {
		return err
	}
	var own openCodeProvider
	id, name, _ := strings.Cut(o.health.Model, "/")
	for _, provider := range listed.Providers {
		if o.health.Variables = append(o.health.Variables, provider.variables(o.request.Settings)...); provider.ID == id {
			own = provider
		}
	}
	model := own.Models[name]
	o.health.Priced, o.health.Lacks.Images = model.Cost.Input+model.Cost.Output > 0, !model.Capabilities.Input.Image
	switch key := own.Options.APIKey; {
	case !isChosen && (own.ID == "" || key != nil && *key == "public"):
		const message = "opencode has no model set, and would send the work to a free one that it hosts"
		return &sdk.Failure{Kind: sdk.Auth, Message: message}
	case key != nil && *key == "":
		return &sdk.Failure{Kind: sdk.Auth, Message: "opencode has an empty key for the provider " + id}
	}
	return nil
}

// variables returns those from which the provider has its key. Its configuration shows only their values.
func (p openCodeProvider) variables(settings sdk.Settings) (variables []sdk.Variable) {
	for _, name := range p.Env {
		variables = append(variables, settings.HeaderVariable("", name))
	}
	names := slices.Collect(maps.Keys(settings.Env))
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		names = append(names, name)
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		value := settings.Getenv(name)
		if value != "" && p.Options.APIKey != nil && value == *p.Options.APIKey {
			variables = append(variables, sdk.Variable{Name: name, Credential: true})
		}
		for header, text := range p.Options.Headers {
			if value != "" && (text == value || strings.HasSuffix(text, " "+value)) {
				variables = append(variables, settings.HeaderVariable(header, name))
			}
		}
	}
	return variables
}

func (o *openCode) checkSkills(ctx context.Context) error {
	if len(o.request.Skills) == 0 {
		return nil
	}
	type skill struct{ Location, Description string }
	var loaded []skill
	if err := o.server.get(ctx, "/skill", &loaded); err != nil {
		return err
	}
	for _, folder := range o.request.Skills {
		isIt := func(s skill) bool {
			return s.Description != "" && realPath(filepath.Dir(s.Location)) == realPath(folder)
		}
		if !slices.ContainsFunc(loaded, isIt) {
			return fmt.Errorf("opencode did not load the skill %s: its SKILL.md needs a name and a description", folder)
		}
	}
	return nil
}

func (o *openCode) begin(ctx context.Context) (err error) {
	var servers map[string]struct{ Status, Error string }
	if err := o.server.get(ctx, "/mcp", &servers); err != nil {
		return err
	}
	for _, wanted := range o.request.MCPServers {
		if server := servers[wanted.Name]; server.Status != "connected" {
			return fmt.Errorf("the MCP server %s did not start: %s", wanted.Name, cmp.Or(server.Error, server.Status))
		}
		delete(servers, wanted.Name)
	}
	if o.request.MCPScope == sdk.ProfileScope {
		for name := range servers {
			if err := o.server.do(ctx, http.MethodPost, pathOf("mcp", name, "disconnect"), nil, nil); err != nil {
				return err
			}
		}
	}
	o.events, err = followOpenCode(ctx, o)
	return err
}

// restore forks a conversation by the server, since the protocol's fork has no earlier point and keeps the directory.
func (o *openCode) restore(ctx context.Context, earlier conversation) (conversation, error) {
	if !o.request.Fork {
		return earlier, nil
	}
	var messages []struct{ Info openCodeMessage }
	if err := o.server.get(ctx, pathOf("session", earlier.Session, "message"), &messages); err != nil {
		return earlier, lost(err.Error())
	}
	params, found := object{}, false
	for _, message := range messages {
		if found {
			params["messageID"] = message.Info.ID // The copy ends before it.
			break
		}
		found = message.Info.ID == earlier.LastMessage
	}
	if !found {
		return earlier, lost("the conversation no longer has the message from which to fork")
	}
	var fork struct{ ID string }
	err := o.server.do(ctx, http.MethodPost, pathOf("session", earlier.Session, "fork"), params, &fork)
	if err == nil {
		move := object{"sessionID": fork.ID, "destination": object{"directory": o.request.Dir}, "moveChanges": false}
		err = o.server.do(ctx, http.MethodPost, "/experimental/control-plane/move-session", move, nil)
	}
	if err != nil {
		return earlier, lost(err.Error())
	}
	return conversation{Session: fork.ID}, nil
}

// hear ignores the protocol's cost, which leaves out subagents and comes only at the end of the turn.
func (*openCode) hear(update) {}

func (*openCode) toolName(t toolCall) string {
	if strings.ContainsAny(t.Title, " /") {
		return ""
	}
	return t.Title // A later update puts the command or the path there.
}

func (o *openCode) close() {
	if o.events != nil {
		o.events.stop()
	}
	if o.checking && o.conversation.Session != "" {
		// An empty session would only clutter the user's list.
		ctx, cancel := context.WithTimeout(context.Background(), cancelLimit)
		defer cancel()
		_ = o.server.do(ctx, http.MethodDelete, pathOf("session", o.conversation.Session), nil, nil)
	}
}
