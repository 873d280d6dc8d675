package sdk

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/flow/flow/sdk/proto"
)

// pluginServer puts a Plugin on the wire.
type pluginServer struct {
	proto.UnimplementedPluginServer
	plugin Plugin
	kind   string
}

func (s *pluginServer) Describe(context.Context, *proto.DescribeRequest) (*proto.Description, error) {
	d := s.plugin.Describe()
	can := d.Capabilities
	description := &proto.Description{
		Name:        d.Name,
		Version:     d.Version,
		Kind:        s.kind,
		FlowVersion: d.FlowVersion,
		Tool:        &proto.Tool{Name: d.Tool.Name, Version: d.Tool.Version, Install: d.Tool.Install},
		Capabilities: &proto.Capabilities{
			Conversations: can.Conversations,
			TypedOutput:   can.TypedOutput,
			Images:        can.Images,
			Tokens:        can.Tokens,
			Liveness:      can.Liveness,
			Writable:      can.Writable,
			Wrapper:       can.Wrapper,
			Messages:      can.Messages,
			Forks:         can.Forks,
			Model:         can.Model,
			Effort:        can.Effort,
			Instructions:  can.Instructions,
			Skills:        can.Skills,
			Mcp:           can.MCP,
		},
		Variables:  encodeVariables(d.Variables),
		Extensions: d.Extensions,
		Schemes:    d.Schemes,
	}
	for _, access := range can.Access {
		description.Capabilities.Access = append(description.Capabilities.Access, string(access))
	}
	for _, o := range d.Options {
		description.Options = append(description.Options,
			&proto.Option{Name: o.Name, Type: o.Type, Required: o.Required, Description: o.Description})
	}
	for _, f := range d.Sample {
		description.Sample = append(description.Sample,
			&proto.SampleFile{Name: f.Name, Content: f.Content, Changed: f.Changed, Broken: f.Broken})
	}
	return description, nil
}

func (s *pluginServer) Check(ctx context.Context, settings *proto.Settings) (*proto.Health, error) {
	forgetHandshake()
	if problem := unknownOption(s.plugin, settings); problem != "" {
		return &proto.Health{Status: string(Unusable), Problem: problem, Remedy: "leave it out"}, nil
	}
	h, err := s.plugin.Check(ctx, decodeSettings(settings))
	if err != nil {
		return nil, shortError(err)
	}
	health := &proto.Health{
		Status:       string(h.Status),
		ToolVersion:  h.ToolVersion,
		Problem:      validText(h.Problem),
		Remedy:       validText(h.Remedy),
		Model:        validText(h.Model),
		Priced:       h.Priced,
		Sandboxed:    h.Sandboxed,
		Warnings:     validTexts(h.Warnings),
		Variables:    encodeVariables(h.Variables),
		ProjectFiles: validTexts(h.ProjectFiles),
		Lacks:        &proto.Lacks{Conversations: h.Lacks.Conversations, Images: h.Lacks.Images, ReadOnly: h.Lacks.ReadOnly},
	}
	health.StatePaths, health.ToolFiles = encodeTexts(h.StatePaths), encodeTexts(h.ToolFiles)
	return health, nil
}

// unknownOption words the first option that the plugin has not declared, if there is one.
func unknownOption(p Plugin, settings *proto.Settings) string {
	var given map[string]json.RawMessage
	_ = json.Unmarshal(settings.GetOptions(), &given) // the plugin finds out if they are no JSON
	for _, option := range p.Describe().Options {
		delete(given, option.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		return fmt.Sprintf("there is no option %q", name)
	}
	return ""
}

// validText is needed because one bad byte in a proto string fails the whole call.
func validText(s string) string { return strings.ToValidUTF8(s, "\uFFFD") }

func validTexts(texts []string) []string {
	valid := make([]string, len(texts))
	for i, text := range texts {
		valid[i] = validText(text)
	}
	return valid
}

func encodeVariables(variables []Variable) []*proto.Variable {
	encoded := make([]*proto.Variable, len(variables))
	for i, v := range variables {
		encoded[i] = &proto.Variable{Name: v.Name, Credential: v.Credential}
	}
	return encoded
}

func decodeSettings(s *proto.Settings) Settings {
	settings := Settings{
		Dir:          string(s.GetDir()),
		Access:       Access(s.GetAccess()),
		Model:        s.GetModel(),
		Effort:       s.GetEffort(),
		Instructions: s.GetInstructions(),
		Env:          map[string]string{},
		Skills:       s.GetSkills(),
		MCPScope:     MCPScope(s.GetMcpScope()),
		Options:      s.GetOptions(),
		WorkflowDir:  string(s.GetWorkflowDir()),
		TempDir:      string(s.GetTempDir()),
	}
	if len(settings.Options) == 0 {
		settings.Options = []byte("{}")
	}
	for _, path := range s.GetWritable() {
		settings.Writable = append(settings.Writable, string(path))
	}
	for name, value := range s.GetEnv() {
		settings.Env[name] = string(value)
	}
	for _, m := range s.GetMcpServers() {
		settings.MCPServers = append(settings.MCPServers, MCPServer{
			Name: m.GetName(), Run: m.GetRun(), Env: m.GetEnv(), URL: m.GetUrl(), Headers: m.GetHeaders(),
			Timeout: time.Duration(m.GetTimeoutNs()),
		})
	}
	return settings
}
