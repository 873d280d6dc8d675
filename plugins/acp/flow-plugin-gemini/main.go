// Flow-plugin-gemini serves Gemini CLI to flow as the runtime "gemini".
package main

import (
	"github.com/flow/flow/plugins/acp"
	"github.com/flow/flow/sdk"
)

func main() { sdk.Serve(acp.Gemini()) }
