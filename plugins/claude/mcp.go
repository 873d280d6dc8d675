package claude

import (
	"fmt"
	"slices"
	"strings"

	"github.com/flow/flow/sdk"
)

type mcpConfig struct {
	Servers map[string]mcpServer `json:"mcpServers"`
}

type mcpServer struct {
	Type    string            `json:"type"`
	Command string            `json:"command,omitempty"`
	Args    []string          `json:"args,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	URL     string            `json:"url,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
}

func (in *invocation) addMCPServers(p profile) {
	if p.MCPScope == sdk.ProfileScope || p.Access == sdk.Read {
		in.args = append(in.args, "--strict-mcp-config")
	}
	if len(p.MCPServers) == 0 {
		return
	}
	config := mcpConfig{Servers: map[string]mcpServer{}}
	for _, s := range p.MCPServers {
		if len(s.Run) == 0 {
			config.Servers[s.Name] = mcpServer{Type: "http", URL: in.literal(s.URL), Headers: in.secrets(s.Headers)}
			continue
		}
		server := mcpServer{Type: "stdio", Command: in.literal(s.Run[0]), Env: in.secrets(s.Env)}
		for _, arg := range s.Run[1:] {
			server.Args = append(server.Args, in.literal(arg))
		}
		config.Servers[s.Name] = server
	}
	in.flag("--mcp-config", in.jsonFile("mcp.json", config))
}

// reference puts a value in a variable, and returns text that the CLI expands to it.
func (in *invocation) reference(value string) string {
	name := fmt.Sprintf("FLOW_MCP_VALUE_%d", len(in.env))
	in.setenv(name, value)
	return "${" + name + "}"
}

// literal keeps the CLI from expanding text that only looks like a reference.
func (in *invocation) literal(text string) string {
	if strings.Contains(text, "${") {
		return in.reference(text)
	}
	return text
}

func (in *invocation) secrets(values map[string]string) map[string]string {
	references := make(map[string]string, len(values))
	for name, value := range values {
		references[name] = in.reference(value)
	}
	return references
}

// checkHeaders is needed because the CLI expands a header twice, so that no reference can protect it.
func (p profile) checkHeaders() error {
	for _, server := range p.MCPServers {
		for name, value := range server.Headers {
			if strings.Contains(value, "${") {
				return fmt.Errorf(`claude would expand the "${" in the header %s of the MCP server %q`, name, server.Name)
			}
		}
	}
	return nil
}

// checkMCPServers is needed because the CLI goes on without a server that fails.
func (p profile) checkMCPServers(loaded []mcpStatus) error {
	for _, server := range p.MCPServers {
		i := slices.IndexFunc(loaded, func(s mcpStatus) bool { return s.Name == server.Name })
		if i < 0 {
			return fmt.Errorf("claude did not accept the MCP server %q", server.Name)
		}
		if status := loaded[i].Status; status != "connected" {
			return fmt.Errorf("the MCP server %q did not connect: its status is %q", server.Name, status)
		}
	}
	return nil
}
