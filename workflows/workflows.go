// Package workflows holds the ready workflows that flow init copies into a project.
// Each is NAME.hcl, NAME.test.hcl and, if it has prompts or scripts, the folder NAME.d.
package workflows

import "embed"

// Files holds every workflow's files.
//
//go:embed *.hcl *.d/*
var Files embed.FS

// Uses names the other workflows whose files a workflow needs.
func Uses(name string) []string {
	return map[string][]string{"factory": {"pull-request"}, "backlog": {"factory", "pull-request"}}[name]
}

// A Template is a workflow to start from.
type Template struct {
	Name    string
	Summary string
	Inputs  []string // NAME=VALUE, for an example of running it
}

// Templates lists the workflows, the default first.
func Templates() []Template {
	check := "check=make test"
	return []Template{
		{"fix", "reproduce a bug with a failing test, then fix it", []string{"task=what is wrong", check}},
		{"factory", "from an issue to a pull request", []string{"issue=what to build", check}},
		{"pull-request", "fix a pull request's checks and answer its review", []string{"number=123", check}},
		{"backlog", "many issues through the factory, a few at a time", []string{"label=flow", check}},
		{"review", "several reviewers read your branch, and give one report", nil},
		{"best-of", "several attempts at a task, and a judge", []string{"task=what to do", check}},
		{"migrate", "one instruction for many files, merged into one branch",
			[]string{"task=what to do", `files=["src/**/*.js"]`, check}},
		{"plan", "an agent plans, you approve, and it carries the plan out", []string{"task=what to do", check}},
		{"blender-scene", "build a scene until a critic likes its pictures", []string{"task=what to model"}},
		{"web-page", "build a page until a critic likes its pictures", []string{"task=what to build"}},
		{"tour", "a first run that needs no account", nil},
	}
}
