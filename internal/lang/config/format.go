package config

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
)

// Format returns an HCL file's content in the standard layout, and whether that differs from the file.
// A BOM and line endings are kept. A file that does not parse is an [*Error].
func Format(files FileSystem, path string) (formatted []byte, changed bool, err error) {
	file, err := ReadFile(files, path, MaxFileBytes)
	if err != nil {
		return nil, false, err
	}
	src := NewSource(path, file.Data)
	if _, diags := src.Parse(); diags.HasErrors() {
		return nil, false, src.ErrorOf(diags)
	}
	text := WithoutBOM(file.Data)
	bom := file.Data[:len(file.Data)-len(text)]
	formatted = slices.Concat(bom, hclwrite.Format(withFinalNewline(text)))
	switch {
	case len(formatted) > MaxFileBytes:
		return nil, false, fmt.Errorf("%s would be over the limit of %d MiB once formatted", path, MaxFileBytes>>20)
	case !sameTokens(src.Text, cleanText(formatted)):
		return nil, false, fmt.Errorf("%s would read differently once formatted, so it is left as it is", path)
	}
	return formatted, !bytes.Equal(formatted, file.Data), nil
}

func withFinalNewline(text []byte) []byte {
	switch {
	case len(text) == 0 || bytes.HasSuffix(text, []byte("\n")):
		return text
	case bytes.Contains(text, []byte("\r\n")):
		return slices.Concat(text, []byte("\r\n"))
	}
	return slices.Concat(text, []byte("\n"))
}

// sameTokens guards against hclwrite closing a gap that matters: "x.0 .1" would become "x.0.1".
func sameTokens(before, after []byte) bool {
	a, _ := hclsyntax.LexConfig(before, "", hcl.InitialPos)
	b, _ := hclsyntax.LexConfig(after, "", hcl.InitialPos)
	return slices.EqualFunc(a, b, func(a, b hclsyntax.Token) bool { return bytes.Equal(a.Bytes, b.Bytes) })
}
