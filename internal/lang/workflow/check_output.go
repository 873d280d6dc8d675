package workflow

import (
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/flow/flow/internal/lang/value"
)

// checkFieldNames holds an agent's output to Anthropic's rule for the properties of a tool,
// which is how the type reaches a model. It holds for every runtime, since an input may choose that.
func (d *decoder) checkFieldNames(t value.Type, at hcl.Range) {
	const (
		longest = 64
		allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-"
	)
	if t.Element != nil {
		d.checkFieldNames(*t.Element, at)
	}
	for _, field := range t.Fields {
		if field.Name == "" || len(field.Name) > longest || strings.Trim(field.Name, allowed) != "" {
			d.fail(at, "Invalid field name", "A model's provider can refuse the name %q. In an agent's output, a name "+
				"has 1 to %d characters, each a letter from a to z or A to Z, a digit, _, . or -.", field.Name, longest)
		}
		d.checkFieldNames(field.Type, at)
	}
}
