package check

import "github.com/flow/flow/internal/lang/suggest"

func (c *checker) checkMerges() {
	for _, stage := range c.w.Stages {
		switch merge := stage.Merge; {
		case merge == nil:
		case merge.From == "":
			c.Add(merge.FromAt, "Nothing to merge", "No stage above has worktree = true. Give one that, or name one in from.")
		case c.w.Stage(merge.From) == nil:
			c.Add(merge.FromAt, "Unknown stage", "There is no stage %q.%s", merge.From,
				suggest.Hint(merge.From, c.w.Names("stage")))
		case len(c.w.MergedBy(stage)) == 0:
			c.Add(merge.FromAt, "Nothing to merge", "%q works in the current directory. Give it, or the stages in it, "+
				"worktree = true.", merge.From)
		}
	}
}
