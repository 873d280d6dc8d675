package work

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/flow/flow/internal/gitenv"
	"github.com/flow/flow/internal/tail"
)

// Download puts the files of one commit of any repository below an empty folder, and returns their folder and the
// commit. The ref may be empty for the default branch. No hook or filter runs, so the files are as they were committed.
func Download(ctx context.Context, url, ref, scratch string) (dir, commit string, err error) {
	dir, gitDir := filepath.Join(scratch, "files"), filepath.Join(scratch, "git")
	if _, err := (repository{dir: scratch}).git("init", "--quiet", "--bare", "--template=", gitDir); err != nil {
		return "", "", err
	}
	// Unlike flow's other Git commands, this one keeps the terminal, on which it may ask for a password.
	fetch := exec.CommandContext(ctx, "git", "--git-dir", gitDir, "-c", "core.hooksPath="+os.DevNull, "fetch",
		"--quiet", "--depth=1", "--no-tags", "--no-auto-gc", "--no-recurse-submodules", "--", url, cmp.Or(ref, "HEAD"))
	stderr := &tail.Buffer{Size: 2 << 10}
	fetch.Env, fetch.Stderr = gitenv.OwnRepository(os.Environ()), stderr
	fetch.Cancel = func() error { return fetch.Process.Signal(syscall.SIGTERM) }
	if err := fetch.Run(); err != nil {
		return "", "", fmt.Errorf("git fetch: %w: %s", err, strings.TrimSpace(stderr.String()))
	}

	for _, folder := range []string{dir, filepath.Join(gitDir, "info")} {
		if err := os.Mkdir(folder, 0o700); err != nil {
			return "", "", err
		}
	}
	const unconverted = "* -filter -text -ident -working-tree-encoding\n" // this file overrides the repository's own
	if err := os.WriteFile(filepath.Join(gitDir, "info", "attributes"), []byte(unconverted), 0o600); err != nil {
		return "", "", err
	}
	fetched := repository{dir: dir}.with("GIT_DIR="+gitDir, "GIT_WORK_TREE="+dir)
	if commit, err = fetched.git("rev-parse", "--verify", "FETCH_HEAD^{commit}"); err != nil {
		return "", "", err
	}
	_, err = fetched.git("read-tree", "--reset", "-u", "--no-recurse-submodules", commit)
	return dir, commit, err
}
