package worktree

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/flow/flow/internal/gitenv"
)

func (m Maker) commit(ctx context.Context, dir, revision string) (string, error) {
	return m.git(ctx, dir, "rev-parse", "--verify", "--quiet", "--end-of-options", revision+"^{commit}")
}

// git runs under the run's keeper, which ends whatever the repository's hooks leave running.
func (m Maker) git(ctx context.Context, dir string, args ...string) (string, error) {
	return m.Pool.Output(ctx, dir, gitenv.OwnRepository(m.Env), append([]string{"git"}, args...)...)
}

// git runs outside any run, so it has no keeper, and must start no daemon.
func git(dir string, args ...string) (string, error) {
	var stderr strings.Builder
	command := exec.CommandContext(context.Background(), "git", append([]string{"-c", "core.fsmonitor=false"}, args...)...)
	command.Dir, command.Stderr = dir, &stderr
	// A worktree that has lost its .git must not pass for part of a repository around it.
	command.Env = append(gitenv.OwnRepository(os.Environ()), "GIT_CEILING_DIRECTORIES="+filepath.Dir(dir))
	stdout, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %w: %s", args[0], err, strings.TrimSpace(stderr.String()))
	}
	return strings.TrimSpace(string(stdout)), nil
}
