// Flow-plugin-preview-web serves Chromium to flow as a producer of previews.
package main

import (
	web "github.com/flow/flow/plugins/preview-web"
	"github.com/flow/flow/sdk"
)

func main() { sdk.Serve(web.New()) }
