package codex_test

import (
	"testing"

	"github.com/flow/flow/internal/testing/agenttest"
	"github.com/flow/flow/internal/testing/standin"
	"github.com/flow/flow/sdk"
)

func TestToolResultsAndEdits(t *testing.T) {
	a := newAgent(t, sdk.Full,
		reply{Shell: "echo oops; exit 3"},
		reply{Write: &standin.File{Path: "a.txt", Content: "written\n"}},
		reply{Shell: "apply_patch <<'EOF'\n*** Begin Patch\n*** Update File: a.txt\n" +
			"@@\n-written\n+edited\n*** End Patch\nEOF"},
		done)
	agenttest.WantResults(t, a.call().wantDone().Events)
}
