// Flow-plugin-acp serves any agent that speaks ACP to flow as the runtime "acp".
package main

import (
	"github.com/flow/flow/plugins/acp"
	"github.com/flow/flow/sdk"
)

func main() { sdk.Serve(acp.Plain()) }
