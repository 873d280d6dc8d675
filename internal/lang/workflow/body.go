package workflow

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/flow/flow/internal/lang/suggest"
	"github.com/flow/flow/internal/lang/value"
)

// A body hands out the attributes and blocks of one block. It remembers what
// was asked for, so that finish can refuse the rest and suggest what was meant.
type body struct {
	*decoder
	syntax *hclsyntax.Body
	what   string    // such as "a gate"
	at     hcl.Range // the block's header

	attributes, blockTypes []string
}

func (d *decoder) open(block *hclsyntax.Block) *body {
	article := "a "
	if strings.ContainsAny(block.Type[:1], "aeiou") {
		article = "an "
	}
	return &body{decoder: d, syntax: block.Body, what: article + block.Type + " block", at: block.DefRange()}
}

func (b *body) attribute(name string, required bool) *hclsyntax.Attribute {
	b.attributes = append(b.attributes, name)
	attribute := b.syntax.Attributes[name]
	if attribute == nil && required {
		b.fail(b.at, "Missing attribute", "%s needs %s.", capital(b.what), name)
	}
	return attribute
}

func (b *body) expr(name string, r rule) *Expr {
	attribute := b.attribute(name, r.required)
	if attribute == nil {
		return nil
	}
	return b.register(name, attribute.Expr, r)
}

// literal returns a string that is written out, and its place if it is given.
func (b *body) literal(name string, required bool) (string, *hcl.Range) {
	attribute := b.attribute(name, required)
	if attribute == nil {
		return "", nil
	}
	return b.literalText(name, attribute.Expr), new(attribute.Expr.Range())
}

func (d *decoder) literalText(name string, expr hcl.Expression) string {
	v, diags := expr.Value(nil)
	text, ok := asText(v)
	if word := hcl.ExprAsKeyword(expr); word != "" && !ok {
		d.fail(expr.Range(), "Not a literal", "Write the value of %s in quotes: %q.", name, word)
	} else if diags.HasErrors() || !ok {
		d.fail(expr.Range(), "Not a literal", "The value of %s is a quoted string; it cannot be computed.", name)
	} else if text == "" && name != "description" {
		d.fail(expr.Range(), "Empty value", "The value of %s cannot be empty.", name)
	}
	return text
}

func (b *body) description() string {
	text, _ := b.literal("description", false)
	return text
}

// typeOf returns nil if the attribute is left out.
func (b *body) typeOf(name string) *value.Type {
	attribute := b.attribute(name, false)
	if attribute == nil {
		return nil
	}
	t, diags := value.DecodeType(attribute.Expr)
	b.diags = append(b.diags, diags...)
	return &t
}

// named returns the blocks of these types, in order. Each has a name that no other of them has.
func (b *body) named(types ...string) []*hclsyntax.Block {
	b.blockTypes = append(b.blockTypes, types...)
	var found []*hclsyntax.Block
	first := map[string]*hclsyntax.Block{}
	for _, block := range b.syntax.Blocks {
		switch {
		case !slices.Contains(types, block.Type):
		case len(block.Labels) != 1 || block.Labels[0] == "":
			b.fail(block.DefRange(), "Missing name", "Give this block one name: %s \"NAME\" {.", block.Type)
		case first[block.Labels[0]] != nil:
			b.fail(block.LabelRanges[0], "Duplicate name", "The name %q is taken by the %s block on line %d.",
				block.Labels[0], first[block.Labels[0]].Type, first[block.Labels[0]].TypeRange.Start.Line)
		default:
			first[block.Labels[0]] = block
			found = append(found, block)
		}
	}
	return found
}

// identified is named, for names that become part of references, paths and file names.
func (b *body) identified(types ...string) []*hclsyntax.Block {
	const longest = 100
	blocks := b.named(types...)
	for _, block := range blocks {
		if name := block.Labels[0]; !hclsyntax.ValidIdentifier(name) || len(name) > longest {
			b.fail(block.LabelRanges[0], "Invalid name",
				"A name starts with a letter or _, and holds only letters, digits, _ and -, %d bytes at most.", longest)
		}
	}
	return blocks
}

// unnamed returns the blocks of a type that takes no name.
func (b *body) unnamed(blockType string) []*hclsyntax.Block {
	b.blockTypes = append(b.blockTypes, blockType)
	var found []*hclsyntax.Block
	for _, block := range b.syntax.Blocks {
		if block.Type != blockType {
			continue
		}
		if len(block.Labels) > 0 {
			b.fail(block.LabelRanges[0], "Unexpected name", "This block takes no name: %s {.", blockType)
		}
		found = append(found, block)
	}
	return found
}

// single returns the one block of a type that takes no name, or nil.
func (b *body) single(blockType string) *body {
	blocks := b.unnamed(blockType)
	if len(blocks) == 0 {
		return nil
	}
	for _, extra := range blocks[1:] {
		b.fail(extra.DefRange(), "Duplicate block", "There is a %s block on line %d already.",
			blockType, blocks[0].TypeRange.Start.Line)
	}
	return b.open(blocks[0])
}

// all takes every attribute as an expression, whatever its name.
func (b *body) all(r rule) map[string]*Expr {
	exprs := map[string]*Expr{}
	for name := range b.syntax.Attributes {
		exprs[name] = b.expr(name, r)
	}
	return exprs
}

// refuse reports those of the named attributes that are given.
func (b *body) refuse(reason string, names ...string) {
	for _, name := range names {
		if attribute := b.attribute(name, false); attribute != nil {
			b.fail(attribute.NameRange, "Misplaced attribute", "%s %s.", name, reason)
		}
	}
}

// otherToolsWords are what people bring along, and flow's word for each.
var otherToolsWords = map[string]string{
	"variable": "input", "command": "run", "cmd": "run", "shell": "script", "environment": "env", "retries": "max",
}

// finish reports all that was not asked for.
func (b *body) finish() {
	known := slices.Concat(b.attributes, b.blockTypes)
	unknown := func(at hcl.Range, kind, name string) {
		hint := suggest.Hint(name, known)
		if ours := otherToolsWords[name]; slices.Contains(known, ours) {
			hint = suggest.Hint(ours, known)
		} else if name == "output" && kind == "block" {
			hint = " A run's output is the result attribute of its workflow block."
		}
		b.fail(at, "Unknown "+kind, "%s has no %s %q.%s", capital(b.what), kind, name, hint)
	}
	for name, attribute := range b.syntax.Attributes {
		if slices.Contains(b.blockTypes, name) {
			b.fail(attribute.NameRange, "Not an attribute", "%s is a block; write it without \"=\".", name)
		} else if !slices.Contains(b.attributes, name) {
			unknown(attribute.NameRange, "attribute", name)
		}
	}
	for _, block := range b.syntax.Blocks {
		if slices.Contains(b.attributes, block.Type) {
			b.fail(block.TypeRange, "Not a block", "%s is an attribute; write %[1]s = { ... }.", block.Type)
		} else if !slices.Contains(b.blockTypes, block.Type) {
			unknown(block.TypeRange, "block", block.Type)
		}
	}
}

func capital(text string) string { return strings.ToUpper(text[:1]) + text[1:] }
