package patch

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func added(name string, lines int) string {
	return fmt.Sprintf("diff --git a/%s b/%[1]s\n--- a/%[1]s\n+++ b/%[1]s\n@@ -1 +1,%d @@\n-old\n", name, lines) +
		strings.Repeat("+a new line\n", lines)
}

func cut(diff string, room, writeSize int) string {
	excerpt := NewExcerpt(room)
	for part := range slices.Chunk([]byte(diff), writeSize) {
		_, _ = excerpt.Write(part)
	}
	return excerpt.Text()
}

func TestADiffThatFitsIsWhole(t *testing.T) {
	for _, diff := range []string{"", "no diff\n", "a message\n" + added("a", 2) + added("b", 30)} {
		if got := cut(diff, max(len(diff), 1), 7); got != diff {
			t.Errorf("got %q, want %q", got, diff)
		}
	}
}

func TestLargeFilesShareWhatSmallOnesLeave(t *testing.T) {
	const room, cutMark = 2000, "[The rest of this file's diff is cut.]\n"
	diff := added("a.lock", 9000) + added("b c.lock", 500) + added("fix.go", 3)
	got := cut(diff, room, len(diff))
	for _, want := range []string{"a.lock (+9000 -1)\nb c.lock (+500 -1)\nfix.go (+3 -1)\n", added("fix.go", 3)} {
		if !strings.Contains(got, want) {
			t.Errorf("%q is missing from\n%s", want, got)
		}
	}
	if strings.Count(got, "+a new line\n"+cutMark) != 2 || len(got) < room-100 || len(got) > room+2*len(cutMark) {
		t.Errorf("two files should end at a whole line, and fill the room; got %d bytes:\n%s", len(got), got)
	}
	if inParts := cut(diff, room, 5); inParts != got {
		t.Errorf("small writes give\n%s", inParts)
	}
}

func TestEveryFileIsListedHoweverSmallTheRoom(t *testing.T) {
	var diff strings.Builder
	for i := range 300 {
		diff.WriteString(added(fmt.Sprint("file", i), 2))
	}
	if listed := strings.Count(cut(diff.String(), 100, 4096), " (+2 -1)\n"); listed != 300 {
		t.Errorf("%d files are listed", listed)
	}
}
