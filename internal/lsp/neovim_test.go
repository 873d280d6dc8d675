package lsp

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/flow/flow/internal/testing/agenttest"
	"github.com/flow/flow/internal/testing/flowtest"
)

// TestNeovim edits the sample project in the pinned Neovim, which has nothing but the set-up from the docs.
func TestNeovim(t *testing.T) {
	t.Parallel()
	must := func(err error) {
		if t.Helper(); err != nil {
			t.Fatal(err)
		}
	}
	repo, err := filepath.Abs("../..")
	must(err)
	nvim := filepath.Join(repo, ".tools/neovim/bin/nvim")
	if _, err := os.Stat(nvim); err != nil && !agenttest.Required() {
		t.Skip("scripts/install-neovim installs Neovim")
	}
	docs, err := os.ReadFile(filepath.Join(repo, "docs/editors.md"))
	must(err)
	home, dir := t.TempDir(), t.TempDir()
	setUp := filepath.Join(home, "init.lua")
	must(os.WriteFile(setUp, regexp.MustCompile("(?s)```lua\n(.*?)```").FindSubmatch(docs)[1], 0o644))
	must(os.CopyFS(dir, os.DirFS(sample)))
	must(os.Mkdir(filepath.Join(dir, ".git"), 0o755))

	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	run := func(program string, args ...string) {
		cmd := exec.CommandContext(ctx, program, args...)
		cmd.Dir, cmd.Env = dir, []string{"HOME=" + home, "LANG=C.UTF-8", "PATH=" + flowtest.Bin() + ":/usr/bin:/bin"}
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", program, err, output)
		}
	}
	run(nvim, "--headless", "-u", setUp, "-l", filepath.Join(repo, "internal/lsp/testdata/neovim.lua"))
	run("flow", "fmt", "--check")
	run("flow", "test")
}
