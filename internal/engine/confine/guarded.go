package confine

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flow/flow/internal/proc/guard"
	"github.com/flow/flow/internal/work"
)

// agentFiles are the files of a project from which the well-known agents start programs. They
// are guarded whichever agents a run uses, since the next run in the folder may use another.
var agentFiles = []string{
	".claude/settings.json", ".claude/settings.local.json", ".claude/hooks", ".claude/agents", ".claude/commands",
	".claude/skills", ".mcp.json", ".codex", ".pi/settings.json", ".pi/extensions",
	".gemini", ".opencode", "opencode.json", "opencode.jsonc",
}

// controls are all the paths from which Git and agents start programs in one directory.
type controls struct {
	paths   []string
	sources []string
	stamp   string // of the sources, when the paths were listed
}

// guarded returns the controls that lie in a writable root, except for those which the stage has named as writable.
func (c *Confiner) guarded(r Request, roots, named []string) (paths []guard.Path) {
	if len(roots) == 0 {
		return nil
	}
	for _, control := range c.controlsOf(r.Dir, r.Env) {
		root := slices.IndexFunc(roots, func(root string) bool { return root != control && contains(root, control) })
		if root >= 0 && !slices.ContainsFunc(named, func(path string) bool { return contains(control, path) }) {
			name, _ := filepath.Rel(roots[root], control) // both are absolute
			paths = append(paths, guard.Path{Root: roots[root], Name: name})
		}
	}
	return paths
}

// GuardedIn returns the absolute paths in a checkout that a confined program with this request could not change.
func (c *Confiner) GuardedIn(top string, r Request) (paths []string) {
	r.Dir = resolve(r.Dir)
	for _, path := range c.guarded(r, []string{top}, resolveAll(r.Named())) {
		if !strings.HasPrefix(path.Name, ".git/") { // which has some for every worktree, and is in no snapshot
			paths = append(paths, filepath.Join(path.Root, path.Name))
		}
	}
	return paths
}

// controlsOf asks Git only when its answer may have changed, since that takes longer than all the rest of confining.
func (c *Confiner) controlsOf(dir string, env []string) []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	if known, ok := c.controls[dir]; ok && known.stamp == stampOf(known.sources) {
		return known.paths
	}
	git := work.ControlsOf(dir, env)
	found := controls{paths: git.Paths, sources: append(git.Sources, filepath.Join(dir, ".git/hooks"))}
	for _, name := range slices.Concat(agentFiles, c.agentFiles) {
		found.paths = append(found.paths, filepath.Join(dir, name))
	}
	found.paths = slices.Compact(slices.Sorted(slices.Values(append(found.paths, linkTargets(found.paths)...))))
	found.stamp = stampOf(found.sources)
	c.controls[dir] = found
	return found.paths
}

// linkTargets returns where the links at and below some paths lead. A hook is often a link to a script in the work.
func linkTargets(paths []string) (targets []string) {
	for _, path := range paths {
		if target := resolve(path); target != path {
			if info, err := os.Lstat(target); err == nil && info.Mode().Type() == fs.ModeSymlink {
				continue // it leads nowhere
			}
			path, targets = target, append(targets, target)
		}
		_ = filepath.WalkDir(path, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type() == fs.ModeSymlink {
				targets = append(targets, resolve(path))
			}
			return nil
		})
	}
	return targets
}

func stampOf(paths []string) string {
	var stamp []byte
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			stamp = fmt.Append(stamp, path, info.Size(), info.ModTime().UnixNano())
		}
	}
	return string(stamp)
}
