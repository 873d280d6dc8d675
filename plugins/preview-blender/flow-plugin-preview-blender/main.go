// Flow-plugin-preview-blender serves Blender to flow as a producer of previews.
package main

import (
	blender "github.com/flow/flow/plugins/preview-blender"
	"github.com/flow/flow/sdk"
)

func main() { sdk.Serve(blender.New()) }
