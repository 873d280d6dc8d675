package lang_test

import (
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/flow/flow/internal/lang/config"
	"github.com/flow/flow/internal/lang/eval"
	"github.com/flow/flow/internal/workflowtest"
)

// everyBlock returns the schemas of a workflow file and of a file of tests, with all that are inside them.
func everyBlock() []*config.Schema {
	all := []*config.Schema{config.FileSchema, workflowtest.FileSchema}
	for i := 0; i < len(all); i++ {
		all = append(all, all[i].Blocks...)
	}
	return all
}

func TestTheSchemaDescribesEverythingInSentences(t *testing.T) {
	sentence := regexp.MustCompile(`^([A-Z]\S*|flow)( \S+){2,}\.$`)
	check := func(in, name, description string) {
		if !sentence.MatchString(description) {
			t.Errorf("%s %s is described as %q", in, name, description)
		}
	}
	fields := maps.Clone(config.FixedNames)
	fields["service"] = config.ServiceFields
	for _, block := range everyBlock() {
		check("the block", block.Type, block.Description)
		if block.AnyName != nil {
			check(block.Type, "any attribute", block.AnyName.Description)
		}
		for _, attribute := range block.Attributes {
			if check(block.Type, attribute.Name, attribute.Description); attribute.Rule.Type.Kind == "" {
				t.Errorf("%s %s has no type", block.Type, attribute.Name)
			}
		}
		fields["the result of "+block.Type] = block.Result
	}
	for root := range config.Roots {
		check("the root", root, config.RootDescriptions[root])
	}
	for _, function := range config.Functions {
		check("the function", function.Name, function.Description)
	}
	for in, group := range fields {
		for _, field := range group {
			check(in, field.Name, field.Description)
		}
	}
}

func TestEveryFunctionIsDescribed(t *testing.T) {
	_, known := eval.Standalone(config.Disk, config.Source{}, "/w.hcl").HasFunction("")
	var described []string
	for _, function := range config.Functions {
		described = append(described, function.Name)
	}
	if slices.Sort(known); !slices.Equal(described, known) {
		t.Errorf("the described functions are\n%s\nand the language has\n%s", described, known)
	}
}

func TestTheDocsNameAllOfTheSchema(t *testing.T) {
	// A name counts if it starts a piece of code in a sentence, as in `max` or `accept = condition`.
	named := map[string]bool{}
	for _, path := range files(t, "../../docs/*.md") {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		prose := regexp.MustCompile("(?s)```.*?```").ReplaceAllString(string(text), "")
		for _, code := range regexp.MustCompile("`[^`]+`").FindAllString(prose, -1) {
			first, _, _ := strings.Cut(strings.Trim(code, "`"), " ")
			named[first] = true
		}
	}
	for _, block := range everyBlock() {
		if block.Type != "" && !named[block.Type] {
			t.Errorf("the docs do not name the block %s", block.Type)
		}
		for _, attribute := range block.Attributes {
			if !named[attribute.Name] {
				t.Errorf("the docs do not name %s, an attribute of %s", attribute.Name, block.Type)
			}
		}
		for _, field := range block.Result {
			if !named[field.Name] {
				t.Errorf("the docs do not name %s, which is in the result of %s", field.Name, block.Type)
			}
		}
	}
}
