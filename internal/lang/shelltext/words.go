package shelltext

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// wordsOf returns the words of a simple command, and none for any other.
func (s *shell) wordsOf(command syntax.Command) (words []string) {
	if call, ok := command.(*syntax.CallExpr); ok {
		for _, word := range call.Args {
			words = append(words, s.textOf(word))
		}
	}
	return words
}

// textOf returns [Unknown] for all but a literal and a known variable.
func (s *shell) textOf(word *syntax.Word) string {
	if text, known := s.env[variableIn(word)]; known {
		return text
	}
	var text strings.Builder
	for _, part := range unquoted(word) {
		switch p := part.(type) {
		case *syntax.SglQuoted:
			if p.Dollar {
				return Unknown
			}
			text.WriteString(p.Value)
		case *syntax.Lit:
			if strings.Contains(p.Value, `\`) {
				return Unknown
			}
			text.WriteString(p.Value)
		default:
			return Unknown
		}
	}
	return text.String()
}

// unquoted returns a word's parts, with those between double quotes in place of the quotes.
func unquoted(word *syntax.Word) (parts []syntax.WordPart) {
	for _, part := range word.Parts {
		if quoted, ok := part.(*syntax.DblQuoted); ok {
			parts = append(parts, quoted.Parts...)
		} else {
			parts = append(parts, part)
		}
	}
	return parts
}

// variableIn returns NAME for a word that is only $NAME, in quotes or not.
func variableIn(word *syntax.Word) string {
	if parts := unquoted(word); len(parts) == 1 {
		if variable, ok := parts[0].(*syntax.ParamExp); ok && variable.Short {
			return variable.Param.Value
		}
	}
	return ""
}
