package work

import (
	"slices"
	"testing"
)

func TestASandboxsPlaceholdersAreNoChange(t *testing.T) {
	p := newProject(t, t.TempDir(), "touch kept; git add .; git commit -qm base")
	tracker := p.track()
	before, err := tracker.Snapshot()
	must(t, err)
	p.sh(`mkdir -p sub/.claude; touch .zshrc sub/.idea sub/.claude/skills conftest.py .profile; echo x > .bashrc
		chmod 444 .zshrc sub/.idea sub/.claude/skills conftest.py .bashrc`)
	after, err := tracker.Snapshot()
	must(t, err)
	changes, err := tracker.Changes(before.Tree, after.Tree)
	must(t, err)
	if got, want := Paths(changes), []string{".bashrc", ".profile", "conftest.py"}; !slices.Equal(got, want) {
		t.Errorf("the changes are %q, want %q", got, want)
	}
}

func TestATrackerClearsAwayWhatACrashLeftHalfWritten(t *testing.T) {
	p := newProject(t, t.TempDir(), "touch kept; git add .; git commit -qm base")
	tracker := p.track()
	_, err := tracker.WholeSnapshot()
	must(t, err)
	p.sh("cd '" + tracker.dir + "'; touch .partial-a info/.partial-b indexes/.partial-c")
	p.track()
	if left := p.sh("find '" + tracker.dir + "' -name '.partial-*'"); left != "" {
		t.Errorf("these are left:\n%s", left)
	}
}
