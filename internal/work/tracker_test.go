package work

import (
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// A testingT is a test, a benchmark or one case of a property.
type testingT interface {
	Helper()
	Fatal(args ...any)
	Fatalf(format string, args ...any)
}

var gitEnv = []string{
	"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_AUTHOR_NAME=test", "GIT_COMMITTER_NAME=test",
	"GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_EMAIL=test@example.com",
}

// A project is a repository, with a place for a tracker beside it.
type project struct {
	t   testingT
	dir string
}

func newProject(t testingT, root, script string) project {
	p := project{t, filepath.Join(root, "repo")}
	must(t, os.MkdirAll(p.dir, 0o755))
	p.sh("git init -q -b main\n" + script)
	return p
}

func must(t testingT, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (p project) try(script string) (string, error) {
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = p.dir, append([]string{"PATH=" + os.Getenv("PATH")}, gitEnv...)
	output, err := cmd.CombinedOutput()
	return string(output), err
}

func (p project) sh(script string) string {
	p.t.Helper()
	output, err := p.try(script)
	if err != nil {
		p.t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return output
}

func (p project) track() *Tracker {
	p.t.Helper()
	checkout, err := Locate(p.dir, gitEnv)
	must(p.t, err)
	tracker, err := Track(checkout, filepath.Join(p.dir, "../checkpoints/one"), nil)
	must(p.t, err)
	return tracker
}

func (p project) snapshot(tracker *Tracker) Snapshot {
	p.t.Helper()
	s, err := tracker.WholeSnapshot()
	must(p.t, err)
	return s
}

func (p project) changed(tracker *Tracker, from Snapshot) string {
	p.t.Helper()
	changes, err := tracker.Changes(from.Tree, p.snapshot(tracker).Tree)
	must(p.t, err)
	return strings.Join(Paths(changes), " ")
}

// everything returns every file's mode and bytes, and what Git says of the index and HEAD.
func (p project) everything() map[string]string {
	all := map[string]string{
		".git": p.sh("git ls-files -v --stage; git diff --name-status --diff-filter=A 2>/dev/null; " +
			"git symbolic-ref -q HEAD || true; git rev-parse -q --verify HEAD || true"),
	}
	must(p.t, fs.WalkDir(os.DirFS(p.dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return map[bool]error{true: fs.SkipDir, false: err}[entry.Name() == ".git"]
		}
		info, _ := entry.Info()
		content, _ := os.ReadFile(filepath.Join(p.dir, name))
		if target, err := os.Readlink(filepath.Join(p.dir, name)); err == nil {
			content = []byte(target)
		}
		all[name] = fmt.Sprintf("%v %q", info.Mode(), content)
		return nil
	}))
	return all
}

var (
	names = []string{"a", "b.txt", "d/c", "d/e/f.txt", "sp ace", "[x]*", "ü", `$(printf 'bad\377')`, "-n"}
	edits = []string{
		`put NAME 'one\n'`, `put NAME 'two\r\nlines\n'`, `put NAME 'crlf\r\n'`, `put NAME '\0\1 $Id$'`, `put NAME ''`,
		`printf 'more\n' >>./NAME`, `rm -rf ./NAME`, `rm -rf ./NAME; ln -s a ./NAME`, `test -L ./NAME || chmod +x ./NAME`,
		`git add -A`, `git add ./NAME`, `git add -N ./NAME`, `git rm -q --cached ./NAME`, `git add -A; git commit -qm more`,
	}
	onlyByUser = []string{
		`put NAME 'private\n'; chmod 600 ./NAME`, `git update-index --assume-unchanged ./NAME`,
		`git config core.autocrlf true`,
		`printf '*.txt text eol=crlf\n* ident\n' >.gitattributes`, `git checkout -q --detach`,
	}
	onlyByAgent = []string{
		`git checkout -q -- .`, `git reset -q --hard`, `git clean -fdq`, `git stash -uq`, `git checkout -qb other`,
		`git reset -q --hard HEAD~`, `git commit -qam amended --amend`, `rm -rf d; ln -s .. d`, `rm -rf d; put d file`,
		`rm -f a; put a/inside 'x'`, `git mv ./NAME moved`, `echo '*' >.gitignore`, `git update-index --skip-worktree ./NAME`,
		`git reflog expire --expire=now --all; git gc -q --prune=now`, `git init -q sub; put sub/file 'x'`,
	}
)

// drawScript draws commands, of which some fail as they would for anybody.
func drawScript(t *rapid.T, label string, commands []string) string {
	var script strings.Builder
	script.WriteString(`put() { test ! -L d; mkdir -p "./$(dirname -- "$1")"; rm -rf "./$1"; printf "$2" >"./$1"; }
		set +e` + "\n")
	for range rapid.IntRange(1, 14).Draw(t, label) {
		name := `"` + rapid.SampledFrom(names).Draw(t, "name") + `"`
		command := strings.ReplaceAll(rapid.SampledFrom(commands).Draw(t, "command"), "NAME", name)
		if strings.HasPrefix(name, `"d/`) {
			command = "test -L d || { " + command + "; }" // which would lead out of the repository
		}
		script.WriteString(command + "\n")
	}
	return script.String() + "true"
}

func TestRestoreBringsBackEveryByteAfterAnyDamage(t *testing.T) {
	t.Parallel()
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		_ = flag.Set("rapid.seed", "1")
		_ = flag.Set("rapid.checks", "60")
	}
	rapid.Check(t, func(r *rapid.T) {
		first := rapid.SampledFrom([]string{
			"", "mkdir d; echo 1 >a; echo 2 >d/c; echo 3 >b.txt; git add -A; git commit -qm first",
		})
		p := newProject(r, t.TempDir(), first.Draw(r, "first commit"))
		p.sh(drawScript(r, "by the user", slices.Concat(edits, onlyByUser)))
		want := p.everything()
		base := p.snapshot(p.track())
		if got := p.everything(); !maps.Equal(got, want) {
			r.Fatalf("a snapshot has changed\n%q\nto\n%q", want, got)
		}

		p.sh(drawScript(r, "by the agent", slices.Concat(edits, onlyByAgent)))
		tracker := p.track() // as in another process
		for range 2 {        // a .gitignore that the first pass removes may have hidden files
			must(r, tracker.Restore(p.snapshot(tracker), base))
		}
		if got := p.everything(); !maps.Equal(got, want) {
			r.Fatalf("got\n%q\nwant\n%q", got, want)
		}
	})
}

func TestWhatWasIgnoredStaysOut(t *testing.T) {
	t.Parallel()
	p := newProject(t, t.TempDir(), `
		printf '.env\nbuild/\n*.log\n' >.gitignore; mkdir build logs; echo secret >.env; echo 1 >build/out; echo 1 >logs/a.log
		echo 1 >kept.log; git add -f .gitignore kept.log; git commit -qm first`)
	tracker := p.track()
	base := p.snapshot(tracker)
	p.sh(`rm kept.log`)
	p.snapshot(tracker)
	p.sh(`echo 2 >kept.log; echo 1 >logs/new.go; echo hidden >>.git/info/exclude; echo 1 >hidden`)
	if got, want := p.changed(tracker, base), "hidden kept.log logs/new.go"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	p.sh(`mkdir cache; echo '*' >cache/.gitignore; echo 1 >cache/a; echo .gitignore >logs/.gitignore`)
	if got, want := p.changed(tracker, base), "hidden kept.log logs/.gitignore logs/new.go"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	p.sh(`rm logs/.gitignore; printf '!.env\n!build/\n' >.gitignore; echo 2 >build/new`)
	if got, want := p.changed(tracker, base), ".gitignore hidden kept.log logs/new.go"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestASnapshotRunsNothingOfTheRepository(t *testing.T) {
	t.Parallel()
	p := newProject(t, t.TempDir(), `echo 1 >a; git add a; git commit -qm first`)
	tracker := p.track()
	base := p.snapshot(tracker)
	p.sh(`for hook in reference-transaction post-index-change post-checkout; do
			printf '#!/bin/sh\ntouch ../ran\n' >.git/hooks/$hook; chmod +x .git/hooks/$hook
		done
		git config filter.x.clean 'touch ../ran; cat'; git config filter.x.smudge 'touch ../ran; cat'
		git config core.fsmonitor 'touch ../ran'; echo '* filter=x -diff' >.gitattributes; echo 2 >a`)
	now := p.snapshot(tracker)
	var patch strings.Builder
	must(t, tracker.Patch(&patch, Span{base.Tree, now.Tree}, false))
	must(t, tracker.Restore(now, base))
	if exists(filepath.Join(p.dir, "../ran")) || !strings.Contains(patch.String(), "-1\n+2\n") {
		t.Errorf("a hook or a filter has run, or the change is hidden in\n%s", &patch)
	}
	must(t, Forget(filepath.Join(p.dir, "../checkpoints")))
	if refs := p.sh("git for-each-ref refs/flow"); refs != "" {
		t.Errorf("refs are left: %s", refs)
	}
}

func TestWhatIsTooLargeIsLeftOutAndNamed(t *testing.T) {
	t.Parallel()
	p := newProject(t, t.TempDir(), fmt.Sprintf("truncate -s %d old.bin", MaxFileBytes+1))
	tracker := p.track()
	base := p.snapshot(tracker)
	p.sh(fmt.Sprintf("echo 1 >old.bin; truncate -s %d new.bin; echo 1 >small; mkdir many; cd many; seq %d | xargs touch",
		MaxFileBytes+1, maxNewFiles+1))
	changed, leftOut := p.changed(tracker, base), strings.Join(tracker.LeftOut(), " ")
	if changed != "small" || leftOut != "many/ new.bin old.bin" {
		t.Errorf("%q has changed, and %q is left out", changed, leftOut)
	}
}

func TestALongDiffIsSharedAmongItsFiles(t *testing.T) {
	t.Parallel()
	p := newProject(t, t.TempDir(), "echo 1 >link")
	tracker := p.track()
	base := p.snapshot(tracker)
	p.sh(`seq 600000 >a.lock; seq 600000 | tr -d '\n' >b.min.js; seq 90000 >c.lock; echo ROUNDS >z.js; ln -sf z.js link`)
	now := p.snapshot(tracker)
	diff, err := tracker.Diff(Span{base.Tree, now.Tree})
	must(t, err)
	for _, want := range []string{
		"a.lock (+600000 -0)\n", "b.min.js (+1 -0)\n", "+++ b/c.lock\n@@", "\n+ROUNDS\n", "\n+z.js\n",
	} {
		if !strings.Contains(diff, want) {
			t.Errorf("the diff lacks %q", want)
		}
	}
	if cuts := strings.Count(diff, "is cut.]"); len(diff) > MaxDiffBytes+200 || cuts != 3 {
		t.Errorf("the diff has %d bytes, and %d files are cut", len(diff), cuts)
	}
}

func TestPatterns(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ patterns, matched, unmatched string }{
		{"*_test.go", "a_test.go d/e/a_test.go ../a_test.go", "a.go a_test.go.txt"},
		{"tests", "tests tests/a d/tests/e/a", "tests2/a"},
		{"tests/ /Makefile", "tests/a d/tests/a Makefile", "d/Makefile"},
		{"d/*.go", "d/a.go", "e/d/a.go d/e/a.go"},
		{"./d/** !d/mine.go", "d/a d/e/a", "d/mine.go a"},
		{"!a a", "a", "b"},
		{"app/[id]/page.ts notes[1.md !bang", "app/[id]/page.ts notes[1.md !bang", "app/x/page.ts"},
		{"**/.claude", ".claude/settings.json d/.claude/a", ".claude2"},
	} {
		p := NewPatterns(strings.Fields(c.patterns))
		for name := range strings.FieldsSeq(c.matched + " " + c.unmatched) {
			if want := slices.Contains(strings.Fields(c.matched), name); p.Match(name) != want {
				t.Errorf("%s matches %s: %v", c.patterns, name, !want)
			}
		}
	}
}

func TestWhatWasPrivateComesBackPrivate(t *testing.T) {
	t.Parallel()
	p := newProject(t, t.TempDir(), "mkdir -m 700 keys; mkdir -m 750 keys/old; echo 1 >keys/old/a; touch b; chmod 600 b")
	tracker := p.track()
	base := p.snapshot(tracker)
	p.sh("rm -r keys b; touch b")
	must(t, tracker.Restore(p.snapshot(tracker), base))
	if got := p.sh("ls -ld b keys keys/old | cut -c1-10"); got != "-rw-------\ndrwx------\ndrwxr-x---\n" {
		t.Errorf("the permissions are\n%s", got)
	}
}

func TestALargeIndexIsSplitAndStillCopied(t *testing.T) {
	t.Parallel()
	p := newProject(t, t.TempDir(), "seq 4000 | xargs touch; echo 1 >a")
	tracker := p.track()
	base := p.snapshot(tracker)
	p.sh("ls ../checkpoints/one/sharedindex.*; echo 2 >a; rm 7")
	p.snapshot(tracker)
	copied, err := TrackCopy(tracker.Checkout, tracker.dir, t.TempDir())
	must(t, err)
	if got := p.changed(copied, base); got != "7 a" {
		t.Errorf("%q has changed", got)
	}
}
