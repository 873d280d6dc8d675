package pi

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/flow/flow/sdk"
)

type mcpServer struct {
	Command  string            `json:"command,omitempty"`
	Args     []string          `json:"args,omitempty"`
	Env      map[string]string `json:"env,omitempty"`
	URL      string            `json:"url,omitempty"`
	Headers  map[string]string `json:"headers,omitempty"`
	Timeout  float64           `json:"timeout,omitempty"` // in seconds
	Exposure string            `json:"exposure"`
}

// encodeServers returns what mcp.json would hold. It has secrets, and travels in a variable.
func encodeServers(servers []sdk.MCPServer) string {
	configs := map[string]mcpServer{}
	for _, s := range servers {
		config := mcpServer{URL: s.URL, Env: literals(s.Env), Headers: literals(s.Headers), Exposure: "direct"}
		config.Timeout = s.Timeout.Seconds()
		if len(s.Run) > 0 {
			config.Command, config.Args = s.Run[0], s.Run[1:]
		}
		configs[s.Name] = config
	}
	data, _ := json.Marshal(configs) // it holds only text
	return string(data)
}

// literals keeps Pi from expanding "$NAME" in a value, and from running one that begins with "!".
func literals(values map[string]string) map[string]string {
	escape := strings.NewReplacer("$", "$$", "!", "$!")
	escaped := make(map[string]string, len(values))
	for name, value := range values {
		escaped[name] = escape.Replace(value)
	}
	return escaped
}

// awaitServers is needed because Pi goes on without a server that fails. Its
// command /mcp waits for every server, and then lists their states.
func (c *call) awaitServers() error {
	if !slices.ContainsFunc(c.report.Commands, func(s slashCommand) bool { return s.Name == "mcp" }) {
		return errors.New("an extension has replaced pi's MCP support: leave it out with the option extensions")
	}
	if err := c.ask("/mcp"); err != nil {
		return err
	}
	for _, server := range c.profile.MCPServers {
		if strings.Contains(c.notice, fmt.Sprintf("overridden: %q", server.Name)) {
			return fmt.Errorf(`pi's mcp.json also has a server %q: rename one, or set mcp_scope = "profile"`, server.Name)
		}
		if !strings.Contains("\n"+c.notice, "\n"+server.Name+": connected") {
			return fmt.Errorf("the MCP server %q did not connect:\n%s", server.Name, c.notice)
		}
	}
	return c.ask(reportCommand) // there are more tools now
}
