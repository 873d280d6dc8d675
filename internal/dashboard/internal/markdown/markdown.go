// Package markdown renders what an agent wrote. It knows no HTML, links or images,
// so those stay text as they were typed: nothing runs, loads, or hides where it leads.
package markdown

import (
	"html/template"
	"strings"
	"sync"

	"github.com/yuin/goldmark/v2/extension"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/renderer/html"
	"github.com/yuin/goldmark/v2/util"

	"github.com/flow/flow/internal/words"
)

var (
	reader = sync.OnceValue(func() parser.Parser {
		return parser.New(
			parser.WithDefaultParsers(false),
			parser.WithBlockParsers(inOrder(
				parser.NewSetextHeadingParser(), parser.NewThematicBreakParser(), parser.NewListParser(),
				parser.NewListItemParser(), parser.NewCodeBlockParser(), parser.NewATXHeadingParser(),
				parser.NewFencedCodeBlockParser(), parser.NewBlockquoteParser(), parser.NewParagraphParser(),
			)...),
			parser.WithInlineParsers(inOrder(parser.NewCodeSpanParser(), parser.NewEmphasisParser())...),
			parser.WithExtensions(extension.NewTableParser()),
		)
	})
	writer = sync.OnceValue(func() html.Renderer {
		// The pages' policy allows no style attribute.
		tables := extension.NewTableHTMLRenderer(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute))
		return html.New(html.WithHardWraps(), html.WithExtensions(tables))
	})
)

func inOrder[T any](parsers ...T) (ordered []util.PrioritizedValue[T]) {
	for i, p := range parsers {
		ordered = append(ordered, util.Prioritized(p, i))
	}
	return ordered
}

// HTML renders Markdown.
func HTML(text string) (template.HTML, error) { return render(words.Clean(text)) }

func render(text string) (template.HTML, error) {
	var out strings.Builder
	source := []byte(text)
	err := writer().Render(&out, source, reader().Parse(source))
	return template.HTML(out.String()), err
}
