package guard

import (
	"slices"
	"testing"
)

func TestOnlyHarmlessChangesToGitsConfigurationStay(t *testing.T) {
	const before = "[core]\n\tbare = false\n[remote \"origin\"]\n\turl = https://example.com/a\n"
	for added, stays := range map[string]bool{
		"[branch \"a/b\"]\n\tremote = origin\n\tmerge = refs/heads/a/b\n": true,
		"[core]\n\tfilemode = true\n":                                     true,
		"[core]\n\tfsmonitor = ./x\n":                                     false,
		"[core] fsmonitor = ./x\n":                                        false,
		"[core] fsmonitor = ./x ; ]\n":                                    false,
		"[branch \"a\"][core]\n\tsshCommand = ./x\n":                      false,
		"[branch \"a\"] [pager]\n\tmerge = ./x\n":                         false,
		"[pager]\n\tmerge = refs/x\n":                                     false,
		"[branch \"a\"]\n\tremote = ./planted\n":                          false,
		"[include]\n\tpath = ../x\n":                                      false,
		"\tpushurl = ./planted\n":                                         false,
	} {
		if got := slices.Equal(weightySettings([]byte(before)), weightySettings([]byte(before+added))); got != stays {
			t.Errorf("adding %q stays: %t, want %t", added, got, stays)
		}
	}
}
