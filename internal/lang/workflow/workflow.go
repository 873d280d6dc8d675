// Package workflow turns HCL text into a checked graph of stages, and evaluates
// the expressions in it.
//
// [Load] finds every mistake that shows in the file alone. [Workflow.Bind] adds
// inputs and settles all that is fixed at launch. A [Scope] then evaluates the
// rest against a run's progress.
package workflow

import (
	"path/filepath"

	"github.com/hashicorp/hcl/v2"

	"github.com/flow/flow/internal/lang/value"
)

// A Workflow is a checked file. It does not change, and may be run many times at once.
type Workflow struct {
	Name        string
	Description string
	Path        string // absolute

	MaxCostUSD *Expr
	Result     *Expr
	Present    *Expr

	Finally      *Stage // runs as the run ends; nil if there is none
	ResumeChecks []ResumeCheck

	Steps    []Step
	Inputs   []*Input
	Data     []*Data
	Plugins  map[string]Plugin
	Services []*Service
	Stages   []*Stage // in the file's order, Finally among them; not those inside a parallel block

	every    []*Stage // with those inside a parallel block
	stages   map[string]*Stage
	locals   map[string]*Expr
	profiles map[string]*settings
	secrets  []*Expr // the arguments of every call of secret

	subflows   map[*Stage]*Workflow // those that constants name
	resultType value.Type

	source  source
	library *library
	pinned  map[string]string // "${path.workflow}/NAME" as a program gets it, to its path in the snapshot
	// unreadable are the missing files that constants name. They are reported with
	// the prompts, after the input.
	unreadable hcl.Diagnostics
}

// Dir is the folder of the workflow's file: path.workflow.
func (w *Workflow) Dir() string { return filepath.Dir(w.Path) }

// First returns the stage at which a run starts.
func (w *Workflow) First() *Stage {
	return find(w.Stages, func(s *Stage) bool { return s != w.Finally })
}

// Stage returns a stage by name, or nil.
func (w *Workflow) Stage(name string) *Stage { return w.stages[name] }

// Input returns an input by name, or nil.
func (w *Workflow) Input(name string) *Input {
	return find(w.Inputs, func(i *Input) bool { return i.Name == name })
}

// Datum returns a data block by name, or nil.
func (w *Workflow) Datum(name string) *Data {
	return find(w.Data, func(d *Data) bool { return d.Name == name })
}

// Service returns a service by name, or nil.
func (w *Workflow) Service(name string) *Service {
	return find(w.Services, func(s *Service) bool { return s.Name == name })
}

// A Service is a program that runs while consecutive stages list it.
type Service struct {
	Name           string
	Command        *Command
	Ready, Timeout *Expr
}

// A Step groups stages for showing progress.
type Step struct {
	Name   string
	Stages []string
}

// A ResumeCheck refuses a resume unless Run exits 0, or Condition is true.
type ResumeCheck struct{ Run, Condition, ErrorMessage *Expr }

// An Input is a value that is given when a run starts.
type Input struct {
	Name        string
	Description string
	Type        value.Type
	Default     *Expr // nil if the input is required

	validations []validation
	at          hcl.Range
}

type validation struct{ condition, message *Expr }

// Data is a value that stages change with set.
type Data struct {
	Name        string
	Description string
	Type        value.Type
	Default     *Expr
}

// Plugin holds a workflow's constraints on a plugin and its tool. Either may be empty.
type Plugin struct{ Version, ToolVersion string }

func find[T any](items []*T, match func(*T) bool) *T {
	for _, item := range items {
		if match(item) {
			return item
		}
	}
	return nil
}
