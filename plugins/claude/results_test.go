package claude_test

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
		use("Edit", `{"file_path": "a.txt", "old_string": "written", "new_string": "edited"}`),
		reply{Text: "done"})
	agenttest.WantResults(t, a.call().Events)
}
