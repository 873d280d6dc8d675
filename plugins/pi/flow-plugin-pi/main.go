// Flow-plugin-pi serves the Pi coding agent to flow as the runtime "pi".
package main

import (
	"github.com/flow/flow/plugins/pi"
	"github.com/flow/flow/sdk"
)

func main() { sdk.Serve(pi.Runtime{}) }
