package lsp

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// wordAt returns the range of the name that the cursor touches, which is empty if it touches none.
func (d *document) wordAt(offset int) hcl.Range {
	inName := func(r rune) bool { return unicode.In(r, unicode.L, unicode.N, unicode.M) || r == '_' || r == '-' }
	start, end := offset, offset
	for r, size := utf8.DecodeLastRune(d.Text[:start]); inName(r); r, size = utf8.DecodeLastRune(d.Text[:start]) {
		start -= size
	}
	for r, size := utf8.DecodeRune(d.Text[end:]); inName(r); r, size = utf8.DecodeRune(d.Text[end:]) {
		end += size
	}
	for start < offset && d.Text[start] == '-' { // It is a minus.
		start++
	}
	return d.Span(start, end)
}

// A cursor says where a word stands in an attribute's value. It goes by the tokens before the word alone,
// since a value that is being written seldom parses.
type cursor struct {
	text    []byte
	tokens  hclsyntax.Tokens // They leave out newlines and comments.
	openers map[int]int      // It maps the index of each closing bracket to that of the opening one.
	frames  []*frame         // The first stands for the whole value, and the last for the innermost bracket or quote.
	comment bool             // The word is in a comment.
}

// A frame is a bracket or a quote that is open.
type frame struct {
	kind    hclsyntax.TokenType
	start   int    // It is the index of the first token inside.
	key     string // In an object, it is the key whose value is being written.
	inValue bool
	choices int    // It counts the question marks whose colons are still to come.
	loops   []loop // A for expression has one, and a template one for each open directive.
}

// A loop is the head of a for expression or directive.
type loop struct {
	head      string // It is written as in "for key, value in collection".
	variables []string
}

func cursorAfter(text []byte) *cursor {
	c := &cursor{text: text, openers: map[int]int{}, frames: []*frame{{}}}
	tokens, _ := hclsyntax.LexConfig(text, "", hcl.InitialPos) // What is not valid is a token too.
	for _, token := range tokens {
		switch token.Type {
		case hclsyntax.TokenEOF:
		case hclsyntax.TokenNewline, hclsyntax.TokenComment:
			endsLine := strings.HasSuffix(string(token.Bytes), "\n")
			if c.comment = !endsLine && !strings.HasPrefix(string(token.Bytes), "/*"); endsLine {
				c.inner().inValue = false
			}
		default:
			c.follow(token)
			c.tokens = append(c.tokens, token)
		}
	}
	return c
}

func (c *cursor) inner() *frame { return c.frames[len(c.frames)-1] }

func (c *cursor) follow(token hclsyntax.Token) {
	f, index := c.inner(), len(c.tokens)
	switch token.Type {
	case hclsyntax.TokenOBrace, hclsyntax.TokenOBrack, hclsyntax.TokenOParen, hclsyntax.TokenOQuote,
		hclsyntax.TokenOHeredoc, hclsyntax.TokenTemplateInterp, hclsyntax.TokenTemplateControl:
		c.frames = append(c.frames, &frame{kind: token.Type, start: index + 1})
	case hclsyntax.TokenCBrace, hclsyntax.TokenCBrack, hclsyntax.TokenCParen, hclsyntax.TokenCQuote,
		hclsyntax.TokenCHeredoc, hclsyntax.TokenTemplateSeqEnd:
		c.close()
	case hclsyntax.TokenComma:
		f.inValue = false
	case hclsyntax.TokenQuestion:
		f.choices++
	case hclsyntax.TokenColon, hclsyntax.TokenEqual:
		switch {
		case f.choices > 0:
			f.choices--
		case c.startsWith(f, "for") && f.loops == nil:
			f.loops = []loop{c.loopIn(f)}
		case !f.inValue && index > f.start:
			key := c.tokens[index-1]
			if key.Type == hclsyntax.TokenCQuote {
				key = c.tokens[index-2]
			}
			f.key, f.inValue = string(key.Bytes), true
		}
	default:
	}
}

func (c *cursor) close() {
	f := c.inner()
	if len(c.frames) == 1 {
		return
	}
	c.frames, c.openers[len(c.tokens)] = c.frames[:len(c.frames)-1], f.start-1
	switch template := c.inner(); {
	case f.kind != hclsyntax.TokenTemplateControl:
	case c.startsWith(f, "for"):
		template.loops = append(template.loops, c.loopIn(f))
	case c.startsWith(f, "endfor") && len(template.loops) > 0:
		template.loops = template.loops[:len(template.loops)-1]
	}
}

func (c *cursor) startsWith(f *frame, keyword string) bool {
	return c.is(f.start, hclsyntax.TokenIdent) && string(c.tokens[f.start].Bytes) == keyword
}

// loopIn reads the tokens of a frame, so far, as the head of a loop.
func (c *cursor) loopIn(f *frame) loop {
	l := loop{head: c.between(f.start, len(c.tokens))}
	for i := f.start + 1; c.is(i, hclsyntax.TokenIdent); i += 2 {
		if l.variables = append(l.variables, string(c.tokens[i].Bytes)); !c.is(i+1, hclsyntax.TokenComma) {
			break
		}
	}
	return l
}

// loops returns those that the word is in, from the outermost.
func (c *cursor) loops() (loops []loop) {
	for _, f := range c.frames {
		loops = append(loops, f.loops...)
	}
	return loops
}

// is says whether there is a token at an index, with one of the types.
func (c *cursor) is(index int, types ...hclsyntax.TokenType) bool {
	return 0 <= index && index < len(c.tokens) && slices.Contains(types, c.tokens[index].Type)
}

func (c *cursor) between(start, end int) string {
	if start >= end {
		return ""
	}
	return string(c.text[c.tokens[start].Range.Start.Byte:c.tokens[end-1].Range.End.Byte])
}

// inText is true in quotes or a heredoc, outside any interpolation.
func (c *cursor) inText() bool {
	return c.inner().kind == hclsyntax.TokenOQuote || c.inner().kind == hclsyntax.TokenOHeredoc
}

// appliesToOperand is true of the opening bracket of an index or a call.
func (c *cursor) appliesToOperand(index int) bool {
	return c.is(index-1, hclsyntax.TokenIdent, hclsyntax.TokenCBrack, hclsyntax.TokenCParen) &&
		c.tokens[index-1].Range.End.Byte == c.tokens[index].Range.Start.Byte
}

// operandBefore returns the reference or the call that ends before a token. A splat in it is replaced by an index,
// since what follows a splat is a field of one item.
func (c *cursor) operandBefore(end int) string {
	start := end
	for more := true; more; {
		switch opener, closes := c.openers[start-1]; {
		case closes:
			start, more = opener, c.appliesToOperand(opener)
		case c.is(start-1, hclsyntax.TokenIdent, hclsyntax.TokenNumberLit, hclsyntax.TokenStar):
			if start, more = start-1, c.is(start-2, hclsyntax.TokenDot); more {
				start--
			}
		default:
			more = false
		}
	}
	return strings.NewReplacer("[*]", "[0]", ".*", "[0]").Replace(c.between(start, end))
}

// holder returns what the word is a field of, if it follows a dot.
func (c *cursor) holder() (string, bool) {
	last := len(c.tokens) - 1
	if !c.is(last, hclsyntax.TokenDot) {
		return "", false
	}
	return c.operandBefore(last), true
}

// comparedWith returns the other side, if the word or its quotes follow == or !=.
func (c *cursor) comparedWith() (string, bool) {
	last := len(c.tokens) - 1
	if c.inner().kind == hclsyntax.TokenOQuote {
		last = c.inner().start - 2
	}
	if !c.is(last, hclsyntax.TokenEqualOp, hclsyntax.TokenNotEqual) {
		return "", false
	}
	return c.operandBefore(last), true
}

// atKey is true where the key of an object belongs.
func (c *cursor) atKey() bool {
	f := c.inner()
	return f.kind == hclsyntax.TokenOBrace && !f.inValue && !c.startsWith(f, "for")
}
