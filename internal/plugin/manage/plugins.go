// Package manage lists, installs and removes flow's plugins, and starts new ones off.
package manage

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/flow/flow/internal/plugin"
	"github.com/flow/flow/internal/plugin/launch"
	"github.com/flow/flow/internal/proc"
)

// A Manager looks after one user's plugins.
type Manager struct {
	Executable string   // This is the path of the flow program.
	Bundled    []string // These are the names of the plugins inside it.
}

// Origin says how flow has come by a plugin.
type Origin string

// The origins, in the order in which they win.
const (
	OnPath    Origin = "path"
	Installed Origin = "installed"
	Bundled   Origin = "bundled"
)

// An Entry is one version of a plugin.
type Entry struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Kind    string `json:"kind"`
	Origin  Origin `json:"origin"`
	Source  string `json:"source"` // what it was installed from; otherwise its path, or "bundled"
	Path    string `json:"path,omitempty"`
	SHA256  string `json:"sha256,omitempty"`
	// Active marks the one that a workflow gets unless it asks for another version.
	Active  bool   `json:"active"`
	Problem string `json:"problem,omitempty"`
}

func (m Manager) newPool() *proc.Pool {
	return proc.NewPool(m.Executable, fmt.Sprint("plugins ", os.Getpid()))
}

// List returns every plugin by name, and for each name the one that wins first.
// It starts only those that flow has not installed, which have no receipt to go by.
func (m Manager) List(ctx context.Context) []Entry {
	pool := m.newPool()
	defer pool.Close()
	names := slices.Compact(slices.Sorted(slices.Values(slices.Concat(plugin.Names(), m.Bundled))))
	entries := make([][]Entry, len(names))
	var work sync.WaitGroup
	for i, name := range names {
		work.Go(func() {
			candidates, err := plugin.Candidates(name)
			if err != nil {
				entries[i] = []Entry{{Name: name, Origin: Installed, Problem: err.Error()}}
				return
			}
			if slices.Contains(m.Bundled, name) {
				candidates = append(candidates, plugin.Bundled(name, m.Executable))
			}
			for n, candidate := range candidates {
				entries[i] = append(entries[i], describe(ctx, pool, candidate))
				entries[i][n].Active = n == 0
			}
		})
	}
	work.Wait()
	return slices.Concat(entries...)
}

func entryOf(r plugin.Receipt) Entry {
	return Entry{Name: r.Name, Version: r.Version, Kind: r.Kind, Origin: Installed, Source: r.Source, SHA256: r.SHA256}
}

func describe(ctx context.Context, pool *proc.Pool, p plugin.Plugin) Entry {
	e := Entry{Name: p.Name, Origin: OnPath, Source: p.Path}
	var err error
	if p.Receipt != nil {
		e = entryOf(*p.Receipt)
		_, err = p.Argv()
	} else {
		ctx, cancel := plugin.WithCheckTimeout(ctx, p.Name)
		defer cancel()
		var found plugin.Described
		var running *launch.Plugin
		if found, running, err = p.Open(ctx, pool, ""); err == nil {
			running.Close()
		}
		e.Version, e.Kind = found.Description.Version, found.Description.Kind
	}
	if e.Path = p.Path; p.Path == "" {
		e.Origin, e.Source = Bundled, string(Bundled)
	}
	if err != nil {
		e.Problem = err.Error()
	}
	return e
}

// Install takes a binary, a .tar.gz or .zip that holds one, the HTTPS URL of
// either, or a Go package at a version. A URL needs its file's SHA-256.
func (m Manager) Install(ctx context.Context, source, sha256 string) (Entry, error) {
	pool := m.newPool()
	defer pool.Close()
	receipt, err := plugin.Install(ctx, pool, plugin.Source{Location: source, SHA256: sha256})
	if err != nil {
		return Entry{}, err
	}
	e := entryOf(receipt)
	candidates, err := plugin.Candidates(e.Name)
	for i, candidate := range candidates {
		if candidate.Receipt != nil && candidate.Receipt.Version == e.Version {
			e.Path, e.Active = candidate.Path, i == 0
		}
	}
	return e, err
}

// Remove undoes the install of NAME@VERSION, or of every version of NAME, and returns the versions.
func (m Manager) Remove(ctx context.Context, wanted string) ([]string, error) {
	name, version, hasVersion := strings.Cut(wanted, "@")
	if hasVersion && version == "" {
		return nil, fmt.Errorf("%q has no version after the @; give one, or leave the @ out to remove every version", wanted)
	}
	if slices.Contains(m.Bundled, name) && !plugin.IsInstalled(name) {
		return nil, fmt.Errorf("plugin %s is bundled with flow, and cannot be removed; to replace it, install another", name)
	}
	return plugin.Remove(ctx, name, version)
}

// Argv returns the command that starts the plugin that a workflow would get for NAME or NAME@VERSION.
func (m Manager) Argv(wanted string) ([]string, error) {
	name, version, _ := strings.Cut(wanted, "@")
	found, err := plugin.Find(plugin.Query{Name: name, Version: version, Executable: m.Executable})
	if err != nil {
		return nil, err
	}
	if found.Path == "" && (version != "" || !slices.Contains(m.Bundled, name)) {
		return nil, fmt.Errorf("there is no plugin %q; name a binary with a slash, as in ./%[1]s\nflow plugin list", wanted)
	}
	return found.Argv()
}
