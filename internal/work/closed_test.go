package work

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// rerunAsOrdinaryUser runs the test in another process if this one is root's, to which no folder is closed.
func rerunAsOrdinaryUser(t *testing.T) (hasRun bool) {
	t.Helper()
	if os.Geteuid() != 0 {
		return false
	}
	const nobody = 65534
	dir, err := os.MkdirTemp("", "flow-test-") //nolint:usetesting // only root can reach the test's own folder
	must(t, err)
	defer os.RemoveAll(dir)
	program, err := os.ReadFile(os.Args[0])
	must(t, err)
	must(t, os.Chown(dir, nobody, nobody))
	must(t, os.WriteFile(filepath.Join(dir, "test"), program, 0o755))
	cmd := exec.Command(filepath.Join(dir, "test"), "-test.run=^"+t.Name()+"$")
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "TMPDIR=" + dir}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
	return true
}

func TestAClosedFolderHidesNoChange(t *testing.T) {
	if rerunAsOrdinaryUser(t) {
		return
	}
	p := newProject(t, t.TempDir(), `mkdir -p a/deep b c; echo 1 | tee a/deep/f b/f c/f; git add .; git commit -qm first
		mkdir mine; echo 1 >mine/f; chmod 000 mine`)
	defer p.sh("chmod -R u+rwx .")
	tracker := p.track()
	base := p.snapshot(tracker)
	p.sh("echo 22 | tee a/deep/f b/f c/new; chmod 000 a/deep a; chmod 600 b; chmod 100 c; chmod 700 mine")
	changed, leftOut := p.changed(tracker, base), strings.Join(tracker.LeftOut(), " ")
	if changed != "a/deep/f b/f c/new" || leftOut != "mine/" {
		t.Errorf("%q has changed, and %q is left out", changed, leftOut)
	}
	if got := p.sh("ls -ld a | cut -c1-10"); got != "d---------\n" {
		t.Errorf("a snapshot has changed the permissions to %s", got)
	}
	must(t, tracker.Restore(p.snapshot(tracker), base))
	p.sh("grep -x 1 a/deep/f; grep -x 1 b/f; test ! -e c/new; test -e mine/f")
}
