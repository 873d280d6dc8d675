package diff

import (
	"path"
	"slices"
	"strings"
	"sync"
)

// A language is the little that highlighting needs to know of one. A hunk can begin anywhere in a file, so each line
// is read by itself. The libraries that know more take milliseconds to start, and flow starts itself often.
type language struct {
	comments []string // what begins one that lasts to the end of the line
	blocks   bool     // it has /* */
	quotes   string
}

// languageOf returns the zero language for prose, and for whatever else it does not know.
func languageOf(file string) language {
	name := strings.ToLower(path.Base(file))
	switch name[strings.LastIndexByte(name, '.')+1:] {
	case "go", "js", "mjs", "cjs", "jsx", "ts", "tsx", "java", "kt", "scala", "swift", "cs", "dart", "php",
		"c", "h", "cc", "cpp", "hpp", "proto", "json", "zig":
		return language{[]string{"//"}, true, "\"'`"}
	case "rs":
		return language{[]string{"//"}, true, `"`}
	case "css", "scss":
		return language{nil, true, `"'`}
	case "hcl", "tf":
		return language{[]string{"#", "//"}, true, `"`}
	case "py", "rb", "sh", "bash", "pl", "r", "ex", "exs", "toml", "makefile", "dockerfile":
		return language{[]string{"#"}, false, `"'`}
	case "yml", "yaml":
		return language{[]string{"#"}, false, `"`}
	case "sql", "lua", "hs":
		return language{[]string{"--"}, false, `"'`}
	}
	return language{}
}

// keywords are those that the languages share, and that are rarely a name in any of them.
var keywords = sync.OnceValue(func() map[string]bool {
	known := map[string]bool{}
	for word := range strings.FieldsSeq(`and as async await break case catch chan class const continue def default defer
		do elif else enum esac except export extends false False fi finally fn for from fun func function go if impl
		implements import in interface lambda let mut namespace new nil None not null or package pass private protected
		pub public raise range return select self static struct super switch then this throw throws trait true True try
		type typedef use using var void while with yield`) {
		known[word] = true
	}
	return known
})

// A token has a class for the page's style, or none if it is plain.
type token struct{ class, text string }

func (l language) tokens(line string) (tokens []token) {
	line, endsInReturn := strings.CutSuffix(line, "\r")
	if trimmed := strings.TrimSpace(line) + " "; l.quotes == "" {
		tokens, line = []token{{"", line}}, ""
	} else if l.blocks && (strings.HasPrefix(trimmed, "* ") || trimmed == "*/ ") {
		tokens, line = []token{{"remark", line}}, ""
	}
	for at, afterSpace := 0, true; at < len(line); {
		class, length := l.next(line[at:], afterSpace)
		if last := len(tokens) - 1; last >= 0 && tokens[last].class == class {
			tokens[last].text = line[at-len(tokens[last].text) : at+length]
		} else {
			tokens = append(tokens, token{class, line[at : at+length]})
		}
		at += length
		afterSpace = line[at-1] == ' ' || line[at-1] == '\t'
	}
	if endsInReturn {
		tokens = append(tokens, token{"remark", "\r"})
	}
	return tokens
}

// next measures the first token of the rest of a line.
func (l language) next(rest string, afterSpace bool) (class string, length int) {
	begins := func(start string) bool { return strings.HasPrefix(rest, start) }
	switch {
	case afterSpace && slices.ContainsFunc(l.comments, begins):
		return "remark", len(rest)
	case l.blocks && begins("/*"):
		if i := strings.Index(rest[2:], "*/"); i >= 0 {
			return "remark", i + len("/**/")
		}
		return "remark", len(rest)
	case strings.IndexByte(l.quotes, rest[0]) >= 0:
		return quoted(rest)
	}
	for length < len(rest) && isWordByte(rest[length]) {
		length++
	}
	switch {
	case length == 0:
		return "", 1
	case '0' <= rest[0] && rest[0] <= '9':
		return "number", length
	case keywords()[rest[:length]]:
		return "keyword", length
	case strings.HasPrefix(rest[length:], "("):
		return "called", length
	}
	return "", length
}

// quoted measures a string. One that does not end on its line is taken for plain text.
func quoted(rest string) (class string, length int) {
	for i := 1; i < len(rest); i++ {
		switch rest[i] {
		case '\\':
			i++
		case rest[0]:
			return "string", i + 1
		}
	}
	return "", len(rest)
}
