// Flow-plugin-penny is a runtime for tests of the engine, quick enough to be run hundreds of times.
// Each call costs a cent and is noted in the file "trace". Its typed answer says whether
// its conversation was continued, and has the wrong type until it is asked for again.
// Asked to "Say nothing.", it gives a blank answer. A file named "faults" makes its calls fail.
// It takes MCP servers only if $PENNY_MCP is set.
// If PENNY_SCRIPT names a shell script, that does the work and gives the answer instead.
package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/flow/flow/sdk"
)

type penny struct{}

var _ sdk.Attacher = penny{}

func (penny) Describe() sdk.Description {
	return sdk.Description{
		Name:    "penny",
		Version: "1.0.0",
		Capabilities: sdk.Capabilities{
			Access: []sdk.Access{sdk.Read, sdk.Write, sdk.Full}, Model: true, Conversations: true, Tokens: true, Liveness: true,
			MCP: os.Getenv("PENNY_MCP") != "",
		},
	}
}

// Check knows a price for every model but "priceless", and for that too if $PENNY_PRICES is set.
func (penny) Check(_ context.Context, settings sdk.Settings) (sdk.Health, error) {
	priced := settings.Model != "priceless" || settings.Getenv("PENNY_PRICES") != ""
	return sdk.Health{Status: sdk.Ready, Priced: priced}, nil
}

func (penny) Call(ctx context.Context, request sdk.Request, emit func(sdk.Event)) (sdk.Answer, error) {
	if script := request.Getenv("PENNY_SCRIPT"); script != "" {
		return runScript(ctx, script, request, emit)
	}
	trace, err := os.OpenFile(filepath.Join(request.Dir, "trace"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return sdk.Answer{}, err
	}
	defer trace.Close()
	if _, err := fmt.Fprintln(trace, os.Getenv("FLOW_STAGE")); err != nil {
		return sdk.Answer{}, err
	}
	emit(sdk.Conversation{State: request.Conversation + "."})
	if err := fault(ctx, request, emit); err != nil {
		return sdk.Answer{}, err
	}
	if err := useTools(ctx, request); err != nil {
		return sdk.Answer{}, err
	}
	emit(sdk.Text{Text: "thinking"})
	emit(sdk.Usage{InputTokens: 10, CostUSD: new(0.01)})
	if request.Prompt == "Say nothing." {
		return sdk.Answer{Text: " \n"}, nil
	}
	if !strings.Contains(request.Prompt, "# Answer again") {
		return sdk.Answer{Text: `{"continued": "maybe"}`}, nil
	}
	return sdk.Answer{Text: fmt.Sprintf(`{"continued": %t}`, request.Conversation != "")}, nil
}

// Attach has the script in $PENNY_PERSON stand for the tool's own program.
func (penny) Attach(_ context.Context, settings sdk.Settings, conversation string) (sdk.Attachment, error) {
	return sdk.Attachment{Args: []string{"sh", settings.Getenv("PENNY_PERSON"), conversation}}, nil
}

func main() { sdk.Serve(penny{}) }
