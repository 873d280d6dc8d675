package acp

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/flow/flow/sdk"
)

// writeShell makes a program named bash, in a folder of its own, through which an agent is to run its commands.
// That undoes the variables in added, which are meant for the agent alone, and enters flow's sandbox.
func writeShell(request sdk.Request, added []string) (string, error) {
	bash := request.Command(context.Background(), "bash")
	if bash.Err != nil {
		return "", fmt.Errorf("the agent's commands need bash: %w", bash.Err)
	}
	run := sdk.ShellQuote(bash.Path) + ` "$@"`
	var script strings.Builder
	// An agent that is itself a script of bash comes this way too.
	fmt.Fprintf(&script, "#!/bin/sh\ncase $1 in -*) ;; *) exec %s ;; esac\n", run)
	for _, entry := range added {
		name, _, _ := strings.Cut(entry, "=")
		if own := request.Getenv(name); own == "" || name != "PATH" {
			fmt.Fprintf(&script, "unset %s\n", name) // The user's own value may be a secret, which belongs in no file.
		} else {
			fmt.Fprintf(&script, "PATH=%s\n", sdk.ShellQuote(own))
		}
	}
	if groups := request.Getenv(sdk.GroupsFileVariable); groups != "" {
		fmt.Fprintf(&script, "echo $$ >>%s\n", sdk.ShellQuote(groups)) // Each command leads a process group.
	}
	if request.Wrapper != "" {
		run = sdk.ShellQuote(request.Wrapper) + " " + run
	}
	fmt.Fprintf(&script, "exec %s\n", run)

	path := filepath.Join(shellDir(request), "bash")
	if err := sdk.EnsureFile(path, []byte(script.String())); err != nil {
		return "", err
	}
	return path, os.Chmod(path, 0o700)
}

func shellDir(request sdk.Request) string { return filepath.Join(request.TempDir, "shell") }
