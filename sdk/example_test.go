package sdk_test

import (
	"context"
	"strings"

	"github.com/flow/flow/sdk"
)

// ollama makes a local model an agent that can only talk.
type ollama struct{}

var tool = sdk.Tool{Name: "ollama", Install: "see https://ollama.com/download"}

func (ollama) Describe() sdk.Description {
	return sdk.Description{
		Name:         "ollama",
		Version:      "1.0.0",
		Tool:         tool,
		Capabilities: sdk.Capabilities{Access: []sdk.Access{sdk.Read}, Model: true},
	}
}

func (ollama) Check(ctx context.Context, settings sdk.Settings) (sdk.Health, error) {
	return settings.CheckTool(ctx, tool), nil
}

func (ollama) Call(ctx context.Context, request sdk.Request, emit func(sdk.Event)) (sdk.Answer, error) {
	cmd := request.Command(ctx, tool.Name, "run", request.Model)
	cmd.Stdin, cmd.Stderr = strings.NewReader(request.Prompt), sdk.NewStderrWriter(emit)
	text, err := cmd.Output()
	return sdk.Answer{Text: string(text)}, err
}

// Built as flow-plugin-ollama, this program serves workflows that say runtime = "ollama".
func ExampleServe() {
	sdk.Serve(ollama{})
}
