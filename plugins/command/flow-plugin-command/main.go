// Flow-plugin-command is the command runtime as a binary of its own.
package main

import (
	"github.com/flow/flow/plugins/command"
	"github.com/flow/flow/sdk"
)

func main() { sdk.Serve(command.Runtime{}) }
