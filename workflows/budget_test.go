package workflows

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/flow/flow/internal/lang"
	"github.com/flow/flow/internal/lang/eval"
)

// A launch refuses a budget that does not hold for one of the agents, so one that has these limits is kept.
func TestEveryWorkflowIsBoundedOnEveryRuntime(t *testing.T) {
	files, _ := filepath.Glob("*.hcl") // the pattern is well formed
	for _, file := range files {
		if strings.HasSuffix(file, ".test.hcl") {
			continue
		}
		w, err := lang.Load(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, choice := range []map[string]string{
			{}, {"runtime": "codex"}, {"runtime": "pi"}, {"runtimes": `["claude", "codex"]`},
			{"runtimes": `["claude", "claude"]`, "runtime": "codex", "judge": "codex"},
		} {
			choice["task"], choice["issue"], choice["check"] = "Greet.", "Greet.", "make test"
			choice["files"] = `["src"]`
			choice["number"], choice["label"] = "1", "flow"
			input := map[string]eval.Given{}
			for name, text := range choice {
				if w.Input(name) != nil {
					input[name] = eval.FromText(text)
				}
			}
			bound, err := w.Bind(input)
			if err != nil {
				t.Fatal(err)
			}
			for _, agent := range bound.Plan.Agents {
				isExample := agent.Runtime == "command" // the tour's, which calls no model
				if !isExample && (bound.MaxCostUSD == nil || agent.Runtime != "claude" && bound.MaxTokens == nil) {
					t.Errorf("%s with %v does not bound %s", file, choice, agent.Runtime)
				}
			}
		}
	}
}
