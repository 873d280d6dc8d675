package runner

import (
	"strings"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/lang/eval"
)

// markdownIn returns where a text will have Markdown once it is stored, and so without its secrets.
func (r runner) markdownIn(prose eval.Prose) (ranges []event.Range) {
	var stored strings.Builder
	for _, passage := range prose {
		from := stored.Len()
		stored.WriteString(r.tools.Secrets.Text(passage.Text))
		switch last := len(ranges) - 1; {
		case !passage.Markdown:
		case last >= 0 && ranges[last].To == from:
			ranges[last].To = stored.Len()
		default:
			ranges = append(ranges, event.Range{From: from, To: stored.Len()})
		}
	}
	if stored.String() != r.tools.Secrets.Text(prose.String()) {
		return nil // a secret lies across two passages
	}
	return ranges
}
