package flow_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/flow/flow/internal/lang"
)

// TestExamplesInTheDocs loads every block of HCL. One that starts with a test is only parsed,
// and one without a workflow block is an addition to the page's workflow before it.
// A subflow can run any of the ready workflows.
func TestExamplesInTheDocs(t *testing.T) {
	docs, _ := filepath.Glob("docs/*.md")
	skills, _ := filepath.Glob("skills/*/*.md")
	example := regexp.MustCompile("(?ms)^ *```hcl\n(.*?)^ *```$")
	whole := regexp.MustCompile(`(?m)^ *workflow "`)
	found := 0
	for _, page := range append(append(docs, skills...), "README.md") {
		content, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		text, current := string(content), ""
		for _, at := range example.FindAllStringSubmatchIndex(text, -1) {
			found++
			block, place := text[at[2]:at[3]], fmt.Sprintf("%s:%d", page, 1+strings.Count(text[:at[0]], "\n"))
			if strings.HasPrefix(block, `test "`) {
				if _, diags := hclsyntax.ParseConfig([]byte(block), place, hcl.InitialPos); diags.HasErrors() {
					t.Error(diags)
				}
				continue
			}
			if whole.MatchString(block) {
				current = ""
			}
			current += block
			dir := t.TempDir()
			if strings.Contains(current, `subflow "`) {
				if err := os.CopyFS(dir, os.DirFS("workflows")); err != nil {
					t.Fatal(err)
				}
			}
			path := filepath.Join(dir, "example.hcl")
			if err := os.WriteFile(path, []byte(current), 0o600); err != nil {
				t.Fatal(err)
			}
			if _, err := lang.Load(path); err != nil {
				t.Errorf("the example at %s is refused:\n%v", place, err)
			}
		}
	}
	if found == 0 {
		t.Error("no example was found")
	}
}
