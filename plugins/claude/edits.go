package claude

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flow/flow/sdk"
)

// The file tools run in the CLI itself, where no sandbox of its commands holds them. So a
// hook judges each use, which unlike a permission rule cannot be widened by the user's own.
const editHook = "Edit"

// A hookDecision allows or denies the use of a tool.
type hookDecision struct {
	Event    string `json:"hookEventName"`
	Decision string `json:"permissionDecision"`
	Reason   string `json:"permissionDecisionReason,omitempty"`
}

// judgeEdit returns nil where the CLI's own rules are to decide, as they do in the work.
func (p profile) judgeEdit(path string) *hookDecision {
	if p.Access != sdk.Write {
		return nil
	}
	target := followLinks(filepath.Clean(path))
	holds := func(root string) bool {
		return filepath.IsAbs(target) && strings.HasPrefix(target+"/", followLinks(root)+"/")
	}
	switch {
	case holds(p.Dir):
		return nil
	case slices.ContainsFunc(p.Writable, holds):
		return &hookDecision{Event: toolHook, Decision: "allow"}
	default:
		reason := "Refused by flow: files may be written only in " + strings.Join(p.Writable, ", ")
		return &hookDecision{Event: toolHook, Decision: "deny", Reason: reason}
	}
}

// followLinks resolves a path that need not exist. For a link that leads nowhere, the result is not absolute.
func followLinks(path string) string {
	if _, err := os.Lstat(path); errors.Is(err, os.ErrNotExist) && path != filepath.Dir(path) {
		return filepath.Join(followLinks(filepath.Dir(path)), filepath.Base(path))
	}
	resolved, _ := filepath.EvalSymlinks(path)
	return resolved
}
