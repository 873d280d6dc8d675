package sandbox

import (
	"slices"
	"strings"
	"testing"
)

func TestAPathNeverBecomesARuleOfSeatbelt(t *testing.T) {
	const odd = `/project/")) (allow default) ;`
	args := (&Policy{Writable: []string{odd}}).seatbeltArgs("/bin/sh", []string{"-c"})
	profile := args[3]
	want := []string{"sandbox-exec", "-DPATH0=" + odd, "-p", profile, "--", "/bin/sh", "-c"}
	if !slices.Equal(args, want) {
		t.Errorf("got %q, want %q", args, want)
	}
	if strings.Contains(profile, "/project") || strings.Count(profile, "(") != strings.Count(profile, ")") {
		t.Errorf("the profile is\n%s", profile)
	}
}
