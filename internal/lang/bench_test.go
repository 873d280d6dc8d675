package lang_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/flow/flow/internal/lang"
)

// BenchmarkLoad shows that the checks are close to linear: 10,000 stages should cost at most 12 times what 1,000 do.
// Each stage reads the first and the one before it, and can go back to the start or end the run.
func BenchmarkLoad(b *testing.B) {
	const stage = `code "s%d" {
  run    = concat(["echo", stage.s0.stdout], [for f in stage.s%d.output : f.name])
  output = list(object({ name = string, level = enum("low", "high") }))
  on "again" {
    when = contains(self.output[*].level, "high")
    to   = %q
    max  = 1
  }
}
`
	for _, count := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(count, " stages"), func(b *testing.B) {
			var text strings.Builder
			text.WriteString("workflow \"long\" {}\ncode \"s0\" { run = [\"true\"] }\n")
			for i := 1; i < count; i++ {
				fmt.Fprintf(&text, stage, i, i-1, []string{"s0", "end"}[i%2])
			}
			path := filepath.Join(b.TempDir(), "long.hcl")
			if err := os.WriteFile(path, []byte(text.String()), 0o644); err != nil {
				b.Fatal(err)
			}
			for b.Loop() {
				if _, err := lang.Load(path); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
