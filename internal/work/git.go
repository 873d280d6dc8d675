package work

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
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

// A repository is where Git runs outside any run. It has no keeper there, and must start no daemon.
type repository struct {
	dir string
	env []string
}

// with returns the repository with more variables for Git.
func (r repository) with(env ...string) repository {
	r.env = slices.Concat(r.env, env)
	return r
}

func (r repository) git(args ...string) (string, error) { return r.feed("", args...) }

// feed runs Git with this input. It runs no hook and fetches nothing, since an agent may have set up either.
func (r repository) feed(input string, args ...string) (string, error) {
	var stderr strings.Builder
	options := []string{"--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "core.hooksPath=" + os.DevNull}
	command := exec.CommandContext(context.Background(), "git", append(options, args...)...)
	command.Dir, command.Stdin, command.Stderr = r.dir, strings.NewReader(input), &stderr
	// A worktree that has lost its .git must not pass for part of a repository around it.
	own := []string{"GIT_CEILING_DIRECTORIES=" + filepath.Dir(r.dir), "GIT_ALLOW_PROTOCOL="}
	command.Env = slices.Concat(gitenv.OwnRepository(os.Environ()), own, r.env)
	stdout, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %w: %s", args[0], err, strings.TrimSpace(stderr.String()))
	}
	return strings.TrimSpace(string(stdout)), nil
}
