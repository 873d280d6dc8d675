package flow_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/flow/flow/"

// helpers are small packages that hold no part of flow's design, and that any other may use.
var helpers = []string{
	"internal/artifact", "internal/fault", "internal/filelock", "internal/files", "internal/gitenv",
	"internal/lookpath", "internal/patch", "internal/plainjson", "internal/shell", "internal/tail",
	"internal/authority", "internal/version", "internal/words", "internal/xdg", "internal/failures", "internal/duration",
}

// frontEnds are what the commands offer beside running workflows.
var frontEnds = []string{
	"internal/dashboard", "internal/graph", "internal/starter", "internal/stats", "internal/validate",
	"internal/workflowtest", "internal/lsp",
}

// foundations are what the engine stands on.
var foundations = slices.Concat(helpers, []string{
	"host/event", "internal/lang", "internal/mcp", "internal/plugin", "internal/preview", "internal/proc",
	"internal/work", "sdk",
})

// mayImport lists, for the packages under a path, the parts of this module that
// they may import beside their own. The first path that fits decides.
var mayImport = []struct {
	under   string
	imports []string
}{
	{"bench", nil},
	{"workflows", nil},
	{"cmd/flow-fleet", slices.Concat(foundations, []string{
		"cmd/internal", "host", "internal/notify", "internal/runview",
	})},
	{"cmd/internal", slices.Concat(foundations, frontEnds, []string{"host", "internal/runview"})},
	{"cmd/flow", slices.Concat(foundations, frontEnds, []string{
		"cmd/internal", "host", "internal/notify", "internal/runview", "plugins", "workflows",
	})},

	{"internal/dashboard", slices.Concat(foundations, []string{
		"host", "internal/graph", "internal/notify", "internal/runview",
	})},
	{"internal/notify", slices.Concat(foundations, []string{"host", "internal/engine/redact", "internal/runview"})},
	{"internal/workflowtest", slices.Concat(foundations, []string{"internal/engine", "internal/graph"})},
	{"internal/stats", slices.Concat(foundations, []string{"host", "internal/runview"})},
	{"internal/lsp", slices.Concat(foundations, []string{"internal/validate", "internal/workflowtest"})},
	{"internal/graph", foundations},
	{"internal/starter", foundations},
	{"internal/validate", foundations},

	{"host/event", nil},
	{"host", slices.Concat(foundations, []string{"internal/engine"})},
	{"internal/runview", slices.Concat(foundations, []string{"host", "internal/engine/journal", "internal/engine/state"})},
	{"internal/engine/state", []string{"host/event"}},
	{"internal/engine", foundations},

	{"internal/lang", slices.Concat(helpers, []string{"host/event", "sdk"})},
	{"internal/mcp", slices.Concat(helpers, []string{"host/event", "internal/preview", "sdk"})},
	{"internal/preview", slices.Concat(helpers, []string{"internal/lang", "internal/plugin", "internal/proc", "sdk"})},
	{"internal/plugin", slices.Concat(helpers, []string{"internal/proc", "sdk"})},
	{"internal/work", slices.Concat(helpers, []string{"internal/proc", "sdk/placeholder"})},
	{"internal/proc", helpers},
	{"internal/testing", slices.Concat(helpers, []string{"internal/proc", "sdk"})},
	{"internal", slices.Concat(helpers, []string{"sdk"})},

	{"plugins/acp", []string{"sdk"}},
	{"plugins/claude", []string{"sdk"}},
	{"plugins/command", []string{"sdk"}},
	{"plugins/codex", []string{"sdk"}},
	{"plugins/pi", []string{"sdk"}},
	{"plugins/preview-blender", []string{"sdk"}},
	{"plugins/preview-web", []string{"sdk"}},
	{"sdk/conformance", slices.Concat(helpers, []string{"internal/plugin/launch", "internal/proc", "sdk"})},
	{"sdk", []string{"internal/files", "internal/lookpath", "internal/tail"}},
}

func within(path, folder string) bool { return path == folder || strings.HasPrefix(path, folder+"/") }

func goList(t *testing.T, args ...string) string {
	t.Helper()
	output, err := exec.Command("go", append([]string{"list"}, args...)...).Output()
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(output), module, "./")
}

func TestImportsRunOneWay(t *testing.T) {
	listing := goList(t, "-f", `{{if .GoFiles}}{{.ImportPath}} {{join .Imports " "}}{{end}}`, "./...")
packages:
	for line := range strings.Lines(listing) {
		fields := strings.Fields(line)
		importer := strings.TrimPrefix(fields[0], "./")
		for _, rule := range mayImport {
			if !within(importer, rule.under) {
				continue
			}
			for _, field := range fields[1:] {
				imported, ours := strings.CutPrefix(field, "./")
				allows := func(folder string) bool { return within(imported, folder) }
				if ours && !allows(rule.under) && !slices.ContainsFunc(rule.imports, allows) {
					t.Errorf("%s imports %s", importer, imported)
				}
			}
			continue packages
		}
		t.Errorf("no rule says what %s may import", importer)
	}
}

func TestPluginsNeedNoHCL(t *testing.T) {
	if deps := goList(t, "-deps", "./sdk/...", "./plugins/..."); strings.Contains(deps, "hashicorp/hcl") {
		t.Error("the SDK or a plugin depends on HCL")
	}
}

func TestOnlyTheFleetLinksTemporal(t *testing.T) {
	if deps := goList(t, "-deps", "./cmd/flow", "./host/...", "./plugins/..."); strings.Contains(deps, "go.temporal.io") {
		t.Error("flow depends on Temporal, which slows its every start")
	}
}

func TestOnlyTestsLinkTheSDKForMCP(t *testing.T) {
	if deps := goList(t, "-deps", "./cmd/flow"); strings.Contains(deps, "modelcontextprotocol") {
		t.Error("flow depends on the SDK for MCP, which slows its every start")
	}
}
