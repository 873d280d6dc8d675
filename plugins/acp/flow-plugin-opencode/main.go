// Flow-plugin-opencode serves OpenCode to flow as the runtime "opencode".
package main

import (
	"github.com/flow/flow/plugins/acp"
	"github.com/flow/flow/sdk"
)

func main() { sdk.Serve(acp.OpenCode()) }
