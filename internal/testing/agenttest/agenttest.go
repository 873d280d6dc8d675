// Package agenttest lets tests run the pinned agent CLIs, which
// scripts/install-tools installs, away from the developer's own configuration,
// credentials and agents.
//
// FLOW_TOOLS_DIR names another install than .tools. With FLOW_REQUIRE_TOOLS=1 a
// missing CLI fails a test instead of skipping it.
package agenttest

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Key is the API key that every CLI is given. No provider accepts it.
const Key = "flow-dummy-key-7f3a9c1e5b2d4086-never-valid-anywhere"

// These are read at start-up, so that a test may clear its environment or change directory.
var (
	toolsBin = filepath.Join(toolsDir(), "node_modules", ".bin")
	nodeBin  = filepath.Join(toolsDir(), "node", "bin")
	goBin    = goDir()
	required = os.Getenv("FLOW_REQUIRE_TOOLS") == "1"
)

// Required reports whether a missing CLI must fail a test rather than skip it.
func Required() bool { return required }

// Pinned is false if the tests run another install than .tools, such as that of the oldest versions.
func Pinned() bool { return filepath.Base(filepath.Dir(NodeModules())) == ".tools" }

// NodeModules is the folder of the pinned npm packages.
func NodeModules() string { return filepath.Dir(toolsBin) }

// Installed returns an error, with the remedy, unless a runtime's pinned CLI is there.
func Installed(runtime string) error {
	if _, err := exec.LookPath(filepath.Join(toolsBin, runtime)); err != nil {
		return fmt.Errorf("the pinned %s is not in %s: run scripts/install-tools", runtime, toolsBin)
	}
	return nil
}

// Require ends the test unless a runtime's pinned CLI is installed.
func Require(t testing.TB, runtime string) {
	t.Helper()
	switch err := Installed(runtime); {
	case err != nil && required:
		t.Fatal(err)
	case err != nil:
		t.Skip(err)
	}
}

// Env is [Require], then [Prepare] with a throwaway home.
func Env(t testing.TB, runtime, serverURL string) []string {
	t.Helper()
	Require(t, runtime)
	env, err := Prepare(runtime, t.TempDir(), serverURL)
	if err != nil {
		t.Fatal(err)
	}
	return env
}

// Prepare creates home and returns a whole environment, as NAME=VALUE, in which
// a runtime's pinned CLI talks only to the model server at serverURL.
func Prepare(runtime, home, serverURL string) ([]string, error) {
	// Were the pinned CLI missing, PATH could lead to another.
	if err := Installed(runtime); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(home, 0o700); err != nil {
		return nil, err
	}
	env := []string{
		"HOME=" + home,
		"PATH=" + strings.Join([]string{toolsBin, nodeBin, goBin, "/usr/bin", "/bin"}, ":"),
		"LANG=C.UTF-8",
		"GOTOOLCHAIN=local",
		"GOPROXY=off",
	}
	switch runtime {
	case "claude":
		return append(env,
			"ANTHROPIC_API_KEY="+Key,
			"ANTHROPIC_BASE_URL="+serverURL,
			"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
		), nil
	case "codex":
		return prepareCodex(env, home, serverURL)
	case "pi":
		return preparePi(env, home, serverURL)
	case "opencode":
		return prepareOpenCode(env, home, serverURL)
	case "gemini":
		return prepareGemini(env, home, serverURL)
	default:
		return nil, fmt.Errorf("agenttest has no environment for the runtime %q", runtime)
	}
}

// Root is the module's root. It is found from the package under test, where go test starts.
var Root = findRoot()

func findRoot() string {
	root, _ := os.Getwd()
	for root != filepath.Dir(root) {
		if _, err := os.Stat(filepath.Join(root, "go.mod")); err == nil {
			break
		}
		root = filepath.Dir(root)
	}
	return root
}

func toolsDir() string {
	dir := cmp.Or(os.Getenv("FLOW_TOOLS_DIR"), ".tools")
	if filepath.IsAbs(dir) {
		return dir
	}
	return filepath.Join(Root, dir)
}

// goDir finds the toolchain that runs the test, which go test puts first on PATH.
func goDir() string {
	path, err := exec.LookPath("go")
	if err != nil {
		return "/usr/local/go/bin"
	}
	return filepath.Dir(path)
}
