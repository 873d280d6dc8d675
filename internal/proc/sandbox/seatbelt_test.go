package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestAPathNeverBecomesARuleOfSeatbelt(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	odd, link := filepath.Join(dir, `")) (allow default) ;`), filepath.Join(dir, "link")
	if os.Mkdir(odd, 0o700) != nil || os.Symlink(odd, link) != nil {
		t.Fatal("cannot make the folders")
	}
	args := (&Policy{Writable: []string{link, filepath.Join(dir, "missing")}}).seatbeltArgs("/bin/sh", []string{"-c"})
	profile := args[3]
	if want := []string{"sandbox-exec", "-DPATH0=" + odd, "-p", profile, "--", "/bin/sh", "-c"}; !slices.Equal(args, want) {
		t.Errorf("got %q, want %q", args, want)
	}
	if strings.Contains(profile, dir) || strings.Count(profile, "(") != strings.Count(profile, ")") {
		t.Errorf("the profile is\n%s", profile)
	}
}
