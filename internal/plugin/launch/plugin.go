package launch

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/flow/flow/sdk"
	"github.com/flow/flow/sdk/proto"
)

// A Description is a plugin's own, and the kind that its services make it.
type Description struct {
	sdk.Description
	Kind string
}

// CheckName says why a plugin of this kind could not be found by its name.
func (d Description) CheckName() error {
	switch isProducers := strings.HasPrefix(d.Name, ProducerPrefix); {
	case d.Kind != "runtime" && d.Kind != "producer":
		return fmt.Errorf("its kind is %q, not runtime or producer", d.Kind)
	case isProducers != (d.Kind == "producer"):
		return fmt.Errorf("it is a %s named %q; a producer's name must start with %s, and a runtime's must not",
			d.Kind, d.Name, ProducerPrefix)
	}
	return CheckName(d.Name)
}

// ProducerPrefix and a producer's name make its plugin's.
const ProducerPrefix = "preview-"

// CheckName refuses what could not be part of a file's name.
func CheckName(name string) error {
	if !regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]*$`).MatchString(name) {
		return fmt.Errorf("%q is not a valid plugin name: a name holds only letters, digits, _ and -", name)
	}
	return nil
}

// Describe asks the plugin what it is.
func (p *Plugin) Describe(ctx context.Context) (Description, error) {
	d, err := proto.NewPluginClient(p.conn).Describe(ctx, &proto.DescribeRequest{})
	if err != nil {
		return Description{}, p.explain(ctx, err)
	}
	tool, can := d.GetTool(), d.GetCapabilities()
	description := sdk.Description{
		Name:        d.GetName(),
		Version:     d.GetVersion(),
		FlowVersion: d.GetFlowVersion(),
		Tool:        sdk.Tool{Name: tool.GetName(), Version: tool.GetVersion(), Install: tool.GetInstall()},
		Capabilities: sdk.Capabilities{
			Conversations: can.GetConversations(),
			TypedOutput:   can.GetTypedOutput(),
			Images:        can.GetImages(),
			Tokens:        can.GetTokens(),
			Liveness:      can.GetLiveness(),
			Writable:      can.GetWritable(),
			Wrapper:       can.GetWrapper(),
			Messages:      can.GetMessages(),
			Forks:         can.GetForks(),
			Model:         can.GetModel(),
			Effort:        can.GetEffort(),
			Instructions:  can.GetInstructions(),
			Skills:        can.GetSkills(),
			MCP:           can.GetMcp(),
		},
		Variables:  decodeVariables(d.GetVariables()),
		Extensions: d.GetExtensions(),
		Schemes:    d.GetSchemes(),
	}
	for _, access := range can.GetAccess() {
		description.Capabilities.Access = append(description.Capabilities.Access, sdk.Access(access))
	}
	for _, o := range d.GetOptions() {
		description.Options = append(description.Options,
			sdk.Option{Name: o.GetName(), Type: o.GetType(), Required: o.GetRequired(), Description: o.GetDescription()})
	}
	for _, f := range d.GetSample() {
		description.Sample = append(description.Sample,
			sdk.SampleFile{Name: f.GetName(), Content: f.GetContent(), Changed: f.GetChanged(), Broken: f.GetBroken()})
	}
	return Description{Description: description, Kind: d.GetKind()}, nil
}

// Check asks the plugin whether its tool would work with these settings.
func (p *Plugin) Check(ctx context.Context, settings sdk.Settings) (sdk.Health, error) {
	h, err := proto.NewPluginClient(p.conn).Check(ctx, p.encodeSettings(settings))
	if err != nil {
		return sdk.Health{}, p.explain(ctx, err)
	}
	return sdk.Health{
		Status:       sdk.Status(h.GetStatus()),
		ToolVersion:  h.GetToolVersion(),
		Problem:      h.GetProblem(),
		Remedy:       h.GetRemedy(),
		Model:        h.GetModel(),
		Priced:       h.GetPriced(),
		Sandboxed:    h.GetSandboxed(),
		Warnings:     h.GetWarnings(),
		Variables:    decodeVariables(h.GetVariables()),
		ToolFiles:    decodePaths(h.GetToolFiles()),
		StatePaths:   decodePaths(h.GetStatePaths()),
		ProjectFiles: h.GetProjectFiles(),
		Lacks: sdk.Lacks{
			Conversations: h.GetLacks().GetConversations(),
			Images:        h.GetLacks().GetImages(),
			ReadOnly:      h.GetLacks().GetReadOnly(),
		},
	}, nil
}

// Survey asks a runtime what decides its check. One that cannot say names nothing, and is then checked.
func (p *Plugin) Survey(ctx context.Context, settings sdk.Settings) sdk.Survey {
	s, _ := proto.NewRuntimeClient(p.conn).Survey(ctx, p.encodeSettings(settings))
	return sdk.Survey{
		Files: decodePaths(s.GetFiles()), Facts: decodePaths(s.GetFacts()),
		Sandboxed: s.GetSandboxed(), StatePaths: decodePaths(s.GetStatePaths()),
	}
}

func decodePaths(encoded [][]byte) []string {
	var paths []string
	for _, path := range encoded {
		paths = append(paths, string(path))
	}
	return paths
}

func decodeVariables(encoded []*proto.Variable) []sdk.Variable {
	var variables []sdk.Variable
	for _, v := range encoded {
		variables = append(variables, sdk.Variable{Name: v.GetName(), Credential: v.GetCredential()})
	}
	return variables
}

func (p *Plugin) encodeSettings(s sdk.Settings) *proto.Settings {
	settings := &proto.Settings{
		Dir:          []byte(s.Dir),
		Access:       string(s.Access),
		Model:        s.Model,
		Effort:       s.Effort,
		Instructions: s.Instructions,
		Env:          map[string][]byte{},
		Skills:       s.Skills,
		McpScope:     string(s.MCPScope),
		Options:      s.Options,
		WorkflowDir:  []byte(s.WorkflowDir),
		TempDir:      []byte(p.scratchDir()),
	}
	for _, path := range s.Writable {
		settings.Writable = append(settings.Writable, []byte(path))
	}
	for name, value := range s.Env {
		settings.Env[name] = []byte(value)
	}
	for _, m := range s.MCPServers {
		settings.McpServers = append(settings.McpServers, &proto.MCPServer{
			Name: m.Name, Run: m.Run, Env: m.Env, Url: m.URL, Headers: m.Headers, TimeoutNs: int64(m.Timeout),
		})
	}
	return settings
}
