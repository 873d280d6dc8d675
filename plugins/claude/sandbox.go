package claude

import (
	"context"
	"os"
	"path/filepath"
	"runtime"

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

// sandbox lets commands write to the working directories, which the CLI adds, and to what builds need.
func (p profile) sandbox() *sandboxSettings {
	s := &sandboxSettings{Enabled: true, FailIfUnavailable: true}
	s.Network.AllowLocalBinding = true // tests listen on loopback

	// Only a folder that exists can be made writable. If this fails, so will the build, and it will say why.
	cache := p.cacheDir()
	_ = os.MkdirAll(cache, 0o700)
	for _, path := range []string{cache, p.Getenv("GOCACHE"), p.Getenv(sdk.GroupsFileVariable)} {
		if filepath.IsAbs(path) {
			s.Filesystem.AllowWrite = append(s.Filesystem.AllowWrite, path)
		}
	}
	return s
}

// cacheDir is [os.UserCacheDir] in the agent's environment, or "" if it has none.
func (p profile) cacheDir() string {
	home, xdg := p.Getenv("HOME"), p.Getenv("XDG_CACHE_HOME")
	switch {
	case runtime.GOOS != "darwin" && filepath.IsAbs(xdg):
		return xdg
	case !filepath.IsAbs(home):
		return ""
	case runtime.GOOS == "darwin":
		return filepath.Join(home, "Library", "Caches")
	default:
		return filepath.Join(home, ".cache")
	}
}

// statePaths are where the CLI keeps its conversations and its sign-in.
func (p profile) statePaths() []string {
	if dir := p.Getenv("CLAUDE_CONFIG_DIR"); dir != "" {
		return []string{dir}
	}
	return []string{filepath.Join(p.Getenv("HOME"), ".claude"), filepath.Join(p.Getenv("HOME"), ".claude.json")}
}
