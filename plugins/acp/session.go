package acp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/flow/flow/sdk"
)

// startLimit is for the agent to start, to connect its MCP servers and to load a conversation.
const startLimit = 2 * time.Minute

// open starts the agent, and brings it to a session that has the request's settings.
func (c *call) open(ctx context.Context) (err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, startLimit, errors.New("the agent was not ready in "+startLimit.String()))
	defer cancel()
	if c.request.Conversation != "" {
		if c.conversation, err = parseConversation(c.request.Conversation); err != nil {
			return err
		}
	}
	if err := c.start(ctx); err != nil {
		return err
	}
	servers, err := c.mcpServers()
	if err != nil {
		return err
	}
	params := object{"cwd": c.request.Dir, "mcpServers": servers}
	if c.request.Conversation == "" {
		err = c.ask(ctx, "session/new", params, &c.session)
		c.conversation.Session = c.session.SessionID
	} else {
		err = c.load(ctx, params)
	}
	if err != nil {
		return err
	}
	if err := c.driver.configure(ctx); err != nil || c.checking {
		return err
	}
	if len(c.request.Images) > 0 && c.health.Lacks.Images {
		return fmt.Errorf("%s takes no images", cmp.Or(c.health.Model, "the agent"))
	}
	return c.driver.begin(ctx)
}

func (c *call) start(ctx context.Context) error {
	if err := c.request.CheckWrapper(ctx); err != nil {
		return err
	}
	program, err := c.driver.program()
	if err != nil {
		return err
	}
	program.StopLimit = 2 * time.Second // After a cancel, that is all that flow still waits.
	// The agent outlives ctx, so that it can still end its commands and tell what it has spent.
	if c.process, err = c.request.Start(context.WithoutCancel(ctx), program, c.emit); err != nil {
		return err
	}
	c.rpc = sdk.NewRPC(c.process, c.handle)
	// flow offers neither files nor terminals, since agents use their own all the same.
	greeting := object{
		"protocolVersion": protocolVersion, "clientCapabilities": object{},
		"clientInfo": object{"name": "flow", "version": c.preset.Describe().Version},
	}
	if err := c.ask(ctx, "initialize", greeting, &c.agent); err != nil {
		return err
	}
	if c.agent.ProtocolVersion != protocolVersion {
		return fmt.Errorf("%s speaks version %d of ACP, and flow speaks version %d",
			program.Name, c.agent.ProtocolVersion, protocolVersion)
	}
	can := c.agent.AgentCapabilities
	c.health.Lacks.Conversations = !can.LoadSession && can.SessionCapabilities.Resume == nil
	c.health.Lacks.Images = !can.PromptCapabilities.Image
	return nil
}

// load opens an earlier conversation. Agents have no common error for one that they do not know.
func (c *call) load(ctx context.Context, params object) (err error) {
	if c.conversation, err = c.driver.restore(ctx, c.conversation); err != nil {
		return err
	}
	method := "session/load"
	if c.agent.AgentCapabilities.SessionCapabilities.Resume != nil {
		method = "session/resume" // It does not replay the conversation.
	}
	params["sessionId"] = c.conversation.Session
	err = c.rpc.Call(ctx, method, params, &c.session)
	if refusal, ok := errors.AsType[*sdk.RPCError](err); ok && refusal.Code != authRequired {
		return lost("the agent cannot load the conversation: " + wordsOf(refusal))
	}
	return failureOf(err)
}

// ask makes a request that does not reach the model.
func (c *call) ask(ctx context.Context, method string, params object, result any) error {
	return failureOf(c.rpc.Call(ctx, method, params, result))
}

// choose sets the session's option of a category, and makes sure that it has taken. An empty value changes nothing.
func (c *call) choose(ctx context.Context, category, noun, value string) error {
	option := c.session.option(category)
	switch offered := valuesOf(option.Options); {
	case value == "" || value == option.current():
		return nil
	case len(offered) == 0:
		return fmt.Errorf("the agent offers no choice of %s, so it cannot use %q", noun, value)
	case !slices.Contains(offered, value):
		return notOffered(noun, value, offered)
	}
	params := object{"sessionId": c.conversation.Session, "configId": option.ID, "value": value}
	var result struct{ ConfigOptions json.RawMessage }
	if err := c.ask(ctx, "session/set_config_option", params, &result); err != nil {
		return err
	}
	c.session.ConfigOptions = nil
	_ = json.Unmarshal(result.ConfigOptions, &c.session.ConfigOptions) // Without them, the test below fails.
	if got := c.session.option(category).current(); got != value {
		return fmt.Errorf("the agent would use the %s %q in place of %q", noun, got, value)
	}
	return nil
}

func notOffered(noun, value string, offered []string) error {
	const most = 12
	list := strings.Join(offered[:min(len(offered), most)], ", ")
	if len(offered) > most {
		list += fmt.Sprintf(" and %d more", len(offered)-most)
	}
	return fmt.Errorf("the agent has no %s %q; it offers %s", noun, value, list)
}

// chooseModel is choose for the model, which some agents offer only in the protocol's earlier way.
func (c *call) chooseModel(ctx context.Context, model string) (err error) {
	switch offered := c.listedModels(); {
	case c.session.option("model").ID != "" || len(offered) == 0:
		err = c.choose(ctx, "model", "model", model)
		c.health.Model = c.session.option("model").current()
	case model == "" || model == c.session.Models.CurrentModelID:
		c.health.Model = c.session.Models.CurrentModelID
	case !slices.Contains(offered, model): // Agents take any name in this request.
		err = notOffered("model", model, offered)
	default:
		err = c.ask(ctx, "session/set_model", object{"sessionId": c.conversation.Session, "modelId": model}, nil)
		c.health.Model = model
	}
	return err
}

func (c *call) listedModels() (models []string) {
	for _, m := range c.session.Models.AvailableModels {
		models = append(models, m.ModelID)
	}
	return models
}

func (c *call) configuration() sdk.Configuration {
	configuration := sdk.Configuration{
		Model: c.health.Model, Effort: c.session.option("thought_level").current(), Permissions: string(c.request.Access),
	}
	for _, server := range c.request.MCPServers {
		configuration.MCPServers = append(configuration.MCPServers, server.Name)
	}
	return configuration
}
