package worktree

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/flow/flow/internal/gitenv"
	"github.com/flow/flow/internal/proc"
	"github.com/flow/flow/internal/tail"
)

func (m Maker) commit(ctx context.Context, dir, revision string) (string, error) {
	return m.git(ctx, dir, "rev-parse", "--verify", "--quiet", "--end-of-options", revision+"^{commit}")
}

// git runs under the run's keeper, which ends whatever the repository's hooks leave running.
func (m Maker) git(ctx context.Context, dir string, args ...string) (string, error) {
	return m.run(ctx, dir, append([]string{"git"}, args...)...)
}

func (m Maker) run(ctx context.Context, dir string, args ...string) (string, error) {
	var stdout strings.Builder
	stderr := &tail.Buffer{Size: 2 << 10}
	command := proc.Command{Args: args, Env: gitenv.OwnRepository(m.Env), Dir: dir, Stdout: &stdout, Stderr: stderr}
	exit, err := m.Pool.Run(ctx, command)
	if err == nil && exit.Code != 0 {
		err = fmt.Errorf("%s %s: %s", args[0], args[1], strings.TrimSpace(stderr.String()))
	}
	return strings.TrimSuffix(stdout.String(), "\n"), err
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
