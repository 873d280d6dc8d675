package markdown_test

import (
	"strings"
	"testing"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/dashboard/internal/markdown"
)

func TestMixed(t *testing.T) {
	// In each text, what is printed stands between « and ».
	for text, want := range map[string]string{
		"**«__a__»**":             `<p><strong><span class="printed">__a__</span></strong></p>`,
		"```\n«```\n# a\n»```":    "<pre><code><samp>```\n# a</samp>\n</code></pre>",
		"«a\n\n»# b":              "<p><span class=\"printed\">a</span></p>\n<h1>b</h1>",
		"«rm -r\rls»":             "<p><samp>rm -r\nls</samp></p>",
		"\x01 «\x01»":             `<p>\x01 <span class="printed">\x01</span></p>`,
		"```«\" a=\"»\nb\n```":    "<samp>```&#34; a=&#34;\nb\n```</samp>",
		"|a|\n|-|\n|b|«hidden»|":  "<samp>|a|\n|-|\n|b|hidden|</samp>",
		"«@@ -1 +1 @@\n-a\n+<b>»": `<span data-kind="added">+&lt;b&gt;</span></samp></p>`,
	} {
		var plain strings.Builder
		var ranges []event.Range
		for i, part := range strings.Split(strings.ReplaceAll(text, "»", "«"), "«") {
			if plain.WriteString(part); i%2 == 0 {
				ranges = append(ranges, event.Range{From: plain.Len() - len(part), To: plain.Len()})
			}
		}
		got, err := markdown.Mixed(plain.String(), ranges)
		if err != nil || !strings.HasSuffix(strings.TrimSpace(string(got)), want) {
			t.Errorf("%q gives %q, %v; want %q", text, got, err, want)
		}
	}
	if got, _ := markdown.Mixed("*a*", []event.Range{{From: 2, To: 9}}); got != `<span class="printed">*a*</span>` {
		t.Errorf("a range outside the text gives %q", got)
	}
}
