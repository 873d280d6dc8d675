package work

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Controls are the paths from which Git, run in some directory, takes the programs that it starts.
type Controls struct {
	// Paths are absolute. Some do not exist, and would count if they did.
	Paths []string
	// Sources are those whose change can change this list.
	Sources []string
}

// ControlsOf lists the controls of a directory, which need not be in a repository. Git gets env beside this process's.
func ControlsOf(dir string, env []string) Controls {
	// With a HEAD of its own, a directory can pass for a bare repository.
	c := Controls{Paths: []string{filepath.Join(dir, "HEAD")}}
	if info, err := os.Lstat(c.Paths[0]); err == nil && info.IsDir() {
		c.Paths = nil
	}
	c.addGitDir(filepath.Join(dir, ".git"))
	if !InRepository(dir) {
		return c
	}
	repo := repository{dir: dir, env: env}.with("GIT_CEILING_DIRECTORIES=")
	listed, _ := repo.git("rev-parse", "--path-format=absolute", "--show-toplevel", "--git-common-dir", "--git-dir")
	lines := strings.Split(listed, "\n")
	if len(lines) < 3 {
		return c
	}
	top, commonDir, gitDir := lines[0], lines[1], lines[2]
	if gitDir != commonDir {
		// git worktree repair writes a .git file in whichever folder this names.
		c.Paths = append(c.Paths, filepath.Join(gitDir, "gitdir"))
	}
	c.addGitDir(filepath.Join(top, ".git"))
	c.addGitDir(commonDir)
	repo.dir = top // from which the files that it names are then given
	c.addConfigured(repo)
	c.addSubmodules(repo)
	return c
}

// addGitDir adds those of a repository's own folder, of its worktrees and of its submodules.
func (c *Controls) addGitDir(gitDir string) {
	in := func(name string) string { return filepath.Join(gitDir, name) }
	if slices.Contains(c.Paths, in("config")) {
		return
	}
	c.Paths = append(c.Paths, in("config"), in("config.worktree"), in("commondir"), in("hooks"))
	c.Sources = append(c.Sources, in("config"), in("worktrees"))
	c.addModules(gitDir)
	worktrees, _ := os.ReadDir(in("worktrees"))
	for _, worktree := range worktrees {
		own := in("worktrees/" + worktree.Name())
		c.Paths = append(c.Paths, filepath.Join(own, "config.worktree"), filepath.Join(own, "commondir"))
		c.addModules(own)
	}
}

// addModules adds those of the submodules that are kept in the Git directory of a repository or of a worktree.
func (c *Controls) addModules(gitDir string) {
	modules := filepath.Join(gitDir, "modules")
	c.Sources = append(c.Sources, modules)
	_ = filepath.WalkDir(modules, func(path string, _ fs.DirEntry, _ error) error {
		if _, err := os.Lstat(filepath.Join(path, "HEAD")); err == nil {
			c.addGitDir(path)
			return fs.SkipDir
		}
		return nil
	})
}

// addConfigured adds the files that the configuration is read from or names.
func (c *Controls) addConfigured(repo repository) {
	from := func(dir, path string) string {
		if rest, found := strings.CutPrefix(path, "~/"); found {
			return filepath.Join(repo.getenv("HOME"), rest)
		} else if !filepath.IsAbs(path) {
			return filepath.Join(dir, path)
		}
		return filepath.Clean(path)
	}
	listed, _ := repo.output("", "config", "--list", "--show-origin", "--null")
	for pair := range slices.Chunk(strings.Split(listed, "\x00"), 2) {
		file, isFile := strings.CutPrefix(pair[0], "file:")
		if !isFile {
			continue
		}
		file = from(repo.dir, file)
		if !slices.Contains(c.Sources, file) {
			c.Paths, c.Sources = append(c.Paths, file), append(c.Sources, file)
		}
		switch key, text, _ := strings.Cut(pair[1], "\n"); {
		case key == "core.hookspath":
			// The hooks that Husky keeps in .husky/_ run the scripts of the folder above.
			c.Paths = append(c.Paths, strings.TrimSuffix(from(repo.dir, text), "/_"))
		case strings.HasPrefix(key, "include") && strings.HasSuffix(key, ".path"):
			c.Paths = append(c.Paths, from(filepath.Dir(file), text))
		case namesProgram(key):
			for word := range strings.FieldsSeq(text) {
				path := from(repo.dir, strings.Trim(word, `!"'`))
				if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() ||
					err != nil && strings.Contains(word, "/") {
					c.Paths = append(c.Paths, path)
				}
			}
		}
	}
}

// namesProgram is true of a setting whose value is a command.
func namesProgram(key string) bool {
	section, _, _ := strings.Cut(key, ".")
	return slices.Contains([]string{
		"core.fsmonitor", "core.sshcommand", "core.askpass", "filter.clean", "filter.smudge", "filter.process",
		"diff.external", "diff.command", "diff.textconv", "merge.driver", "credential.helper", "gpg.program",
	}, section+filepath.Ext(key))
}

// addSubmodules adds those of a checkout's submodules, and of theirs. Git goes by the index, not by .gitmodules.
func (c *Controls) addSubmodules(repo repository) {
	entries, _ := readIndex(repo) // Git cannot enter the submodules of an index that it cannot read
	for _, e := range entries {
		if dir := filepath.Join(repo.dir, e.path); e.mode == submoduleMode && filepath.IsLocal(e.path) {
			known := len(c.Paths)
			if c.addGitDir(filepath.Join(dir, ".git")); len(c.Paths) > known && isCheckout(dir) {
				c.addSubmodules(repository{dir: dir, env: repo.env})
			}
		}
	}
}
