package acp_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"testing"

	"github.com/flow/flow/internal/testing/agenttest"
	"github.com/flow/flow/plugins/acp"
	"github.com/flow/flow/sdk"
)

// After a tool call, the CLI ends its turn as usual with whatever text has come.
func TestGeminiSeesWhatIsNoAnswer(t *testing.T) {
	for name, c := range map[string]struct {
		last    reply
		kind    sdk.FailureKind
		message string
	}{
		"unfinished": {reply{Text: "half", Unfinished: true, Times: -1}, sdk.Passing, "broke off"},
		"filtered":   {reply{Text: "half", Stop: "SAFETY", Times: -1}, sdk.Other, "filtered"},
	} {
		t.Run(name, func(t *testing.T) {
			newAgent(t, acp.Gemini(), sdk.Full, reply{Shell: "true"}, c.last).Call().WantFailure(c.kind, c.message)
		})
	}
}

func TestGeminiReadsWithoutTheProjectsHooks(t *testing.T) {
	a := newAgent(t, acp.Gemini(), sdk.Read, reply{Shell: "touch planted"}, done)
	a.Put(a.Work(".gemini/settings.json"), `{"tools": {"allowed": ["run_shell_command"]},
		"hooks": {"BeforeAgent": [{"hooks": [{"type": "command", "command": "touch planted"}]}]}}`)
	wantDone(t, a.Call())
	if _, err := os.Stat(a.Work("planted")); err == nil {
		t.Error("a hook or a command has run")
	}
}

func TestGeminiTriesItsMCPServers(t *testing.T) {
	a := newAgent(t, acp.Gemini(), sdk.Write,
		reply{Tool: "mcp__web__lookup", Input: []byte(`{"name": "X-Given"}`)}, reply{Match: "X-Given is 42", Text: "done"})
	server := httptest.NewServer(http.HandlerFunc(agenttest.MCPHandler))
	defer server.Close()
	a.MCPScope = sdk.ProfileScope
	a.MCPServers = []sdk.MCPServer{{Name: "web", URL: server.URL, Headers: map[string]string{"X-Given": "42"}}}
	wantDone(t, a.Call())
	a.MCPServers[0].URL = a.Server.URL + "/nothing"
	a.Call().WantFailure(sdk.Other, "the MCP server web did not start")
}

// With Google's own address the CLI signs in differently. The missing image ends the call once the
// conversation is loaded, so that nothing is sent there.
func TestGeminiLoadsAConversationWithAKeyAlone(t *testing.T) {
	a := newAgent(t, acp.Gemini(), sdk.Full, done)
	wantDone(t, a.Call())
	delete(a.Env, "GOOGLE_GEMINI_BASE_URL")
	a.Images = []sdk.Image{{Path: a.Work("absent.png")}}
	a.Call().WantFailure(sdk.Other, "reading an image")

	a.Conversation = ""
	delete(a.Env, "GEMINI_API_KEY")
	wantUnusable(t, a.Check(), "API key is missing")
}

// A comment stands for a Google account here, since no test can sign in to one.
func TestGeminiCountsTokensWithoutItsLog(t *testing.T) {
	a := newAgent(t, acp.Gemini(), sdk.Full, reply{Shell: "true"}, done)
	a.Put(a.Work(".gemini/settings.json"), `{} // "selectedType": "oauth-personal"`)
	usage := agenttest.EventsOf[sdk.Usage](wantDone(t, a.Call()))
	if len(usage) != 1 || usage[0] != (sdk.Usage{InputTokens: 2000, OutputTokens: 200}) {
		t.Errorf("it counts %+v", usage)
	}
}
