package acp

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"

	"github.com/flow/flow/sdk"
)

// mcpServers returns the request's servers as a session takes them. A check starts none.
func (c *call) mcpServers() ([]object, error) {
	servers := []object{}
	for _, s := range c.request.MCPServers {
		switch {
		case s.URL != "" && !c.agent.AgentCapabilities.MCPCapabilities.HTTP:
			return nil, fmt.Errorf("the agent cannot reach an MCP server by its URL, as %s needs", s.Name)
		case c.checking:
		case s.URL != "":
			servers = append(servers, object{"type": "http", "name": s.Name, "url": s.URL, "headers": pairs(s.Headers)})
		default:
			servers = append(servers, object{"name": s.Name, "command": s.Run[0], "args": s.Run[1:], "env": pairs(s.Env)})
		}
	}
	return servers, nil
}

func pairs(values map[string]string) []object {
	list := []object{}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		list = append(list, object{"name": name, "value": values[name]})
	}
	return list
}

// tryServers greets each MCP server, since agents go on in silence without one that fails.
func tryServers(ctx context.Context, settings sdk.Settings) error {
	greeting := object{
		"protocolVersion": "2025-06-18", "capabilities": object{}, "clientInfo": object{"name": "flow", "version": "1"},
	}
	for _, server := range settings.MCPServers {
		try := tryProgram
		if server.URL != "" {
			try = tryURL
		}
		if err := try(ctx, settings, server, greeting); err != nil {
			return fmt.Errorf("the MCP server %s did not start: %w", server.Name, err)
		}
	}
	return nil
}

func tryProgram(ctx context.Context, settings sdk.Settings, server sdk.MCPServer, greeting object) error {
	program := sdk.Program{Name: server.Run[0], Args: server.Run[1:]}
	for name, value := range server.Env {
		program.Env = append(program.Env, name+"="+value)
	}
	process, err := settings.Start(ctx, program, nil)
	if err != nil {
		return err
	}
	rpc := sdk.NewRPC(process, func(sdk.RPCMessage) any { return nil })
	defer rpc.Close()
	return rpc.Call(ctx, "initialize", greeting, nil)
}

func tryURL(ctx context.Context, _ sdk.Settings, server sdk.MCPServer, greeting object) error {
	body, _ := json.Marshal(object{"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": greeting})
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, server.URL, bytes.NewReader(body))
	if err != nil {
		return errors.New("its URL is not valid")
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, text/event-stream")
	for name, value := range server.Headers {
		request.Header.Set(name, value)
	}
	response, err := http.DefaultClient.Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err // The URL may hold a key.
	} else if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return errors.New("it answers " + response.Status)
	}
	return nil
}
