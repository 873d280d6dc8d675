package confine

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/flow/flow/internal/lookpath"
)

// A cache is where a tool keeps what it downloads or builds. None holds a folder of programs that is on a PATH.
type cache struct {
	// tool is the program that needs the folder. If it is installed the folder is made, as it could not make it itself.
	tool string
	// variable moves the base, which is otherwise in the home.
	variable, base string
	folders        []string // in the base; none means the base itself
}

var caches = []cache{
	{"sh", "XDG_CACHE_HOME", ".cache", nil},
	{"go", "GOPATH", "go", []string{"pkg/mod", "pkg/sumdb"}},
	{"go", "GOCACHE", "", nil},
	{"go", "GOMODCACHE", "", nil},
	{"npm", "npm_config_cache", ".npm", nil},
	{"pnpm", "XDG_DATA_HOME", ".local/share", []string{"pnpm/store"}},
	{"yarn", "", ".yarn/berry", nil},
	{"bun", "BUN_INSTALL", ".bun", []string{"install/cache"}},
	{"pip", "PIP_CACHE_DIR", "", nil},
	{"uv", "UV_CACHE_DIR", "", nil},
	{"cargo", "CARGO_HOME", ".cargo", []string{"registry", "git"}},
	{"", "CARGO_HOME", ".cargo", []string{".package-cache", ".package-cache-mutate", ".global-cache"}},
	{"mvn", "", ".m2/repository", nil},
	{"", "GRADLE_USER_HOME", ".gradle", []string{"caches", "daemon", "native", "wrapper", "workers", ".tmp"}},
	{"dotnet", "NUGET_PACKAGES", ".nuget/packages", nil},
}

// macOSCaches come beside the others, since uv and pre-commit write to ~/.cache there too.
var macOSCaches = []cache{{"sh", "", "Library/Caches", nil}, {"pnpm", "", "Library/pnpm/store", nil}}

// buildCaches returns those that exist for a program with these variables.
func buildCaches(env []string) (paths []string) {
	all := caches
	if runtime.GOOS == "darwin" {
		all = append(macOSCaches, caches...) //nolint:gocritic // a new slice is meant
	}
	for _, c := range all {
		base, _, _ := strings.Cut(getenv(env, c.variable), ":") // GOPATH is a list
		if c.base != "" {
			base = cmp.Or(base, filepath.Join(getenv(env, "HOME"), c.base))
		}
		if !filepath.IsAbs(base) {
			continue
		}
		folders := c.folders
		if folders == nil {
			folders = []string{""}
		}
		for _, folder := range folders {
			if path := filepath.Join(base, folder); c.provide(path, env) {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// provide says whether a path exists, or has been made.
func (c cache) provide(path string, env []string) bool {
	if _, err := os.Stat(path); err == nil || c.tool == "" {
		return err == nil
	}
	_, err := lookpath.Find(c.tool, "/", env)
	return err == nil && os.MkdirAll(path, 0o755) == nil
}
