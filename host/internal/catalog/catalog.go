// Package catalog finds plugin binaries.
package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/flow/flow/host/internal/xdg"
	"github.com/flow/flow/internal/launch"
	"github.com/flow/flow/internal/proc"
)

const prefix = "flow-plugin-"

// A Plugin is where a plugin was found.
type Plugin struct {
	Name string
	Path string // empty for one that the flow executable may have in it

	executable string
}

// Find looks for a plugin in FLOW_PLUGIN_PATH, then among the installed ones,
// and then leaves it to the flow executable. It never looks in the project, where
// a fresh clone could bring its own code.
func Find(name, executable string) (Plugin, error) {
	if !regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]*$`).MatchString(name) {
		return Plugin{}, fmt.Errorf("%q is no plugin's name: a name holds only letters, digits, _ and -", name)
	}
	for _, dir := range searchPath() {
		path := filepath.Join(dir, prefix+name)
		if _, err := os.Lstat(path); err == nil {
			return Plugin{Name: name, Path: path}, nil
		} else if !errors.Is(err, fs.ErrNotExist) {
			return Plugin{}, fmt.Errorf("cannot look for the plugin %s: %w", name, err)
		}
	}
	return Plugin{Name: name, executable: executable}, nil
}

// Installed returns the names of the plugins that Find would find as files.
func Installed() []string {
	var names []string
	for _, dir := range searchPath() {
		entries, _ := os.ReadDir(dir) // Find reports a folder that cannot be read
		for _, entry := range entries {
			if name, ok := strings.CutPrefix(entry.Name(), prefix); ok && !strings.Contains(name, ".") {
				names = append(names, name)
			}
		}
	}
	return names
}

func searchPath() []string {
	var dirs []string
	for _, dir := range filepath.SplitList(os.Getenv("FLOW_PLUGIN_PATH")) {
		// An empty entry, as in "$UNSET:/opt/plugins", would mean the current directory.
		if absolute, err := filepath.Abs(dir); err == nil && dir != "" {
			dirs = append(dirs, absolute)
		}
	}
	if data, err := xdg.DataHome(); err == nil {
		dirs = append(dirs, filepath.Join(data, "flow", "plugins"))
	}
	return dirs
}

// File is the program that serves the plugin.
func (p Plugin) File() string { return cmp.Or(p.Path, p.executable) }

// Start launches the plugin.
func (p Plugin) Start(ctx context.Context, pool *proc.Pool, env []string) (*launch.Plugin, error) {
	if p.Path != "" {
		return launch.Start(ctx, pool, launch.Program{Name: p.Name, Args: []string{p.Path}}, env)
	}
	bundled := launch.Program{Name: p.Name, Args: []string{p.executable, launch.BundledCommand, p.Name}}
	plugin, err := launch.Start(ctx, pool, bundled, env)
	if exit, ok := errors.AsType[*launch.ExitError](err); ok && exit.Code == launch.NotBundledCode {
		return nil, fmt.Errorf("there is no plugin %q; %s\nto add one, put %s%[1]s in one of: %[4]s",
			p.Name, exit.Stderr, prefix, strings.Join(append(searchPath(), "a folder in FLOW_PLUGIN_PATH"), ", "))
	}
	return plugin, err
}
