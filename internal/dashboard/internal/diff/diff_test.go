package diff_test

import (
	"flag"
	"fmt"
	"html"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/flow/flow/internal/dashboard/internal/diff"
	"github.com/flow/flow/internal/words"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line may give another
	m.Run()
}

func read(name, hunks string) *diff.File {
	var patch diff.Patch
	fmt.Fprintf(&patch, "diff --git a/%s b/%[1]s\n--- a/%[1]s\n+++ b/%[1]s\n%s", name, hunks)
	return patch.Files[0]
}

func TestLines(t *testing.T) {
	f := read("a.go", "@@ -9,2 +19,2 @@ func f() {\n // so\n-return sum(\"é\", 1)\n+return sum(\"é\", 12)\n"+
		"@@ -40 +50,0 @@\n--- x\n\\ No newline at end of file\n")
	var got strings.Builder
	for _, line := range f.Lines(1, f.Len()) {
		fmt.Fprintln(&got, line.Kind, line.Old, line.New, regexp.MustCompile(`</span>|span class=`).
			ReplaceAllString(string(line.HTML), ""))
	}
	const want = `same 9 19 <"remark">// so
removed 10 0 <"keyword">return <"called">sum(<"string">&#34;é&#34;, <"number"><mark>1</mark>)
added 0 20 <"keyword">return <"called">sum(<"string">&#34;é&#34;, <"number"><mark>12</mark>)
hunk 0 0 @@ -40 +50,0 @@
removed 40 0 -- x
hunk 0 0 \ No newline at end of file
`
	if got.String() != want || f.Added != 1 || f.Removed != 2 {
		t.Errorf("+%d -%d\n%s", f.Added, f.Removed, &got)
	}
}

func TestHighlightingChangesNoText(t *testing.T) {
	pieces := []string{
		"if", " ", "\t", "é", "è", `"`, "'", `\`, "/*", "*/", "*", "//", "#", "1", "<b>", "(", "\r", "\u202e",
	}
	line := rapid.Map(rapid.SliceOf(rapid.SampledFrom(pieces)), func(s []string) string { return strings.Join(s, "") })
	tags := regexp.MustCompile(`</?(span|mark)[^>]*>`)
	rapid.Check(t, func(t *rapid.T) {
		name, start := rapid.SampledFrom([]string{"a.go", "a.py", "a"}).Draw(t, "name"), line.Draw(t, "start")
		texts := []string{start + line.Draw(t, "old"), start + line.Draw(t, "new")}
		for i, shown := range read(name, "@@ -1 +1 @@\n-"+texts[0]+"\n+"+texts[1]+"\n").Lines(1, 3) {
			text := tags.ReplaceAllString(string(shown.HTML), "")
			if strings.Contains(text, "<") || html.UnescapeString(text) != words.Spell(texts[i]) {
				t.Fatalf("%q is shown as %q", texts[i], shown.HTML)
			}
		}
	})
}

func TestAHugeFileIsCountedAndCut(t *testing.T) {
	f := read("a", "@@ -0,0 +1,500001 @@\n+"+strings.Repeat("x", 1<<20)+"\n"+strings.Repeat("+line\n", 500_000))
	if first := f.Lines(1, 2)[0].HTML; f.Added != 500_001 || !f.Cut || f.Len() > 200_000 ||
		!strings.HasSuffix(string(first), "x [The rest of this line is cut.]") {
		t.Errorf("it has %d added lines, and keeps %d", f.Added, f.Len())
	}
}
