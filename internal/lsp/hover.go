package lsp

import (
	"bytes"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/flow/flow/internal/lang/config"
	"github.com/flow/flow/internal/lang/value"
)

// hover returns nil if there is nothing to say about the word at the cursor.
func (q *query) hover() *hover {
	p := q.file.placeAt(q.offset)
	if p == nil {
		return nil
	}
	for _, block := range p.body.Blocks {
		if inner := p.enter(block); inner != nil && touches(block.TypeRange, q.offset) {
			return q.explain(block.TypeRange, header(inner.schema), inner.schema.Description)
		}
	}
	switch given := p.attributeAt(q.offset); {
	case given == nil:
	case touches(given.NameRange, q.offset):
		return q.explainAttribute(p, given)
	default:
		if explained := q.explainWord(q.expressionAt(p, given)); explained != nil {
			return explained
		}
	}
	return q.explainMention()
}

// explain shows code, and below it a description that stays plain text whoever wrote it.
func (q *query) explain(at hcl.Range, code, description string) *hover {
	fence := "```"
	for strings.Contains(code, fence) {
		fence += "`"
	}
	escape := strings.NewReplacer(`\`, `\\`, "`", "\\`", "*", `\*`, "[", `\[`, "<", `\<`)
	text := fence + "hcl\n" + code + "\n" + fence + "\n" + escape.Replace(description)
	return &hover{markup{"markdown", strings.TrimSpace(text)}, q.file.span(at)}
}

func (q *query) explainField(at hcl.Range, field value.Field) *hover {
	if field.Type.Kind == "" {
		return q.explain(at, field.Name, field.Description)
	}
	return q.explain(at, field.Name+": "+layOut(field.Type, ""), field.Description)
}

func header(schema *config.Schema) string {
	if schema.Naming <= config.Single {
		return schema.Type + " {}"
	}
	return schema.Type + ` "NAME" {}`
}

// layOut writes a long type with a line for each field.
func layOut(t value.Type, indent string) string {
	const longest = 60
	switch text := t.String(); {
	case len(text) <= longest && t.Element == nil, t.Element == nil && t.Kind != value.Object:
		return text
	case t.Element != nil:
		return string(t.Kind) + "(" + layOut(*t.Element, indent) + ")"
	}
	lines := []string{"object({"}
	for _, field := range t.Fields {
		text := layOut(field.Type, indent+"  ")
		if field.Optional {
			text = "optional(" + text + ")"
		}
		lines = append(lines, "  "+field.Name+" = "+text)
	}
	return strings.Join(append(lines, "})"), "\n"+indent)
}

func (q *query) explainAttribute(p *place, given *hclsyntax.Attribute) *hover {
	a := q.attribute(p, given.Name)
	if a.Rule.Type.Kind == "" {
		return nil
	}
	if p.schema.Type == "locals" {
		a.Rule.Type, _ = q.file.sketch().Infer("local."+a.Name, config.Expr{When: a.When})
	}
	if a.Presence == config.Required {
		a.Description += " It is required."
	}
	if a.When == config.AtLaunch {
		a.Description += " It is fixed when the run starts, so it can read only inputs and locals."
	}
	return q.explainField(given.NameRange, value.Field{Name: a.Name, Type: a.Rule.Type, Description: a.Description})
}

// explainWord explains a function, a variable, a field or the key of an object.
func (q *query) explainWord(e *expression) *hover {
	word := string(e.word.SliceBytes(q.file.Text))
	var candidates []value.Field
	switch holder, isField := e.holder(); {
	case word == "" || e.comment || e.inText() || e.attribute.Rule.Type.Kind == config.TypeKind:
	case isField:
		candidates = e.fieldsOf(holder, func(name string) bool { return name == word })
	case e.atKey():
		candidates = e.expected().Type.Fields
	case bytes.HasPrefix(bytes.TrimLeft(q.file.Text[e.word.End.Byte:], " \t"), []byte("(")):
		if i := slices.IndexFunc(config.Functions, func(f config.Function) bool { return f.Name == word }); i >= 0 {
			return q.explain(e.word, usage(config.Functions[i]), config.Functions[i].Description)
		}
	default:
		candidates = e.variables()
	}
	for _, field := range slices.Backward(candidates) { // The variable of the innermost loop hides the others.
		if field.Name == word {
			return q.explainField(e.word, field)
		}
	}
	return nil
}

// explainMention explains a name in quotes: that of a block, or one that leads to a block.
func (q *query) explainMention() *hover {
	m, found := q.mentionAtCursor()
	if !found || m.name == "" {
		return nil
	}
	in, declaration, found := q.file.project.declaration(m.symbol)
	if !found {
		return nil
	}
	root := string(m.kind)
	t, readable := in.sketch().Infer(root+"."+m.name, config.Expr{When: config.InRun})
	if !readable {
		return q.explain(m.at, root+" "+quote(m.name), declaration.declaredBy.Description)
	}
	return q.explainField(m.at, value.Field{Name: root + "." + m.name, Type: t, Description: in.describe(root, m.name)})
}
