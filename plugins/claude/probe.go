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
	tools   []string // only if the profile names any
}

// probe starts the CLI with no prompt, hooks or MCP servers, and asks what it would do.
func (p profile) probe(ctx context.Context) (findings, error) {
	in := invocation{args: append(p.baseArgs(),
		"--permission-mode=dontAsk", "--settings="+probeSettings, "--strict-mcp-config", "--no-session-persistence",
	)}
	inputs := []input{askModels, askSettings}
	if len(p.Tools) > 0 {
		// Only a turn lists the tools, and this command is one that needs no model.
		inputs = append(inputs, say(userBlock{Type: "text", Text: "/clear"}))
	}
	stderr := sdk.NewStderrWriter(func(sdk.Event) {})
	cli, err := start(p, in, stderr, inputs...)
	if err != nil {
		return findings{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, probeLimit)
	defer cancel()
	defer context.AfterFunc(ctx, cli.stop)()

	var found findings
	for line, err := range sdk.Lines(cli.output) {
		if err == nil {
			err = found.handle(line)
		}
		if err != nil {
			_ = cli.wait()
			return found, err
		}
		if found.models != nil && found.applied.Model != "" && (len(p.Tools) == 0 || found.tools != nil) {
			_ = cli.wait()
			return found, nil
		}
	}
	return found, brokeOff("claude did not report its settings", cli.wait(), stderr)
}

func (f *findings) handle(line []byte) error {
	switch readHeader(line).kind() {
	case "init":
		return decodeFor(func(e initEvent) { f.tools = e.Tools }, line)
	case "control_response":
		return decodeFor(f.onResponse, line)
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
