package flow_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	fencedCode  = regexp.MustCompile("(?ms)^ *```.*?^ *```$")
	inlineCode  = regexp.MustCompile("`[^`]*`")
	linkTarget  = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnchor = regexp.MustCompile(`[^\pL\pN_ -]`)
)

// TestLinksInTheDocs follows every relative link, and looks for the heading that its anchor names.
func TestLinksInTheDocs(t *testing.T) {
	top, _ := filepath.Glob("*.md")
	docs, _ := filepath.Glob("docs/*.md")
	guides, _ := filepath.Glob("docs/*/*.md")
	found := 0
	for _, page := range slices.Concat(top, docs, guides) {
		for _, link := range linkTarget.FindAllStringSubmatch(inlineCode.ReplaceAllString(prose(t, page), ""), -1) {
			if strings.Contains(link[1], ":") {
				continue
			}
			found++
			file, anchor, _ := strings.Cut(link[1], "#")
			target := page
			if file != "" {
				target = filepath.Join(filepath.Dir(page), file)
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s links to %s: %v", page, link[1], err)
			} else if anchor != "" && !anchors(prose(t, target))[anchor] {
				t.Errorf("%s links to %s, and %s has no such heading", page, link[1], target)
			}
		}
	}
	if found == 0 {
		t.Error("no link was found")
	}
}

// prose returns a page without its blocks of code.
func prose(t *testing.T, page string) string {
	t.Helper()
	content, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	return fencedCode.ReplaceAllString(string(content), "")
}

// anchors returns the anchors that GitHub gives to the headings of a page. It numbers those that repeat.
func anchors(text string) map[string]bool {
	all := map[string]bool{}
	for _, match := range heading.FindAllStringSubmatch(text, -1) {
		words := strings.ToLower(linkTarget.ReplaceAllString(match[1], ""))
		plain := strings.ReplaceAll(notInAnchor.ReplaceAllString(words, ""), " ", "-")
		anchor := plain
		for n := 1; all[anchor]; n++ {
			anchor = fmt.Sprintf("%s-%d", plain, n)
		}
		all[anchor] = true
	}
	return all
}
