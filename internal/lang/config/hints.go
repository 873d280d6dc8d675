package config

import (
	"bytes"
	"regexp"
	"slices"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/flow/flow/internal/lang/suggest"
)

// otherToolsWords gives flow's word for each that people bring along from other tools.
var otherToolsWords = map[string]string{
	"variable": "input", "command": "run", "cmd": "run", "shell": "script", "environment": "env", "retries": "max",
}

// hintAtUnknown ends the message about an attribute or a block that is not among the known ones.
func hintAtUnknown(kind, name string, known []string) string {
	knows := func(ours string) bool { return slices.Contains(known, ours) }
	switch {
	case knows(otherToolsWords[name]):
		return suggest.Hint(otherToolsWords[name], known)
	case name == "output" && kind == "block":
		return " A run's output is the result attribute of its workflow block."
	case (name == "depends_on" || name == "needs") && knows("next"):
		return " Stages run from top to bottom, so put this one below those that it needs, or name it in their next." +
			" Stages in a parallel block run side by side, and the stage below the block waits for them all."
	case name == "count" && knows("for_each"):
		return " To do the work N times, write for_each = range(N), and read each.value." +
			" To skip the stage, write when = CONDITION."
	case name == "if" && knows("when"):
		return " Write when = CONDITION."
	}
	return suggest.Hint(name, known)
}

var spaceAfterMarker = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(<<-?[\pL_][\pL\pN_-]*)[ \t]+(\n|#|//)`)
})

// checkHeredocs refuses what an editor hides, and the parser would blame on the lines that follow.
// It goes by tokens, since the same text inside a script is the shell's, and is fine.
func (s Source) checkHeredocs(tokens hclsyntax.Tokens) *hcl.Diagnostic {
	for _, token := range tokens {
		if token.Type != hclsyntax.TokenLessThan {
			continue
		}
		if found := spaceAfterMarker().FindSubmatch(s.Text[token.Range.Start.Byte:]); found != nil {
			what := "space"
			if !bytes.Equal(found[2], []byte("\n")) {
				what = "comment"
			}
			at := token.Range
			at.End.Byte, at.End.Column = at.Start.Byte+len(found[1]), at.Start.Column+len(bytes.Runes(found[1]))
			return Problem(at, "Invalid heredoc", "The line must end right after %s. Remove the %s there.", found[1], what)
		}
	}
	return nil
}
