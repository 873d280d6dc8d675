package main

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestAnOrdinaryUserPrunesReadOnlyFolders(t *testing.T) {
	t.Parallel()
	const setUp = `git init -q; echo cache > .gitignore; git add .; git commit -qm first`
	const fill = `for dir in cache "$FLOW_RUN_FILES/cache"; do
  mkdir -p $dir/module/closed; touch $dir/module/go.mod $dir/module/closed/file
  chmod -R a-w $dir; chmod 0 $dir/module/closed
done
chmod a-w .`
	tr := newOrdinaryTrial(t, `workflow "w" {}
worktree "tree" {}
code "a" { run = ["sh", "-e", "fill.sh"] }`)
	tr.write("fill.sh", fill)
	git := exec.CommandContext(t.Context(), "sh", "-ec", setUp)
	git.Dir, git.Env, git.SysProcAttr = tr.dir, tr.flow.Env, tr.flow.SysProcAttr
	if output, err := git.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	if err := tr.flow.Run(); err != nil {
		t.Fatalf("%v\n%s", err, &tr.stderr)
	}

	if code, output := tr.then("prune", "--keep", "0"); code != 0 || !strings.Contains(output, "removed 1 run") {
		t.Errorf("exit code %d\n%s", code, output)
	}
	for _, pattern := range []string{tr.home + "/.local/state/flow/runs/*/*", tr.dir + "/.git/worktrees/*"} {
		if left, _ := filepath.Glob(pattern); len(left) > 0 {
			t.Errorf("%v is left", left)
		}
	}
}
