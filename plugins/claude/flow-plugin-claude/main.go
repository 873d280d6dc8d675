// Flow-plugin-claude serves Claude Code to flow as the runtime "claude".
package main

import (
	"github.com/flow/flow/plugins/claude"
	"github.com/flow/flow/sdk"
)

func main() { sdk.Serve(claude.Runtime{}) }
