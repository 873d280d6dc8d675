package acp

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/flow/flow/sdk"
)

// everyEdit names the rule by which flow has OpenCode ask before each edit. It comes after
// the user's own rules and so overrides them, but its odd name keeps it from replacing them.
const everyEdit = "edit*"

// openCodeRules are the user's own rules for permissions. What they deny stays denied.
type openCodeRules struct {
	list     []openCodeRule
	worktree string // The paths in a request start there.
}

type openCodeRule struct{ Permission, Pattern, Action string }

// An openCodeQuestion is a request for permission, as the server has it.
type openCodeQuestion struct {
	ID, SessionID, Permission string
	Patterns                  []string
	Tool                      struct{ CallID string }
	Metadata                  struct{ Files []struct{ MovePath string } }
}

func (r *openCodeRules) learn(ctx context.Context, server openCodeServer, agent string) error {
	var paths struct{ Worktree string }
	if err := server.get(ctx, "/path", &paths); err != nil {
		return err
	}
	var agents []struct {
		Name       string
		Permission []openCodeRule
	}
	if err := server.get(ctx, "/agent", &agents); err != nil {
		return err
	}
	for _, a := range agents {
		if a.Name == agent {
			r.list = slices.DeleteFunc(a.Permission, func(rule openCodeRule) bool { return rule.Permission == everyEdit })
			r.worktree = paths.Worktree
			return nil
		}
	}
	return fmt.Errorf("opencode has no agent named %s", agent)
}

// allow answers a question by the user's rules and the request's level of access.
func (r *openCodeRules) allow(request sdk.Request, q openCodeQuestion) bool {
	if slices.ContainsFunc(q.Patterns, func(pattern string) bool { return r.deny(q.Permission, pattern) }) {
		return false
	}
	if q.Permission != "edit" || request.Access == sdk.Full {
		return true // Under read, OpenCode has no other tools than those that read.
	}
	var paths []string
	for _, pattern := range q.Patterns {
		paths = append(paths, filepath.Join(r.worktree, pattern))
	}
	for _, file := range q.Metadata.Files {
		if file.MovePath != "" {
			paths = append(paths, file.MovePath)
		}
	}
	return request.Access == sdk.Write &&
		!slices.ContainsFunc(paths, func(path string) bool { return !isWritable(request, path) })
}

func (r *openCodeRules) deny(permission, subject string) bool {
	fits := func(pattern, text string) bool {
		pattern = strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(pattern))
		matches, _ := regexp.MatchString("(?s)^"+pattern+"$", text)
		return matches
	}
	for _, rule := range slices.Backward(r.list) {
		if fits(rule.Permission, permission) && fits(rule.Pattern, subject) {
			return rule.Action == "deny"
		}
	}
	return false
}

// permits looks the request up on the server, since the protocol has neither its rule nor all its paths.
func (o *openCode) permits(ctx context.Context, t toolCall) bool {
	var pending []openCodeQuestion
	if err := o.server.get(ctx, "/permission", &pending); err != nil {
		o.abort(err)
		return false
	}
	i := slices.IndexFunc(pending, func(q openCodeQuestion) bool {
		return q.Tool.CallID == t.ToolCallID || q.ID == t.ToolCallID
	})
	return i >= 0 && o.rules.allow(o.request, pending[i])
}
