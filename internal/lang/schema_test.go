package lang_test

import (
	"maps"
	"regexp"
	"slices"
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
