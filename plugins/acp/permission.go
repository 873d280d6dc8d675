package acp

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flow/flow/sdk"
)

// onPermission returns the outcome of a request for permission. It never chooses "always", which an agent may store.
func (c *call) onPermission(request permissionRequest) object {
	cancelled := object{"outcome": "cancelled"}
	if c.turnContext == nil || c.turnContext.Err() != nil {
		return cancelled
	}
	request.ToolCall.Status = ""
	_, isKnown := c.tools[request.ToolCall.ToolCallID]
	t := c.track(request.ToolCall)
	if !isKnown {
		c.confirmSent()
	}
	if c.interruptForMessages() {
		return cancelled
	}
	c.announce(t)
	wanted := "allow_once"
	if c.driver.permits(c.turnContext, t.toolCall) {
		c.pulse.SetWorking(true)
	} else {
		wanted = "reject_once"
		c.emit(sdk.Refusal(*t.use))
		delete(c.tools, t.ToolCallID)
	}
	for _, option := range request.Options {
		if option.Kind == wanted {
			return object{"outcome": "selected", "optionId": option.OptionID}
		}
	}
	return cancelled
}

// allows says whether a request's level of access covers a tool call. flow's
// sandbox has the last word, but there the agent can also change its own folders.
func allows(request sdk.Request, t toolCall) bool {
	switch request.Access {
	case sdk.Full:
		return true
	case sdk.Read:
		mayBeMCP := len(request.MCPServers) > 0 && (t.ToolKind == "other" || t.ToolKind == "")
		return mayBeMCP || slices.Contains([]string{"read", "search", "think"}, t.ToolKind)
	}
	if slices.Contains([]string{"edit", "delete", "move"}, t.ToolKind) {
		for _, location := range t.Locations {
			if !isWritable(request, location.Path) {
				return false
			}
		}
	}
	return true
}

func isWritable(request sdk.Request, path string) bool {
	if !filepath.IsAbs(path) {
		path = filepath.Join(request.Dir, path)
	}
	target := realPath(path)
	return target != "" && slices.ContainsFunc(append([]string{request.Dir}, request.Writable...), func(root string) bool {
		root = realPath(root)
		return root != "" && strings.HasPrefix(target+"/", strings.TrimSuffix(root, "/")+"/")
	})
}

// realPath follows the links in a path whose end need not exist. It returns "" for a link that leads nowhere.
func realPath(path string) string {
	if _, err := os.Lstat(path); err == nil || filepath.Dir(path) == path {
		resolved, _ := filepath.EvalSymlinks(path)
		return resolved
	}
	if parent := realPath(filepath.Dir(path)); parent != "" {
		return filepath.Join(parent, filepath.Base(path))
	}
	return ""
}
