package eval

import (
	"cmp"
	"fmt"
	"path/filepath"

	"github.com/hashicorp/hcl/v2"

	"github.com/flow/flow/internal/lang/config"
)

// GitNeeds says what a run, with its subflows, asks of Git.
type GitNeeds struct {
	// Checkpoints says that the run takes them if it is in a repository.
	Checkpoints bool
	// RepositoryFor names the first thing that cannot do without them. It is empty if there is none.
	RepositoryFor string
	Commits       bool
	Worktrees     bool
	Moves         bool // a stage can take the run to another directory, of its own choosing
	// Scripts says that a code stage keeps what it does to a checkout, and so could finish a merge there.
	Scripts bool
}

func (needs *GitNeeds) add(w *config.Definition) {
	require := func(what string, at hcl.Range) {
		needs.Checkpoints = true
		if needs.RepositoryFor == "" {
			needs.RepositoryFor = fmt.Sprintf("%s (%s, line %d)", what, filepath.Base(w.Path), at.Start.Line)
		}
	}
	for _, s := range w.EveryStage() {
		needs.Checkpoints = needs.Checkpoints || s.Agent != nil || s.Gate != nil && s.Gate.Ask != nil
		needs.Moves = needs.Moves || s.MoveTo != nil
		needs.Worktrees = needs.Worktrees || s.Worktree != nil
		isScript := s.Command != nil && s.Gate == nil
		needs.Scripts = needs.Scripts || isScript && s.DiscardChanges == nil && s.IgnoreChanges == nil
		if s.Commit != nil {
			needs.Commits = true
			require("a commit stage", s.At)
		}
		if s.OwnWorktree != nil {
			require("a worktree", s.OwnWorktree.Range())
		}
		agent := cmp.Or(s.Agent, &config.Agent{})
		if e := cmp.Or(s.DiscardChanges, s.IgnoreChanges, agent.Protect, agent.ProtectExisting); e != nil {
			require(e.Name, e.Range())
		}
	}
	for _, e := range w.Exprs {
		for _, ref := range e.Refs {
			if readsChanges(w, e, ref) {
				require("reading changes", ref.SourceRange())
			}
		}
	}
}

// readsChanges is true of a reference that names the changes of the run or of an agent.
func readsChanges(w *config.Definition, e *config.Expr, ref hcl.Traversal) bool {
	stage, field := e.Stage, 1
	switch name, _ := config.KeyAt(ref, 1); ref.RootName() {
	case "run":
		return name == "changes"
	case "stage":
		stage, field = w.Stage(name), 2
	case "self":
	default:
		return false
	}
	if stage == nil || stage.Agent == nil {
		return false
	} else if stage.ForEach != nil {
		field++
	}
	name, _ := config.KeyAt(ref, field)
	return name == "changes" || name == "all_changes"
}
