package sdk_test

import (
	"bytes"
	"context"
	"image/png"
	"os"
	"path/filepath"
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

// graphviz previews .dot files.
type graphviz struct{}

var dot = sdk.Tool{Name: "dot", Install: "apt install graphviz"}

func (graphviz) Describe() sdk.Description {
	return sdk.Description{Name: "preview-graphviz", Version: "1.0.0", Tool: dot, Extensions: []string{".dot"}}
}

func (graphviz) Check(_ context.Context, settings sdk.Settings) (sdk.Health, error) {
	if !settings.Finds(dot.Name) {
		return sdk.Health{Status: sdk.Absent, Problem: "dot is not on PATH", Remedy: dot.Install}, nil
	}
	return sdk.Health{Status: sdk.Ready}, nil
}

func (graphviz) Recipes() []sdk.Recipe {
	return []sdk.Recipe{{Name: "quick", Roles: []string{sdk.Hero}}}
}

func (graphviz) Render(ctx context.Context, job sdk.Job) (sdk.Rendering, error) {
	picture, err := job.Command(ctx, dot.Name, "-Tpng", job.Project).Output()
	if err != nil {
		return sdk.Rendering{}, err
	}
	size, err := png.DecodeConfig(bytes.NewReader(picture))
	if err != nil {
		return sdk.Rendering{}, err
	}
	hero := sdk.Artifact{
		ID: "hero", Role: sdk.Hero, MediaType: "image/png", Path: "hero.png", Width: size.Width, Height: size.Height,
	}
	err = os.WriteFile(filepath.Join(job.OutDir, hero.Path), picture, 0o644)
	return sdk.Rendering{Artifacts: []sdk.Artifact{hero}}, err
}

// Built as flow-plugin-preview-graphviz, this program serves flow preview, and stages that say producer = "graphviz".
func ExampleProducer() {
	sdk.Serve(graphviz{})
}
