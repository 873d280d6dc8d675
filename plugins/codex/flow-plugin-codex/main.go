// Flow-plugin-codex serves the Codex CLI to flow as the runtime "codex".
package main

import (
	"github.com/flow/flow/plugins/codex"
	"github.com/flow/flow/sdk"
)

func main() { sdk.Serve(codex.Runtime{}) }
