package work

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flow/flow/internal/fault"
	"github.com/flow/flow/internal/files"
	"github.com/flow/flow/internal/proc"
)

// A CommitRequest is what a commit stage asks for.
type CommitRequest struct {
	Base    Snapshot // where the run began in the checkout
	Message string
	// Secrets returns the known secrets that a line holds, as their values by name.
	Secrets func(line string) map[string]string
	// Program has the variables and the output of git commit, and so of the repository's hooks.
	Program proc.Command
	// Confine, if set, may confine Program, which must still be able to change the folders that it needs.
	Confine func(program *proc.Command, needs []string) error
	Pool    *proc.Pool
}

// ErrRefused means that one of the repository's hooks has refused a commit.
var ErrRefused = errors.New("a hook of the repository has refused the commit")

// Commit commits the work that HEAD lacks, if there is any. In the user's own checkout,
// their uncommitted and staged changes stay as they are.
//
// It builds the commit in an index of its own, as git commit --only does, so a
// refusal or a crash leaves the user's index alone.
func (t *Tracker) Commit(ctx context.Context, request CommitRequest) (err error) {
	// Hooks may write to this folder, so nothing that is left in it can be trusted.
	scratch := filepath.Join(t.dir, "commit")
	if err := errors.Join(files.RemoveAll(scratch), os.Mkdir(scratch, 0o700)); err != nil {
		return err
	}
	c := &committer{Tracker: t, request: request, index: filepath.Join(scratch, "index"), confined: request.Program}
	if request.Confine != nil {
		c.confined.Env = slices.Clone(c.confined.Env)
		if err := request.Confine(&c.confined, []string{t.Top, t.commonDir, scratch}); err != nil {
			return err
		}
	}
	c.staging = t.repo.with("GIT_INDEX_FILE=" + c.index)
	if c.head.Branch, c.head.Commit, err = t.Head(); err != nil {
		return err
	}
	if c.parent, err = t.treeOf(c.head.Commit); err != nil {
		return err
	}
	if err := c.checkHistory(); err != nil {
		return err
	}
	if err := c.checkMerges(); err != nil {
		return err
	}
	if err := c.stage(ctx); err != nil {
		return err
	}
	tree, err := c.staging.git("write-tree")
	if err != nil {
		return err
	}
	if tree != c.parent {
		if err := c.commit(ctx, tree); err != nil {
			return err
		}
	}
	return c.updateUserIndex()
}

// A committer makes one commit.
type committer struct {
	*Tracker
	request  CommitRequest
	confined proc.Command // the request's Program, for all that can start a hook or a filter
	head     Snapshot     // only its HEAD is set
	parent   string       // the tree of HEAD

	index   string
	staging repository // with that index
	work    pathSet    // the paths that the commit is to carry
}

// treeOf returns the empty tree for no commit.
func (t *Tracker) treeOf(commit string) (string, error) {
	if commit == "" {
		return t.shadow.git("mktree")
	}
	return t.repo.git("rev-parse", commit+"^{tree}")
}

// git runs under the run's keeper, for the commands that can start the repository's filters.
func (c *committer) git(ctx context.Context, input []string, args ...string) ([]string, error) {
	var stdout, stderr strings.Builder
	program := c.program(append([]string{"-c", "core.hooksPath=" + os.DevNull}, args...)...)
	program.Stdin, program.Stdout, program.Stderr = strings.NewReader(terminated(input)), &stdout, &stderr
	exit, err := c.request.Pool.Run(ctx, program)
	if err == nil && exit.Code != 0 {
		err = fmt.Errorf("git %s: %s", args[0], strings.TrimSpace(stderr.String()))
	}
	return fields(stdout.String()), err
}

func (c *committer) program(args ...string) proc.Command {
	program := c.confined
	program.Args, program.Dir = append([]string{"git"}, args...), c.Top
	program.Env = append(slices.Clip(program.Env), "GIT_INDEX_FILE="+c.index)
	return program
}

// stage makes the index of HEAD with the work.
func (c *committer) stage(ctx context.Context) error {
	if err := c.findWork(); err != nil {
		return err
	}
	// Starting from the user's index spares Git reading every file, and keeps a sparse checkout as it is.
	if err := copyIndex(c.Checkout.index, c.index); err != nil {
		return err
	}
	if _, err := c.staging.git("read-tree", "--reset", "-i", c.parent); err != nil {
		return err
	}
	names, marked, err := c.stageable()
	if err != nil {
		return err
	}
	if _, err := c.git(ctx, marked, "update-index", "-z", "--force-remove", "--stdin"); err != nil {
		return err
	}
	if _, err := c.git(ctx, names, "update-index", "-z", "--add", "--remove", "--replace", "--stdin"); err != nil {
		return err
	}
	return c.checkAllIsCarried(ctx)
}

// findWork takes what the run has changed, and what has been committed since it began, which it may have changed back.
func (c *committer) findWork() error {
	now, err := c.Snapshot()
	if err != nil {
		return err
	}
	start, err := c.treeOf(c.request.Base.Commit)
	if err != nil {
		return err
	}
	changed, changedErr := c.Changes(c.request.Base.Tree, now.Tree)
	committed, err := c.Changes(start, c.parent)
	isTheirs := func(change Change) bool { return c.record.Dirty.covers(change.Path) }
	c.work = pathSet{}
	c.work.add(Paths(slices.Concat(changed, without(committed, isTheirs)))...)
	for name := range c.work {
		if c.record.Ignored.covers(name) || c.IsLeftOut(name) {
			delete(c.work, name)
		}
	}
	return cmp.Or(changedErr, err)
}

// stageable returns the paths to give to Git, and those among them that it has been told not to look at.
// A submodule stands for the files in it. The files of any other nested repository cannot be staged.
func (c *committer) stageable() (names, marked []string, err error) {
	entries, err := readIndex(c.staging)
	if err != nil {
		return nil, nil, err
	}
	inHead, chosen := byPath(entries), pathSet{}
	var untracked []string
	for name := range c.work {
		switch nested := c.nestedAbove(name); {
		case nested == "" && inHead[name] == nil:
			untracked = append(untracked, name)
			chosen.add(name)
		case nested == "" || inHead[name] != nil:
			chosen.add(name)
		case c.isSubmodule(nested):
			chosen.add(nested)
		}
	}
	// A file can have been in a checkpoint before a new rule ignored it. Git fails if it finds none.
	var ignored strings.Builder
	err = c.staging.stream(terminated(untracked), &ignored, "check-ignore", "-z", "--stdin", "--no-index")
	if fault.Is(err) {
		return nil, nil, err
	}
	for _, name := range fields(ignored.String()) {
		delete(chosen, name)
	}
	for _, name := range chosen.sorted() {
		if _, err := c.lstat(name); err != nil || inHead[name] != nil && inHead[name][0].isMarked() {
			marked = append(marked, name)
			if err != nil {
				continue
			}
		}
		names = append(names, name)
	}
	return names, marked, nil
}

// nestedAbove returns the outermost repository inside the checkout that holds a path, or "".
func (c *committer) nestedAbove(name string) string {
	for i, r := range name {
		if r == '/' && isCheckout(filepath.Join(c.Top, name[:i])) {
			return name[:i]
		}
	}
	return ""
}

func (c *committer) isSubmodule(dir string) bool {
	listed, _ := c.repo.output("", "config", "-z", "--file", ".gitmodules", "--get-regexp", `^submodule\..*\.path$`)
	return strings.Contains(listed, "\n"+dir+"\x00")
}

// commit runs git commit, and with it the hooks. Those can change what is committed, so that is checked again.
func (c *committer) commit(ctx context.Context, tree string) error {
	if err := c.checkContent(c.parent, tree); err != nil {
		return err
	}
	trace := filepath.Join(filepath.Dir(c.index), "trace")
	defer os.Remove(trace)
	program := c.program("commit", "--quiet", "--cleanup=whitespace", "--file=-")
	if program.Confinement != nil { // which keeps the signing key's agent from the hooks
		program.Args = append(program.Args, "--no-gpg-sign")
	}
	program.Stdin, program.Env = strings.NewReader(c.request.Message), append(program.Env, "GIT_TRACE2_EVENT="+trace)
	exit, runErr := c.request.Pool.Run(ctx, program)

	var made Snapshot
	var err error
	if made.Branch, made.Commit, err = c.Head(); err != nil {
		return err
	}
	if made.Commit != c.head.Commit {
		if made.Tree, err = c.treeOf(made.Commit); err == nil && made.Tree != tree {
			err = cmp.Or(c.checkContent(c.parent, made.Tree), c.checkAddedByHooks(tree, made.Tree))
		}
		if err == nil && program.Confinement != nil {
			if err = proc.SurvivorsIn(runErr); err == nil {
				err = c.sign(ctx)
			}
		}
		if err != nil {
			return errors.Join(err, c.RestoreHead(made, c.head))
		}
	}
	if runErr != nil || exit.Code == 0 {
		return runErr
	}
	return whyNoCommit(trace, exit.Code)
}

// updateUserIndex gives the committed files their entries from HEAD, or they would look as if they were changed back.
func (c *committer) updateUserIndex() error {
	if c.record.Own {
		_, err := c.repo.git("read-tree", "--reset", "-i", "HEAD")
		return err
	}
	_, head, err := c.Head()
	if err != nil || head == "" {
		return err
	}
	listed, err := c.repo.output("", "diff-index", "--cached", "-z", "--name-only", "--no-renames", head)
	if err != nil {
		return err
	}
	byHooks, err := c.Changes(c.parent, head)
	if err != nil {
		return err
	}
	c.work.add(Paths(byHooks)...)
	names := slices.DeleteFunc(fields(listed), func(name string) bool { return !c.work[name] })
	if len(names) > 0 {
		_, err = c.repo.feed(terminated(names), "--literal-pathspecs", "reset", "--quiet", "--pathspec-file-nul",
			"--pathspec-from-file=-")
	}
	return err
}
