package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/flow/flow/sdk"
)

// useTools follows the lines of the file "steps.STAGE", without a sign of life. One that starts with a brace has
// arguments for the tool preview of the first MCP server, whose answer is added to the file "answers.STAGE".
// Any other is a shell command, which gets the server's command as its arguments.
func useTools(ctx context.Context, request sdk.Request) error {
	stage := os.Getenv("FLOW_STAGE")
	steps, _ := os.ReadFile(filepath.Join(request.Dir, "steps."+stage)) // without the file, there are none
	if len(steps) == 0 || len(request.MCPServers) == 0 {
		return nil
	}
	run := request.MCPServers[0].Run
	server := exec.CommandContext(ctx, run[0], run[1:]...)
	for name, text := range request.MCPServers[0].Env {
		server.Env = append(server.Env, name+"="+text)
	}
	in, inErr := server.StdinPipe()
	out, outErr := server.StdoutPipe()
	if err := errors.Join(inErr, outErr, server.Start()); err != nil {
		return err
	}
	var answers []byte
	reader := bufio.NewReader(out)
	for step := range strings.Lines(string(steps)) {
		if !strings.HasPrefix(step, "{") {
			command := exec.CommandContext(ctx, "sh", append([]string{"-c", step, "sh"}, run...)...)
			command.Dir = request.Dir
			if output, err := command.CombinedOutput(); err != nil {
				return fmt.Errorf("%s: %w: %s", step, err, output)
			}
			continue
		}
		fmt.Fprintf(in, `{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "preview", "arguments": %s}}`+
			"\n", strings.TrimSpace(step))
		answer, err := reader.ReadBytes('\n')
		if err != nil {
			return err
		}
		answers = append(answers, answer...)
	}
	err := os.WriteFile(filepath.Join(request.Dir, "answers."+stage), answers, 0o644)
	return errors.Join(err, in.Close(), server.Wait())
}
