package work

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/flow/flow/internal/words"
)

// This file finds what a commit must not carry, and the work that it would leave out.

// checkHistory looks at what the commit would build on in the user's checkout, where flow takes no commit back.
func (c *committer) checkHistory() error {
	base := c.request.Base
	if c.record.Own || c.head.Commit == "" {
		return nil
	}
	// The commit would conclude the user's merge without their staged files, and so drop the other side.
	if now, err := c.noteOperation(); err != nil {
		return err
	} else if base.Operation != "" && now != "" {
		return fmt.Errorf("your merge, rebase or similar Git operation in %s is unfinished; "+
			"finish or abort it, and resume", c.Top)
	}
	if c.head.Commit == base.Commit {
		return nil
	}
	unpublished := []string{"rev-list", "--parents", "--no-merges", c.head.Commit, "--not", "--remotes"}
	if base.Commit != "" {
		unpublished = append(unpublished, base.Commit)
	}
	listed, err := c.repo.git(unpublished...)
	if err != nil {
		return err
	}
	for line := range strings.Lines(listed) {
		commit, parent, _ := strings.Cut(strings.TrimSpace(line), " ")
		from, fromErr := c.treeOf(parent)
		tree, err := c.treeOf(commit)
		if err = cmp.Or(fromErr, err); err == nil {
			err = c.checkContent(from, tree)
		}
		if err != nil {
			return fmt.Errorf("take back the commit %.12s, which was made during the run: %w", commit, err)
		}
	}
	return nil
}

// checkMerges looks for secrets in the merges that the run's commands have committed, whose conflicts an agent may
// have resolved. What one side of a merge holds already is no secret.
func (c *committer) checkMerges() error {
	base := c.request.Base.Commit
	if base == "" || c.head.Commit == "" || c.head.Commit == base {
		return nil
	}
	listed, err := c.repo.git("rev-list", "--parents", "--merges", "--first-parent", c.head.Commit,
		"--not", "--remotes", base)
	if err != nil {
		return err
	}
	for line := range strings.Lines(listed) {
		commits := strings.Fields(line)
		if err := c.checkSecrets(commits[0], commits[1:]...); err != nil {
			return fmt.Errorf("take back the merge %.12s, which was made during the run: %w", commits[0], err)
		}
	}
	return nil
}

// isUsers is true of a file that holds uncommitted changes of the user's.
func (c *committer) isUsers(name string) bool {
	return !c.record.Own && (c.record.Dirty.covers(name) || c.record.Mixed[name])
}

// checkAddedByHooks refuses the user's own changes, which a hook that runs git add -u takes along.
func (c *committer) checkAddedByHooks(staged, committed string) error {
	changes, err := c.Changes(staged, committed)
	if theirs := without(changes, func(change Change) bool { return !c.isUsers(change.Path) }); len(theirs) > 0 {
		return fmt.Errorf("a hook adds uncommitted changes of yours in %s to the commit; "+
			"commit or stash those, or run the workflow in a worktree", words.Some(Paths(theirs)))
	}
	return err
}

// checkAllIsCarried names the work that the commit would lack, and the user's own changes that it would take.
func (c *committer) checkAllIsCarried(ctx context.Context) error {
	status, err := c.git(ctx, nil, "--no-optional-locks", "status", "--porcelain", "-z", "--no-renames",
		"--untracked-files=all", "--ignore-submodules=none")
	if err != nil {
		return err
	}
	holdsWork := pathSet{}
	for name := range c.work {
		holdsWork.add(c.nestedAbove(name))
	}
	var problems []error
	var large, theirs []string
	for _, line := range status {
		isStaged, remains, name := line[0] != ' ' && line[0] != '?', line[1] != ' ', strings.TrimSuffix(line[3:], "/")
		switch {
		case c.record.Ignored.covers(name):
		case holdsWork[name] && !c.isSubmodule(name):
			problems = append(problems, fmt.Errorf("%s is a Git repository of its own, "+
				"so a commit would not include its files; remove %[1]s/.git, or make it a submodule", name))
		case holdsWork[name] && (remains || c.hasUnpushedHead(name)):
			problems = append(problems, fmt.Errorf("the submodule %s has changes that a commit would not include; "+
				"commit and push them there, or take them back", name))
		case isStaged && c.isUsers(name):
			theirs = append(theirs, name)
		case remains && c.IsLeftOut(name) && !c.record.Dirty.covers(name):
			large = append(large, cmp.Or(c.record.Omitted.cover(name), name))
		}
	}
	if len(large) > 0 {
		problems = append(problems, fmt.Errorf("a commit would not include what is too large for a checkpoint, "+
			"or cannot be read: %s; have Git ignore it, remove it, or commit it yourself", words.Some(slices.Compact(large))))
	}
	if len(theirs) > 0 {
		problems = append(problems, fmt.Errorf("a commit would also take uncommitted changes of yours in %s; "+
			"commit those files yourself, or run the workflow in a worktree", words.Some(theirs)))
	}
	return errors.Join(problems...)
}

// hasUnpushedHead is true of a submodule at a commit that nobody else could fetch.
func (c *committer) hasUnpushedHead(dir string) bool {
	loose, err := c.inside(dir).git("rev-list", "--max-count=1", "HEAD", "--not", "--remotes", "--tags")
	return err != nil || loose != ""
}

// checkContent refuses a tree that adds a copied or ignored file, or a known secret.
func (c *committer) checkContent(parent, tree string) error {
	changes, err := c.Changes(parent, tree)
	if err != nil {
		return err
	}
	seen := map[string]string{}
	ignored := without(changes, func(change Change) bool {
		return !c.record.Ignored.covers(change.Path) && (!change.Created() || c.movedIgnored(change.Path, seen) == "")
	})
	if len(ignored) > 0 {
		return fmt.Errorf("the commit has files that must never be committed: %s; have Git ignore them again",
			words.Some(Paths(ignored)))
	}
	return c.checkSecrets(tree, parent)
}

func (c *committer) checkSecrets(tree string, parents ...string) error {
	patch, writer := io.Pipe()
	defer patch.Close()
	go func() {
		writer.CloseWithError(c.shadow.stream("", writer, "diff-tree", "-r", "--patch", "--text", "--unified=0",
			"--no-prefix", parents[0], tree))
	}()
	lines, file, inHeader, public := bufio.NewReader(patch), "", false, map[string]bool{}
	for {
		line, err := lines.ReadString('\n')
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case strings.HasPrefix(line, "diff --git "), strings.HasPrefix(line, "@@"):
			inHeader = line[0] == 'd'
		case inHeader && strings.HasPrefix(line, "+++ "):
			file = strings.TrimSpace(line[len("+++ "):])
		case line[0] == '+':
			for name, secret := range c.request.Secrets(line) {
				if public[secret] = public[secret] || c.holds(parents, secret); !public[secret] {
					return fmt.Errorf("%s holds the value of %s, which must never be committed; take it out", file, name)
				}
			}
		}
	}
}

// holds says whether one of some trees has a text already.
// A value that the repository publishes, such as a key for tests, is no secret.
func (c *committer) holds(trees []string, text string) bool {
	_, err := c.shadow.feed(text, append([]string{"grep", "--quiet", "--fixed-strings", "-f", "-"}, trees...)...)
	return err == nil
}
