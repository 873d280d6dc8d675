package lsp

import (
	"bytes"
	"cmp"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"

	"github.com/flow/flow/internal/lang/config"
	"github.com/flow/flow/internal/validate"
	"github.com/flow/flow/internal/workflowtest"
)

// A document is one version of a file's text. It does not change.
//
// Offsets count the bytes of its source, as the loader's ranges do. The source has no BOM and no CR before a
// newline, but has the same lines as the editor's text.
type document struct {
	uri, path string
	version   int
	kind      fileKind
	content   []byte // It is the text as the editor has it.
	config.Source
	lineStarts func() []int
}

type fileKind int

const (
	foreignFile fileKind = iota // It may be a prompt, or another tool's HCL.
	workflowFile
	testFile
)

func newDocument(uri string, version int, content []byte) *document {
	path := pathOf(uri)
	d := &document{uri: uri, path: path, version: version, content: content, Source: config.NewSource(path, content)}
	d.lineStarts = sync.OnceValue(d.findLineStarts)
	isTest := strings.HasSuffix(path, workflowtest.TestSuffix)
	switch {
	case isTest && testHeader().Match(d.Text):
		d.kind = testFile
	case !isTest && slices.Contains([]string{".hcl", ""}, filepath.Ext(path)) && validate.IsWorkflow(d.Text):
		d.kind = workflowFile
	}
	return d
}

// testHeader takes only a block with one name, since other tools have *.test.hcl files whose blocks have two.
var testHeader = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^[ \t]*test[ \t]*("([^"\\\n]|\\.)*"|[\pL_][\pL\pN_-]*)?[ \t]*\{`)
})

// edited returns the next version. It stays flow's file while the block that showed this is being rewritten.
func (d *document) edited(version int, content []byte) *document {
	next := newDocument(d.uri, version, content)
	next.kind = cmp.Or(next.kind, d.kind)
	return next
}

func (d *document) tooLarge() bool { return len(d.content) > config.MaxFileBytes }

// pathOf gives a document that is no file, such as a new buffer, a path in the current directory.
func pathOf(uri string) string {
	if u, err := url.Parse(uri); err == nil && u.Scheme == "file" && filepath.IsAbs(u.Path) {
		return filepath.Clean(u.Path)
	}
	path, _ := filepath.Abs(url.PathEscape(uri)) // Without a current directory it is "", which serves as well.
	return path
}

func uriOf(path string) string { return (&url.URL{Scheme: "file", Path: path}).String() }

// findLineStarts counts a CR by itself as the end of a line, as the protocol does.
func (d *document) findLineStarts() []int {
	starts := []int{0}
	for i, c := range d.Text {
		if c == '\n' || c == '\r' {
			starts = append(starts, i+1)
		}
	}
	return starts
}

// hiddenUnits is how many code units the editor counts at the start of a line and the source does not.
func (d *document) hiddenUnits(line int) int {
	if line == 0 && len(config.WithoutBOM(d.content)) < len(d.content) {
		return 1
	}
	return 0
}

// position never lies beyond the editor's text, which may lack the source's last newline.
func (d *document) position(offset int) position {
	if offset = min(offset, len(d.Text)); offset == len(d.Text) && !bytes.HasSuffix(d.content, []byte("\n")) {
		offset--
	}
	line, exact := slices.BinarySearch(d.lineStarts(), offset)
	if !exact {
		line--
	}
	p := position{line, d.hiddenUnits(line)}
	for _, r := range string(d.Text[d.lineStarts()[line]:offset]) {
		p.Character += utf16.RuneLen(r)
	}
	return p
}

// offset takes a position beyond the end of its line for that end.
func (d *document) offset(p position) int {
	starts := d.lineStarts()
	if p.Line < 0 || p.Line >= len(starts)-1 {
		return len(d.Text)
	}
	offset, end := starts[p.Line], starts[p.Line+1]-1
	for units := d.hiddenUnits(p.Line); units < p.Character && offset < end; {
		r, size := utf8.DecodeRune(d.Text[offset:])
		offset, units = offset+size, units+utf16.RuneLen(r)
	}
	return offset
}

// span goes by a range's bytes, since HCL's columns count whole graphemes.
func (d *document) span(r hcl.Range) span {
	return span{d.position(r.Start.Byte), d.position(max(r.Start.Byte, r.End.Byte))}
}

func (d *document) location(r hcl.Range) location { return location{d.uri, d.span(r)} }

// touches is true of a cursor that is in a range or at either end of it.
func touches(r hcl.Range, offset int) bool { return r.Start.Byte <= offset && offset <= r.End.Byte }
