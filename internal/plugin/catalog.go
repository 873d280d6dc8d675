// Package plugin finds, verifies and installs plugin binaries.
package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flow/flow/internal/plugin/launch"
	"github.com/flow/flow/internal/proc"
	"github.com/flow/flow/internal/version"
)

// FilePrefix and a plugin's name make that of its file.
const FilePrefix = "flow-plugin-"

// A Query asks for a plugin.
type Query struct {
	Name       string
	Version    string // This constraint chooses among the installed versions.
	Executable string // This is flow itself, which serves the bundled plugins.
}

// A Plugin is where a plugin was found.
type Plugin struct {
	Name    string
	Path    string   // It is empty if the plugin is to be looked for in the flow executable.
	Receipt *Receipt // It is nil unless flow has installed the plugin.

	executable string
	passedOver []string
}

// Find looks in FLOW_PLUGIN_PATH, then among the installed plugins, and then leaves it to the
// flow executable. It never looks in the project, where a fresh clone could bring its own code.
func Find(q Query) (Plugin, error) {
	candidates, err := Candidates(q.Name)
	if err != nil {
		return Plugin{}, err
	}
	var others []string
	for _, candidate := range candidates {
		if candidate.Receipt == nil {
			return candidate, nil
		}
		if fits, _ := version.Satisfies(candidate.Receipt.Version, q.Version); fits {
			return candidate, nil
		}
		others = append(others, candidate.Receipt.Version)
	}
	return Bundled(q.Name, q.Executable, others...), nil
}

// Bundled returns the plugin of a name in the flow executable, if it has one.
// The installed versions are those that were passed over for it.
func Bundled(name, executable string, installed ...string) Plugin {
	return Plugin{Name: name, executable: executable, passedOver: installed}
}

// Candidates returns the files that serve a name, the one that wins first.
func Candidates(name string) ([]Plugin, error) {
	if err := launch.CheckName(name); err != nil {
		return nil, err
	}
	var found []Plugin
	for _, dir := range searchPath() {
		if dir == installDir() {
			receipts, err := receiptsOf(name)
			if err != nil {
				return nil, err
			}
			for _, receipt := range receipts {
				found = append(found, Plugin{Name: name, Path: receipt.binary(), Receipt: &receipt})
			}
		}
		path := filepath.Join(dir, FilePrefix+name)
		if _, err := os.Lstat(path); err == nil {
			found = append(found, Plugin{Name: name, Path: path})
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("cannot look for the plugin %s: %w", name, err)
		}
	}
	return found, nil
}

// Names returns those of the plugins that are files of their own.
func Names() []string {
	var names []string
	for _, dir := range searchPath() {
		entries, _ := os.ReadDir(dir) // Find reports a folder that cannot be read
		for _, entry := range entries {
			name, loose := strings.CutPrefix(entry.Name(), FilePrefix)
			if installed := dir == installDir() && IsInstalled(name); loose && !entry.IsDir() || installed {
				names = append(names, name)
			}
		}
	}
	names = slices.DeleteFunc(names, func(name string) bool { return launch.CheckName(name) != nil })
	slices.Sort(names)
	return slices.Compact(names)
}

func searchPath() []string {
	var dirs []string
	for _, dir := range append(filepath.SplitList(os.Getenv("FLOW_PLUGIN_PATH")), installDir()) {
		// An empty entry, as in "$UNSET:/opt/plugins", would mean the current directory.
		if absolute, err := filepath.Abs(dir); err == nil && dir != "" && !slices.Contains(dirs, absolute) {
			dirs = append(dirs, absolute)
		}
	}
	return dirs
}

// File is the program that serves the plugin.
func (p Plugin) File() string { return cmp.Or(p.Path, p.executable) }

// Argv verifies the plugin's file, and returns the command that starts it.
func (p Plugin) Argv() ([]string, error) {
	if p.Path == "" {
		return []string{p.executable, launch.BundledCommand, p.Name}, nil
	}
	if p.Receipt != nil {
		return []string{p.Path}, p.Receipt.verify()
	}
	return []string{p.Path}, nil
}

// Start launches the plugin.
func (p Plugin) Start(
	ctx context.Context, pool *proc.Pool, env []string, confinement *proc.Confinement,
) (*launch.Plugin, error) {
	argv, err := p.Argv()
	if err != nil {
		return nil, err
	}
	plugin, err := launch.Start(ctx, pool, launch.Program{Name: p.Name, Args: argv, Confinement: confinement}, env)
	exit, exited := errors.AsType[*launch.ExitError](err)
	switch {
	case !exited || p.Path != "" || exit.Code != launch.NotBundledCode:
		return plugin, err
	case len(p.passedOver) > 0:
		return nil, &Problem{
			fmt.Sprintf("no installed version of plugin %s fits the workflow; there is %s", p.Name,
				strings.Join(p.passedOver, ", ")),
			changeBlock,
		}
	case strings.HasPrefix(p.Name, ProducerPrefix+ProducerPrefix):
		return nil, &Problem{
			fmt.Sprintf("there is no producer %q", strings.TrimPrefix(p.Name, ProducerPrefix)),
			fmt.Sprintf("name the producer without its plugin's prefix: %q",
				strings.TrimPrefix(p.Name, ProducerPrefix+ProducerPrefix)),
		}
	}
	return nil, &Problem{
		fmt.Sprintf("there is no plugin %q; %s", p.Name, exit.Stderr),
		fmt.Sprintf("add one with flow plugin install, or put %s%s in a folder of FLOW_PLUGIN_PATH", FilePrefix, p.Name),
	}
}
