package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/flow/flow/internal/lang/value"
)

// A Block is one block's place and its attributes, by name.
type Block struct {
	At    hcl.Range
	Exprs map[string]*Expr
}

// A Body is a block that has been held to its schema. The blocks in it are read once they are asked for.
type Body struct {
	Block
	*Problems // They are those of the whole file.
	Name      string
	NameAt    hcl.Range
	Syntax    *hclsyntax.Body

	schema  *Schema
	w       *Definition
	stage   *Stage // It is the stage that the block is, or is in.
	perItem bool   // Its expressions can read each.
}

// OpenFile holds the top of a file to a schema. Messages call the file by its title, such as "A workflow file".
func OpenFile(syntax *hclsyntax.Body, schema *Schema, title string) *Body {
	b := &Body{Problems: &Problems{}, Syntax: syntax, schema: schema, w: &Definition{}}
	b.read(title)
	return b
}

// Open reads one of the blocks in this one, whose type the schema must have.
func (b *Body) Open(block *hclsyntax.Block) *Body {
	inner := &Body{Problems: b.Problems, Syntax: block.Body, schema: b.schema.Block(block.Type), w: b.w, stage: b.stage}
	if inner.At = block.DefRange(); len(block.Labels) > 0 {
		inner.Name, inner.NameAt = block.Labels[0], block.LabelRanges[0]
	}
	// A profile may serve stages that have a for_each.
	inner.perItem = b.perItem && block.Type != "on" || block.Type == "profile"
	if inner.schema.IsStage() {
		inner.stage = &Stage{Name: inner.Name, Kind: Kind(block.Type), Outer: b.stage, At: inner.At, schema: inner.schema}
		inner.perItem = inner.fansOut()
	}
	article := "A "
	if strings.ContainsAny(block.Type[:1], "aeiou") {
		article = "An "
	}
	inner.read(article + block.Type + " block")
	return inner
}

// Block returns the schema of the blocks of one type within this one, or nil.
func (s *Schema) Block(blockType string) *Schema {
	return find(s.Blocks, func(inner *Schema) bool { return inner.Type == blockType })
}

// IsStage is true of a kind of stage.
func (s *Schema) IsStage() bool { return s.decode != nil }

func (b *Body) has(attribute string) bool { return b.Syntax.Attributes[attribute] != nil }

func (b *Body) fansOut() bool { return b.schema.CanBranch && b.has("for_each") }

// read takes the attributes that the schema describes, and refuses all else.
func (b *Body) read(title string) {
	attributes := b.schema.Attributes
	if like := b.schema.AnyName; like != nil {
		for _, name := range slices.Sorted(maps.Keys(b.Syntax.Attributes)) {
			attributes = append(attributes, Attribute{name, like.When, like.Rule, like.Presence, like.Description})
		}
	}
	b.Exprs = map[string]*Expr{}
	for _, attribute := range attributes {
		if given := b.Syntax.Attributes[attribute.Name]; given != nil && b.allows(given) {
			b.Exprs[attribute.Name] = b.expr(attribute, given.Expr)
		} else if attribute.Presence == Required {
			b.Add(b.At, "Missing attribute", "%s needs %s.", title, attribute.Name)
		}
	}
	b.refuseUnknown(title, attributes)
}

func (b *Body) allows(given *hclsyntax.Attribute) bool {
	reason := b.WhyNot(given.Name)
	if reason != "" {
		b.Add(given.NameRange, "Misplaced attribute", "%s %s.", given.Name, reason)
	}
	return reason == ""
}

// WhyNot returns the reason of the [Limit] that refuses an attribute in this block, or "" if none does.
func (b *Body) WhyNot(attribute string) string {
	for _, limit := range b.schema.Limits {
		if slices.Contains(limit.Attributes, attribute) && !limit.Allows(b) {
			return limit.Reason
		}
	}
	return ""
}

// PerItem says whether an attribute of this block is evaluated for each item of a for_each.
func (b *Body) PerItem(attribute string) bool {
	return b.perItem && (!b.schema.IsStage() || !hasAttribute(wholeStageAttributes, attribute))
}

// expr makes an attribute's expression. One that will be evaluated is noted for the checks.
func (b *Body) expr(attribute Attribute, syntax hclsyntax.Expression) *Expr {
	e := NewExpr(attribute.Name, syntax, attribute.Rule)
	e.When, e.NotNull, e.Stage = attribute.When, attribute.Presence != Optional, b.stage
	e.PerItem = b.PerItem(e.Name)
	if e.InProfile = b.schema.Type == "profile"; e.When != AsWritten {
		b.w.Exprs = append(b.w.Exprs, e)
	} else if e.Type.Kind == value.String {
		b.literalText(e.Name, syntax)
	}
	return e
}

func hasAttribute(attributes []Attribute, name string) bool {
	return slices.ContainsFunc(attributes, func(a Attribute) bool { return a.Name == name })
}

func (b *Body) refuseUnknown(title string, attributes []Attribute) {
	refuse := func(at hcl.Range, kind, name string) {
		var known []string
		for _, attribute := range attributes {
			known = append(known, attribute.Name)
		}
		for _, block := range b.schema.Blocks {
			known = append(known, block.Type)
		}
		b.Add(at, "Unknown "+kind, "%s has no %s %q.%s", title, kind, name, hintAtUnknown(kind, name, known))
	}
	for name, attribute := range b.Syntax.Attributes {
		if b.schema.Block(name) != nil {
			b.Add(attribute.NameRange, "Not an attribute", "%s is a block; write it without \"=\".", name)
		} else if b.Exprs[name] == nil && !hasAttribute(attributes, name) {
			refuse(attribute.NameRange, "attribute", name)
		}
	}
	for _, block := range b.Syntax.Blocks {
		if hasAttribute(attributes, block.Type) {
			b.Add(block.TypeRange, "Not a block", "%s is an attribute; write %[1]s = { ... }.", block.Type)
		} else if b.schema.Block(block.Type) == nil {
			refuse(block.TypeRange, "block", block.Type)
		}
	}
}

// Blocks reads the blocks of one type, in order. The type "stage" stands for every kind of stage.
func (b *Body) Blocks(blockType string) (bodies []*Body) {
	for _, block := range b.unread(blockType) {
		bodies = append(bodies, b.Open(block))
	}
	return bodies
}

// unread returns the blocks of one type, without those whose names make them unusable.
func (b *Body) unread(blockType string) (found []*hclsyntax.Block) {
	byName := map[string]*hclsyntax.Block{}
	for _, block := range b.Syntax.Blocks {
		schema := b.schema.Block(block.Type)
		if schema == nil || schema.IsStage() != (blockType == "stage") || !schema.IsStage() && block.Type != blockType {
			continue
		}
		naming, name := schema.Naming, strings.Join(block.Labels, "")
		if naming <= Single && len(block.Labels) > 0 {
			b.Add(block.LabelRanges[0], "Unexpected name", "This block takes no name: %s {.", block.Type)
		}
		switch first := byName[name]; {
		case naming == Single && len(found) > 0:
			b.Add(block.DefRange(), "Duplicate block", "There is a %s block on line %d already.",
				block.Type, found[0].TypeRange.Start.Line)
		case naming <= Single, naming == ByPath && len(block.Labels) == 1:
			found = append(found, block)
		case naming == ByPath:
			b.Add(block.DefRange(), "Missing name", "Give this block a stage's path: %s \"NAME\" {.", block.Type)
		case len(block.Labels) != 1 || name == "":
			b.Add(block.DefRange(), "Missing name", "Give this block one name: %s \"NAME\" {.", block.Type)
		case first != nil:
			b.Add(block.LabelRanges[0], "Duplicate name", nameIsTaken, name, first.Type, first.TypeRange.Start.Line)
		default:
			if err := CheckName(name); naming == Identified && err != nil {
				b.Add(block.LabelRanges[0], "Invalid name", "%s.", Capital(err.Error()))
			}
			byName[name], found = block, append(found, block)
		}
	}
	return found
}

// CheckName refuses a name that is not fit for references and file names.
func CheckName(name string) error {
	const longest = 100
	if !hclsyntax.ValidIdentifier(name) || len(name) > longest {
		return fmt.Errorf("a name starts with a letter or _, and holds only letters, digits, _ and -, %d bytes at most",
			longest)
	}
	return nil
}

const nameIsTaken = "The name %q is taken by the %s block on line %d."

// Literal returns the text of an attribute that is taken as it is written, or "" if that is left out.
func (b *Body) Literal(name string) (text string) {
	if e := b.Exprs[name]; e != nil {
		text, _ = WrittenText(e.Syntax)
	}
	return text
}

func (b *Body) literalText(name string, syntax hcl.Expression) string {
	v, diags := syntax.Value(nil)
	text, ok := value.AsText(v)
	if word := hcl.ExprAsKeyword(syntax); word != "" && !ok {
		b.Add(syntax.Range(), "Not a literal", "Write the value of %s in quotes: %q.", name, word)
	} else if diags.HasErrors() || !ok {
		b.Add(syntax.Range(), "Not a literal", "The value of %s is a quoted string; it cannot be computed.", name)
	} else if text == "" && name != "description" {
		b.Add(syntax.Range(), "Empty value", "The value of %s cannot be empty.", name)
	}
	return text
}

// declaredType returns nil if the attribute is left out.
func (b *Body) declaredType(name string) *value.Type {
	if b.Exprs[name] == nil {
		return nil
	}
	t, diags := value.DecodeType(b.Exprs[name].Syntax)
	b.Extend(diags)
	return &t
}
