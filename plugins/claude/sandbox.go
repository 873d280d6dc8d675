package claude

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/flow/flow/sdk"
)

type sandboxSettings struct {
	Enabled                  bool `json:"enabled"`
	FailIfUnavailable        bool `json:"failIfUnavailable"`
	AllowUnsandboxedCommands bool `json:"allowUnsandboxedCommands"`
	Filesystem               struct {
		AllowWrite []string `json:"allowWrite,omitempty"`
	} `json:"filesystem"`
	Network struct {
		AllowLocalBinding bool `json:"allowLocalBinding"`
	} `json:"network"`
}

// sandboxed reports whether commands will run in the CLI's sandbox. Its programs
// are tried, because containers often have them and forbid what they need.
func (p profile) sandboxed(ctx context.Context) bool {
	if p.Access != sdk.Write {
		return false
	}
	if runtime.GOOS == "darwin" {
		return p.Command(ctx, "sandbox-exec", "-p", "(version 1) (allow default)", "true").Run() == nil
	}
	return p.Command(ctx, "bwrap",
		"--unshare-user", "--unshare-pid", "--unshare-net", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc",
		"unshare", "--user", "--mount", // the CLI makes namespaces of its own inside those
		"socat", "-V",
	).Run() == nil
}

// confinement says whether a call uses the CLI's own sandbox, and fails if nothing would confine its commands.
func (p profile) confinement(ctx context.Context, request sdk.Request) (sandboxed bool, err error) {
	switch {
	case p.Access != sdk.Write || request.Wrapper != "":
		return false, request.CheckWrapper(ctx)
	case p.sandboxed(ctx):
		return true, nil
	default:
		return false, errors.New("claude's own sandbox has stopped working since flow checked it; " +
			"resume the run, and flow will use its own")
	}
}

// sandbox lets commands write to what the access allows.
func (p profile) sandbox() *sandboxSettings {
	s := &sandboxSettings{Enabled: true, FailIfUnavailable: true}
	s.Network.AllowLocalBinding = true // tests listen on loopback
	s.Filesystem.AllowWrite = slices.Clone(p.Writable)
	if groups := p.Getenv(sdk.GroupsFileVariable); groups != "" {
		s.Filesystem.AllowWrite = append(s.Filesystem.AllowWrite, groups)
	}
	return s
}

// tempDir is the commands' temporary folder. It is flow's, unless the workflow names a writable one.
func (p profile) tempDir() string {
	if dir := p.Getenv("TMPDIR"); slices.Contains(p.Writable, dir) {
		return dir
	}
	return os.TempDir()
}

// statePaths are where the CLI keeps its conversations and its sign-in. A confined CLI could not make its folder.
func (p profile) statePaths() ([]string, error) {
	home := p.Getenv("HOME")
	paths := []string{filepath.Join(home, ".claude"), filepath.Join(home, ".claude.json")}
	if dir := p.Getenv("CLAUDE_CONFIG_DIR"); dir != "" {
		paths = []string{dir}
	}
	return append(paths, p.CloudSignInPaths()...), os.MkdirAll(paths[0], 0o700)
}
