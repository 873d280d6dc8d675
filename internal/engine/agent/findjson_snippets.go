package agent

import (
	"encoding/json"
	"errors"
	"regexp"
	"strings"
)

// A snippet is a bracketed part of a text that is JSON, or starts out as JSON.
type snippet struct {
	text  string
	alone bool // on lines of its own, as in a fence
	apart bool // at least not glued to a word, as in items[0] or interface{}
}

const jsonSpace = " \t\r\n"

// bracketed returns the outermost snippets of a text, in time that is linear in its length.
//
// A broken snippet hides what is inside it, since a part of an answer must not pass for the whole.
// But if its bracket is never closed it may be mere prose, so it ends where it stops being JSON.
func bracketed(text string) []snippet {
	opening := regexp.MustCompile(`\{\s*["}]|\[\s*(?:["{\[\]]|-?\d|true|false|null)`)
	closedAt := pairBrackets(text)
	var snippets []snippet
	unclosed := -1 // where the latest snippet starts, if its bracket is still open
	for end := 0; ; {
		match := opening.FindStringIndex(text[end:])
		if match == nil {
			return snippets
		}
		start := end + match[0]
		length, whole := jsonPrefix(text[start:])
		closing, closed := closedAt[start]
		if end = start + length; !whole && closed {
			end = max(end, closing+1)
		}

		switch s := newSnippet(text, start, end); {
		case unclosed >= 0 && awaitsValue(text[:start]):
			snippets[len(snippets)-1].text = text[unclosed:end]
		case !whole && closed && text[closing] == ')' && !s.alone:
			// This is an interval, such as [0, n).
		case !whole && !closed:
			snippets, unclosed = append(snippets, s), start
		default:
			snippets, unclosed = append(snippets, s), -1
		}
	}
}

func newSnippet(text string, start, end int) snippet {
	before := strings.TrimSuffix(strings.TrimRight(text[:start], " \t"), "```json")
	after := strings.TrimPrefix(strings.TrimLeft(text[end:], " \t\r"), "```")
	return snippet{
		text:  text[start:end],
		alone: (before == "" || strings.HasSuffix(before, "\n")) && (after == "" || after[0] == '\n'),
		apart: start == 0 || strings.IndexByte(" \t\n:`*", text[start-1]) >= 0,
	}
}

// jsonPrefix measures how much of a text is JSON, and reports whether that is a whole value.
func jsonPrefix(text string) (length int, whole bool) {
	var value json.RawMessage
	err := json.NewDecoder(strings.NewReader(text)).Decode(&value)
	if err == nil {
		return len(value), true
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		text = text[:max(1, syntax.Offset-1)] // the offset counts the byte that is wrong
	}
	return len(strings.TrimRight(text, jsonSpace)), false
}

// awaitsValue reports whether a text ends as JSON does before an element or the value of a field.
func awaitsValue(text string) bool {
	text = strings.TrimRight(text, jsonSpace)
	if rest, ok := strings.CutSuffix(text, ","); ok {
		return strings.ContainsAny(rest[max(0, len(rest)-1):], `"]}`)
	}
	return strings.HasSuffix(text, `":`)
}

// pairBrackets returns where each bracket is closed, by where it opens. Round and square brackets
// close each other, as in an interval. No quotation outlasts its line, and no bracket a fence.
func pairBrackets(text string) map[int]int {
	closedAt := map[int]int{}
	var open []int
	quoted := false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\n':
			quoted = false
		case quoted && c == '\\':
			i++
		case c == '"':
			quoted = !quoted && len(open) > 0
		case quoted:
		case strings.HasPrefix(text[i:], "```"):
			open = nil
		case c == '{' || c == '[' || c == '(':
			open = append(open, i)
		case len(open) > 0 && (c == '}' || c == ']' || c == ')'):
			if last := len(open) - 1; (c == '}') == (text[open[last]] == '{') {
				closedAt[open[last]], open = i, open[:last]
			}
		}
	}
	return closedAt
}
