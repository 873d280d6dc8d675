package codex

import (
	"context"
	"strings"
	"time"

	"github.com/flow/flow/sdk"
)

// An object is a JSON object on its way to the CLI.
type object map[string]any

// A server is the running CLI.
type server struct{ *sdk.RPC }

// connect returns a CLI that is ready for requests. The caller must close it.
func connect(ctx context.Context, settings sdk.Settings, emit func(sdk.Event), hear sdk.RPCHandler) (*server, error) {
	for attempt := 1; ; attempt++ {
		process, err := settings.Start(context.WithoutCancel(ctx), program(settings), emit)
		if err != nil {
			return nil, err
		}
		s := &server{sdk.NewRPC(process, hear)}
		if err = s.Call(ctx, "initialize", greeting, nil); err == nil {
			s.Notify("initialized", nil)
			return s, nil
		}
		s.Close()
		// Of several older CLIs that set up one database at once, only one starts.
		if attempt == 5 || !strings.Contains(err.Error(), "failed to initialize sqlite") {
			return nil, err
		}
	}
}

var greeting = object{
	"clientInfo": object{"name": "flow", "version": version},
	"capabilities": object{
		"experimentalApi": true, // Permission profiles need it.
		"optOutNotificationMethods": []string{
			"item/commandExecution/outputDelta", "item/reasoning/summaryTextDelta", "item/reasoning/textDelta",
			"turn/diff/updated",
		},
	},
}

func program(settings sdk.Settings) sdk.Program {
	args := []string{"app-server"}
	if settings.Getenv(keyVariable) != "" {
		// Signing in with that key must not replace the user's stored credentials.
		args = append(args, "-c", `cli_auth_credentials_store="ephemeral"`)
	}
	// After its input ends the CLI exits at once, unless it lingers over an MCP server.
	return sdk.Program{
		Name: tool.Name, Args: args, Unset: outerVariables, ExitLimit: 300 * time.Millisecond, StopLimit: 2 * time.Second,
	}
}
