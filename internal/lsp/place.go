package lsp

import (
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/flow/flow/internal/lang/config"
)

// A place is the inside of a block that the schema knows, or the top of a file.
type place struct {
	file   *file
	outer  *place
	block  *hclsyntax.Block // It and outer are nil at the top.
	body   *hclsyntax.Body
	schema *config.Schema
}

func (f *file) top() *place {
	body, _ := f.syntax()
	return &place{file: f, body: body, schema: f.schema()}
}

// enter returns nil for a block that the schema does not know.
func (p *place) enter(block *hclsyntax.Block) *place {
	schema := p.schema.Block(block.Type)
	if schema == nil {
		return nil
	}
	return &place{p.file, p, block, block.Body, schema}
}

// walk visits this place and all within it.
func (p *place) walk(visit func(*place)) {
	visit(p)
	for _, block := range p.body.Blocks {
		if inner := p.enter(block); inner != nil {
			inner.walk(visit)
		}
	}
}

// placeAt returns the innermost place that holds an offset, or nil if the schema does not know that block.
func (f *file) placeAt(offset int) *place {
	holds := func(b *hclsyntax.Block) bool {
		return b.OpenBraceRange.End.Byte <= offset && offset <= b.CloseBraceRange.Start.Byte
	}
	p := f.top()
	for p != nil {
		i := slices.IndexFunc(p.body.Blocks, holds)
		if i < 0 {
			break
		}
		p = p.enter(p.body.Blocks[i])
	}
	return p
}

// attributeAt returns the attribute whose name or value the cursor touches, or nil.
func (p *place) attributeAt(offset int) *hclsyntax.Attribute {
	for _, attribute := range p.body.Attributes {
		if touches(attribute.SrcRange, offset) {
			return attribute
		}
	}
	return nil
}

func (p *place) label() string {
	if p.block == nil || len(p.block.Labels) == 0 {
		return ""
	}
	return p.block.Labels[0]
}

// held returns the block as the loader holds it to its schema, which knows the limits on its attributes.
func (p *place) held() *config.Body {
	if p.outer == nil {
		return config.OpenFile(p.body, p.schema, "")
	}
	return p.outer.held().Open(p.block)
}

// workflow returns the file whose names can be read here. In a test that is the tested one, or nil if it is unknown.
func (p *place) workflow() *file {
	if p.file.kind != testFile {
		return p.file
	}
	for ; p != nil; p = p.outer {
		if tested := p.file.called(p); tested != nil {
			return tested
		}
	}
	return nil
}

// stage returns the one that the place is in, or nil.
func (p *place) stage() *config.Stage {
	for ; p != nil; p = p.outer {
		if p.schema.IsStage() {
			return p.file.sketch().Stage(p.label())
		}
	}
	return nil
}

// declared returns what the schema says of an attribute. It has no type if the schema says nothing.
func (p *place) declared(name string) config.Attribute {
	for _, attribute := range p.schema.Attributes {
		if attribute.Name == name {
			return attribute
		}
	}
	var attribute config.Attribute
	if p.schema.AnyName != nil {
		attribute = *p.schema.AnyName
	}
	attribute.Name = name
	return attribute
}

// labelText returns a block's first label as it is written, without any quotes, and where that starts.
func (f *file) labelText(block *hclsyntax.Block) (text string, offset int) {
	at := block.LabelRanges[0]
	if f.Text[at.Start.Byte] == '"' {
		at.Start.Byte, at.End.Byte = at.Start.Byte+1, at.End.Byte-1
	}
	return string(at.SliceBytes(f.Text)), at.Start.Byte
}
