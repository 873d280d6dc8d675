package agenttest

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
)

// MCPTool is the one tool of the MCP servers here. Called with {"name": NAME},
// it answers "NAME is VALUE.": a variable on stdio, a request header on HTTP.
const MCPTool = "lookup"

const mcpArgument = "serve-mcp"

// MCPCommand returns the argv of a stdio MCP server. That is the test binary
// itself, whose TestMain must begin with [ServeMCPIfAsked].
func MCPCommand() []string {
	self, err := os.Executable()
	if err != nil {
		panic(err)
	}
	return []string{self, mcpArgument}
}

// ServeMCPIfAsked returns at once unless [MCPCommand] started this process.
func ServeMCPIfAsked() {
	if len(os.Args) < 2 || os.Args[1] != mcpArgument {
		return
	}
	if err := serveMCP(os.Stdin, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func serveMCP(in io.Reader, out io.Writer) error {
	for decoder := json.NewDecoder(in); ; {
		var request mcpRequest
		switch err := decoder.Decode(&request); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case request.ID != nil:
			if err := request.answer(out, os.Getenv); err != nil {
				return err
			}
		}
	}
}

// MCPHandler is an MCP server on streamable HTTP.
func MCPHandler(w http.ResponseWriter, r *http.Request) {
	var request mcpRequest
	switch err := json.NewDecoder(r.Body).Decode(&request); {
	case r.Method != http.MethodPost:
		w.WriteHeader(http.StatusMethodNotAllowed)
	case err != nil:
		http.Error(w, err.Error(), http.StatusBadRequest)
	case request.ID == nil:
		w.WriteHeader(http.StatusAccepted)
	default:
		w.Header().Set("Content-Type", "application/json")
		_ = request.answer(w, r.Header.Get)
	}
}

type mcpRequest struct {
	ID     json.RawMessage // nil in a notification, which gets no answer
	Method string
	Params struct {
		Arguments struct{ Name string }
	}
}

func (r mcpRequest) answer(w io.Writer, lookup func(name string) string) error {
	var outcome string
	switch r.Method {
	case "initialize":
		outcome = `"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},` +
			`"serverInfo":{"name":"agenttest","version":"1.0.0"}}`
	case "ping":
		outcome = `"result":{}`
	case "tools/list":
		outcome = `"result":{"tools":[{"name":"` + MCPTool + `","description":"Looks up a value.",` +
			`"inputSchema":{"type":"object","properties":{"name":{"type":"string"}},"required":["name"]}}]}`
	case "tools/call":
		name := r.Params.Arguments.Name
		text, err := json.Marshal(name + " is " + lookup(name) + ".")
		if err != nil {
			return err
		}
		outcome = `"result":{"content":[{"type":"text","text":` + string(text) + `}]}`
	default:
		outcome = `"error":{"code":-32601,"message":"method not found"}`
	}
	_, err := fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,%s}`+"\n", r.ID, outcome)
	return err
}
