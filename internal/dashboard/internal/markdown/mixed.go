package markdown

import (
	"html/template"
	"strings"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/dashboard/internal/diff"
	"github.com/flow/flow/internal/words"
)

// hole stands for printed text while the Markdown around it is rendered. [words.Clean] leaves none in a text.
const hole = "\x01"

// Mixed renders a text of which only some ranges are Markdown. The rest reads as it was printed, wherever it stands.
func Mixed(text string, markdown []event.Range) (template.HTML, error) {
	var source strings.Builder
	var printed []string
	at := 0
	for _, r := range append(markdown[:len(markdown):len(markdown)], event.Range{From: len(text), To: len(text)}) {
		if r.From < at || r.To < r.From || r.To > len(text) {
			return asPrinted(text), nil // the journal is damaged
		}
		// The ends of lines after an output are left to the Markdown, in which they part it from what follows.
		output := strings.TrimRight(text[at:r.From], "\r\n")
		if output != "" {
			printed = append(printed, output)
			source.WriteString(hole)
		}
		source.WriteString(words.Clean(text[at+len(output) : r.To]))
		at = r.To
	}
	html, err := render(source.String())
	parts := strings.Split(string(html), hole)
	if err != nil || len(parts) != len(printed)+1 { // Markdown drops some text, such as a table's extra cells
		return asPrinted(text), err
	}
	var filled strings.Builder
	for i, output := range printed {
		if strings.LastIndexByte(parts[i], '<') > strings.LastIndexByte(parts[i], '>') { // it names the language of a fence
			return asPrinted(text), nil
		}
		filled.WriteString(parts[i] + string(asPrinted(output)))
	}
	return template.HTML(filled.String() + parts[len(printed)]), nil
}

// asPrinted hides nothing from somebody who is to decide, so what a carriage return would overwrite gets its own line.
func asPrinted(text string) template.HTML {
	text = words.Clean(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text))
	switch {
	case diff.Resembles(text):
		return `<samp class="edit">` + diff.Colour(text) + "</samp>"
	case strings.Contains(text, "\n"):
		return template.HTML("<samp>" + template.HTMLEscapeString(text) + "</samp>")
	}
	return template.HTML(`<span class="printed">` + template.HTMLEscapeString(text) + "</span>")
}
