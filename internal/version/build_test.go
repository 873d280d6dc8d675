package version

import "testing"

func TestOnlyTheTaggedCommitPassesForTheRelease(t *testing.T) {
	for stamp, want := range map[string]string{
		"v" + Flow:            "",
		"v" + Flow + "+dirty": " (development build, v" + Flow + "+dirty)",
		"v0.0.9-rc.1":         " (development build, v0.0.9-rc.1)",
		"(devel)":             " (development build)",
		"":                    " (development build)",

		"v0.0.0-20260102030405-0123456789ab":         " (development build, commit 0123456789ab)",
		"v0.1.1-0.20260102030405-0123456789ab+dirty": " (development build, commit 0123456789ab+dirty)",
	} {
		if got := describe(stamp); got != Flow+want {
			t.Errorf("%q is described as %q, want %q", stamp, got, Flow+want)
		}
	}
}
