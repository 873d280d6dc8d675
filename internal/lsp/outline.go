package lsp

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/flow/flow/internal/lang/config"
)

// outline lists the blocks in a place, and the locals.
func (p *place) outline() []documentSymbol {
	symbols, f := []documentSymbol{}, p.file
	for _, block := range p.body.Blocks {
		inner := p.enter(block)
		if inner == nil {
			continue
		}
		s := documentSymbol{
			Name: block.Type, Kind: objectSymbol, Children: inner.outline(),
			Range: f.span(hcl.RangeBetween(block.TypeRange, block.CloseBraceRange)), SelectionRange: f.span(block.TypeRange),
		}
		if strings.TrimSpace(inner.label()) != "" {
			s.Name, s.Detail, s.SelectionRange = inner.label(), block.Type, f.span(block.LabelRanges[0])
		}
		if _, isRoot := config.Roots[block.Type]; isRoot {
			s.Kind = variableSymbol
		} else if inner.schema.IsStage() {
			s.Kind = functionSymbol
		}
		symbols = append(symbols, s)
	}
	if p.schema.Type == "locals" {
		for name, local := range p.body.Attributes {
			symbols = append(symbols, documentSymbol{
				Name: name, Kind: variableSymbol, Range: f.span(local.SrcRange), SelectionRange: f.span(local.NameRange),
			})
		}
	}
	slices.SortStableFunc(symbols, func(a, b documentSymbol) int { return a.Range.Start.Line - b.Range.Start.Line })
	return symbols
}
