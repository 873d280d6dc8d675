package flow_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/flow/flow/"

// mayImport lists, for the packages under a path, the parts of this module that
// they may import beside their own. The first path that fits decides.
var mayImport = []struct {
	under   string
	imports []string
}{
	{"bench", nil},
	{"cmd/flow-fleet", []string{"cmd/internal", "host", "internal"}},
	{"cmd/internal", []string{"host", "internal", "sdk"}},
	{"cmd/flow", []string{"cmd/internal", "host", "internal", "plugins", "sdk", "workflows"}},
	{"host/event", nil},
	{"host/internal/state", []string{"host/event"}},
	{"host", []string{"internal", "sdk"}},
	{"plugins/claude", []string{"sdk"}},
	{"plugins/command", []string{"sdk"}},
	{"plugins/codex", []string{"sdk"}},
	{"plugins/pi", []string{"sdk"}},
	{"plugins/preview-blender", []string{"sdk"}},
	{"plugins/preview-web", []string{"sdk"}},
	{"sdk/conformance", []string{"internal", "sdk"}},
	{"sdk", []string{"internal/lookpath", "internal/tail"}},
	{"internal", []string{"sdk"}},
	{"workflows", nil},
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
