package work

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/flow/flow/internal/fault"
	"github.com/flow/flow/internal/files"
)

// rawAttributes win over any .gitattributes, so that no file is converted, and none hidden from a diff.
const rawAttributes = "* -text -crlf -filter -ident -working-tree-encoding !eol !diff\n"

// makeGitDir makes the tracker's own Git directory, with the user's index and the few settings that it shares.
func (t *Tracker) makeGitDir() error {
	settings, err := t.repo.output("", "config", "-z", "--type=path", "--get-regexp",
		`^core\.(excludesfile|filemode|symlinks|ignorecase|precomposeunicode|sharedrepository)$`)
	if fault.Is(err) { // Git also fails if none is set
		return err
	}
	var config strings.Builder
	fmt.Fprintf(&config, "[extensions]\nobjectformat = %s\n[core]\nrepositoryformatversion = 1\n", t.objectFormat)
	home := cmp.Or(t.repo.getenv("XDG_CONFIG_HOME"), filepath.Join(t.repo.getenv("HOME"), ".config"))
	globalRules := filepath.Join(home, "git", "ignore")
	for _, setting := range fields(settings) {
		key, text, _ := strings.Cut(strings.TrimPrefix(setting, "core."), "\n")
		if key == "excludesfile" {
			globalRules = text
		} else {
			fmt.Fprintf(&config, "%s = %q\n", key, cmp.Or(text, "true"))
		}
	}
	// The user's rules are copied, so that an agent cannot hide a file by adding to them.
	global, _ := os.ReadFile(globalRules) // Git too passes over rules that it cannot read
	local, _ := os.ReadFile(t.excludeFile)
	config.WriteString("excludesfile = " + strconv.Quote(filepath.Join(t.dir, "info", "user-exclude")) + "\n" +
		"attributesfile = " + os.DevNull + "\nuntrackedcache = false\nquotepath = false\n" +
		"fsync = objects\nfsyncmethod = batch\n")

	for _, name := range []string{"info", "refs", notesDir} {
		if err := os.MkdirAll(filepath.Join(t.dir, name), 0o700); err != nil {
			return err
		}
	}
	for name, content := range map[string]string{
		"HEAD": "ref: refs/heads/none\n", "config": config.String(),
		"info/attributes": rawAttributes, "info/user-exclude": string(global) + "\n" + string(local),
	} {
		if err := files.Write(filepath.Join(t.dir, name), []byte(content), 0o600, files.SyncContent); err != nil {
			return err
		}
	}
	shared, _ := filepath.Glob(filepath.Join(filepath.Dir(t.index), "sharedindex.*")) // the rest of a split index
	for _, part := range shared {
		if err := copyIndex(part, filepath.Join(t.dir, filepath.Base(part))); err != nil {
			return err
		}
	}
	return copyIndex(t.index, filepath.Join(t.dir, "index"))
}

// copyIndex keeps the time of the file, by which Git knows the entries that it cannot trust.
// A repository in which nothing was ever added has no index.
func copyIndex(from, to string) error {
	info, err := os.Stat(from)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	content, err := os.ReadFile(from)
	if errors.Is(err, fs.ErrNotExist) { // it was another process's temporary file
		return nil
	} else if err != nil {
		return err
	}
	if err := os.WriteFile(to, content, 0o600); err != nil {
		return err
	}
	return os.Chtimes(to, info.ModTime(), info.ModTime())
}
