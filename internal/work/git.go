package work

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"

	"github.com/flow/flow/internal/gitenv"
	"github.com/flow/flow/internal/proc"
	"github.com/flow/flow/internal/tail"
)

// mostArguments is how many names one Git command is given.
const mostArguments = 500

func (m Maker) commit(ctx context.Context, dir, revision string) (string, error) {
	return m.git(ctx, dir, "rev-parse", "--verify", "--quiet", "--end-of-options", revision+"^{commit}")
}

// git runs under the run's keeper, which ends whatever the repository's hooks leave running.
func (m Maker) git(ctx context.Context, dir string, args ...string) (string, error) {
	if m.SkipHooks {
		args = append([]string{"-c", "core.fsmonitor=false", "-c", "core.hooksPath=" + os.DevNull}, args...)
	}
	return m.Pool.Output(ctx, proc.Command{
		Args: append([]string{"git"}, args...), Env: gitenv.OwnRepository(m.Env), Dir: dir, Confinement: m.confinement,
	})
}

// A repository is where Git runs for flow's own ends. It has no keeper there, and must start no daemon.
type repository struct {
	dir string
	env []string // beside this process's own
	// warned, if there is one, is set when Git succeeds with a complaint.
	warned *atomic.Bool
}

// with returns the repository with more variables for Git.
func (r repository) with(env ...string) repository {
	r.env = slices.Concat(r.env, env)
	return r
}

func (r repository) environment() []string {
	// A worktree that has lost its .git must not pass for part of a repository around it.
	own := []string{"GIT_CEILING_DIRECTORIES=" + filepath.Dir(r.dir), "GIT_ALLOW_PROTOCOL="}
	return slices.Concat(gitenv.OwnRepository(os.Environ()), own, r.env)
}

func (r repository) getenv(name string) string {
	for _, entry := range slices.Backward(r.environment()) {
		if text, found := strings.CutPrefix(entry, name+"="); found {
			return text
		}
	}
	return ""
}

func (r repository) git(args ...string) (string, error) { return r.feed("", args...) }

// feed runs Git with this input, and returns its output without the space around it.
func (r repository) feed(input string, args ...string) (string, error) {
	output, err := r.output(input, args...)
	return strings.TrimSpace(output), err
}

func (r repository) output(input string, args ...string) (string, error) {
	var stdout strings.Builder
	if err := r.stream(input, &stdout, args...); err != nil {
		return "", err
	}
	return stdout.String(), nil
}

// stream runs Git. It runs no hook and fetches nothing, since an agent may have set up either.
func (r repository) stream(input string, stdout io.Writer, args ...string) error {
	options := []string{"--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "core.hooksPath=" + os.DevNull}
	command := exec.CommandContext(context.Background(), "git", append(options, args...)...)
	stderr := &tail.Buffer{Size: 2 << 10}
	command.Dir, command.Env, command.Stdout, command.Stderr = r.dir, r.environment(), stdout, stderr
	if input != "" {
		command.Stdin = strings.NewReader(input)
	}
	// In a session of its own, Git is not cut off by the Ctrl-C after which flow still has files to put back.
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := command.Run(); err != nil {
		return fmt.Errorf("git %s: %w: %s", args[0], err, strings.TrimSpace(stderr.String()))
	}
	if r.warned != nil && stderr.String() != "" {
		r.warned.Store(true)
	}
	return nil
}
