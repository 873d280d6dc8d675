package main

import (
	"context"
	"os"
	"os/exec"
	"strings"

	"github.com/flow/flow/sdk"
)

// runScript gives a script the prompt on stdin, and takes what it prints as the answer.
func runScript(ctx context.Context, script string, request sdk.Request, emit func(sdk.Event)) (sdk.Answer, error) {
	if err := fault(ctx, request, emit); err != nil {
		return sdk.Answer{}, err
	}
	cmd := exec.CommandContext(ctx, "sh", "-eu", script)
	cmd.Dir, cmd.Stdin, cmd.Stderr = request.Dir, strings.NewReader(request.Prompt), os.Stderr
	answer, err := cmd.Output()
	emit(sdk.Usage{InputTokens: 10, CostUSD: new(0.01)})
	return sdk.Answer{Text: string(answer)}, err
}
