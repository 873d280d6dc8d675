package claude

import (
	"context"
	"time"

	"github.com/flow/flow/sdk"
)

const probeLimit = 30 * time.Second

// probeSettings turn off hooks, and take away the names that a user can give to
// models, since only a name of the CLI's own shows that it knows the model.
const probeSettings = `{"disableAllHooks": true, "modelPicker": {"options": []}, "env": {
	"ANTHROPIC_CUSTOM_MODEL_OPTION_NAME": "",
	"ANTHROPIC_DEFAULT_FABLE_MODEL_NAME": "", "ANTHROPIC_DEFAULT_HAIKU_MODEL_NAME": "",
	"ANTHROPIC_DEFAULT_OPUS_MODEL_NAME": "", "ANTHROPIC_DEFAULT_SONNET_MODEL_NAME": ""}}`

// findings are what the CLI makes of a profile.
type findings struct {
	applied appliedSettings
	models  []offeredModel
	tools   []string // The CLI lists its tools only if the profile names any.
}

// probe starts the CLI with no prompt, hooks or MCP servers, and asks what it would do.
func (p profile) probe(ctx context.Context) (findings, error) {
	ctx, cancel := context.WithTimeout(ctx, probeLimit)
	defer cancel()
	cli, err := p.Start(ctx, p.program(append(p.baseArgs(),
		"--permission-mode=dontAsk", "--settings="+probeSettings, "--strict-mcp-config", "--no-session-persistence",
	), nil), nil)
	if err != nil {
		return findings{}, err
	}
	defer cli.Close()
	defer cli.Stop(nil)
	cli.Send(askModels)
	cli.Send(askSettings)
	if len(p.Tools) > 0 {
		// Only a turn lists the tools, and this command is one that needs no model.
		cli.Send(say(userBlock{Type: "text", Text: "/clear"}))
	}

	var found findings
	for line := range cli.Lines() {
		err := found.handle(line)
		if err != nil || found.models != nil && found.applied.Model != "" && (len(p.Tools) == 0 || found.tools != nil) {
			return found, err
		}
	}
	return found, cli.BrokeOff("claude did not report its settings")
}

func (f *findings) handle(line []byte) error {
	switch readHeader(line).kind() {
	case "init":
		return sdk.Dispatch(func(e initEvent) { f.tools = e.Tools }, line)
	case "control_response":
		return sdk.Dispatch(f.onResponse, line)
	default:
		return nil
	}
}

func (f *findings) onResponse(e responseEvent) {
	switch e.Response.RequestID {
	case askModels.RequestID:
		f.models = e.Response.Body.Models
	case askSettings.RequestID:
		f.applied = e.Response.Body.Applied
	}
}
