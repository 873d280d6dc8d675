package sdk_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/flow/flow/sdk"
)

func TestOnlyAToolItselfHasInstalledFiles(t *testing.T) {
	const elf, large = "\x7fELF", 64 << 20
	for _, c := range []struct {
		path, start string
		size        int64
		known       bool
	}{
		{"lib/node_modules/@maker/tool/bin/tool.js", "#!/usr/bin/env node", 100, true},
		{"share/tool/versions/1.2.3", elf, large, true},
		{"opt/tool", elf, large, true},
		{"shims/tool", "#!/bin/sh", large, false},
		{"launcher/tool", elf, 100, false},
		{"opt/version-manager", elf, large, false},
		{"lib/node_modules/another/bin/tool.js", "#!/usr/bin/env node", 100, false},
	} {
		bin := t.TempDir()
		root, err := filepath.EvalSymlinks(t.TempDir())
		path := filepath.Join(root, c.path)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(c.start), 0o700),
			os.Truncate(path, c.size), os.Symlink(path, filepath.Join(bin, "tool")))
		if err != nil {
			t.Fatal(err)
		}
		files := sdk.Settings{Env: map[string]string{"PATH": bin}}.InstalledFiles("tool", "@maker/tool")
		if slices.Contains(files, path) != c.known || !c.known && files != nil {
			t.Errorf("%s has the files %q", c.path, files)
		}
	}
}

func TestProjectPathsLeadUpAndToTheMainCheckout(t *testing.T) {
	worktree := t.TempDir()
	link := []byte("gitdir: /main/.git/worktrees/w\n")
	if err := os.WriteFile(filepath.Join(worktree, ".git"), link, 0o600); err != nil {
		t.Fatal(err)
	}
	paths := sdk.Settings{Dir: filepath.Join(worktree, "sub")}.ProjectPaths("rc")
	for _, want := range []string{worktree + "/sub/rc", worktree + "/rc", "/main/rc", "/rc"} {
		if !slices.Contains(paths, want) {
			t.Errorf("%s is not among %q", want, paths)
		}
	}
}
