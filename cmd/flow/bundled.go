package main

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/flow/flow/cmd/internal/cli"
	"github.com/flow/flow/internal/plugin/launch"
	"github.com/flow/flow/plugins/acp"
	"github.com/flow/flow/plugins/claude"
	"github.com/flow/flow/plugins/codex"
	"github.com/flow/flow/plugins/command"
	"github.com/flow/flow/plugins/pi"
	blender "github.com/flow/flow/plugins/preview-blender"
	web "github.com/flow/flow/plugins/preview-web"
	"github.com/flow/flow/sdk"
)

// bundled are the plugins that flow serves by starting itself again.
var bundled = map[string]sdk.Plugin{
	"acp":             acp.Plain(),
	"gemini":          acp.Gemini(),
	"opencode":        acp.OpenCode(),
	"claude":          claude.Runtime{},
	"codex":           codex.Runtime{},
	"preview-blender": blender.New(),
	"preview-web":     web.New(),
	"pi":              pi.Runtime{},
	"command":         command.Runtime{},
}

func bundledNames() []string { return slices.Sorted(maps.Keys(bundled)) }

func serveBundled(name string) cli.Exit {
	if bundled[name] == nil {
		fmt.Fprintln(os.Stderr, "flow comes with", strings.Join(bundledNames(), ", "))
		return launch.NotBundledCode
	}
	sdk.Serve(bundled[name])
	return cli.OK
}
