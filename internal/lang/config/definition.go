// Package config turns HCL text into plain structs, which hold expressions and their places. [FileSchema] describes
// every block, attribute and result as data, and [Decode] holds a file to that. Nothing here evaluates a workflow.
package config

import (
	"path/filepath"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/flow/flow/internal/lang/value"
)

// A Definition is what a workflow file declares.
type Definition struct {
	Name        string
	Description string
	Path        string // It is absolute.
	Source      Source

	MaxCostUSD, MaxTokens, Result, Present *Expr

	Finally      *Stage // It runs as the run ends, and is nil if there is none.
	ResumeChecks []ResumeCheck

	Steps    []Step
	Inputs   []*Input
	Data     []*Data
	Locals   map[string]*Expr
	Plugins  map[string]Plugin
	Profiles map[string]*AgentSettings
	Services []*Service
	Stages   []*Stage // They are in the file's order, with Finally but without those inside a parallel block.
	Exprs    []*Expr  // These are all the expressions that are written in the file.

	every  []*Stage
	stages map[string]*Stage
}

// EveryStage returns the workflow's stages, with those inside its parallel blocks.
func (w *Definition) EveryStage() []*Stage { return slices.Clone(w.every) }

// Dir is the folder of the workflow's file: path.workflow.
func (w *Definition) Dir() string { return filepath.Dir(w.Path) }

// First returns the stage at which a run starts.
func (w *Definition) First() *Stage {
	return find(w.Stages, func(s *Stage) bool { return s != w.Finally })
}

// Stage returns a stage by name, or nil.
func (w *Definition) Stage(name string) *Stage { return w.stages[name] }

// Input returns an input by name, or nil.
func (w *Definition) Input(name string) *Input {
	return find(w.Inputs, func(i *Input) bool { return i.Name == name })
}

// Datum returns a data block by name, or nil.
func (w *Definition) Datum(name string) *Data {
	return find(w.Data, func(d *Data) bool { return d.Name == name })
}

// ReadsInput says whether an expression reads any of the named inputs, itself or by way of locals.
func (w *Definition) ReadsInput(e *Expr, names []string) bool {
	seen := map[*Expr]bool{nil: true}
	for pending := []*Expr{e}; len(pending) > 0 && len(names) > 0; pending = pending[1:] {
		if e = pending[0]; seen[e] {
			continue
		}
		seen[e] = true
		for _, ref := range e.Refs {
			name, named := KeyAt(ref, 1)
			if ref.RootName() == "input" && (!named || slices.Contains(names, name)) {
				return true
			} else if ref.RootName() == "local" {
				pending = append(pending, w.Locals[name])
			}
		}
	}
	return false
}

// Service returns a service by name, or nil.
func (w *Definition) Service(name string) *Service {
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
	Default     *Expr // It is nil if the input is required.
	Validations []Validation
	At          hcl.Range
}

// A Validation refuses an input, with a message, unless a condition is true.
type Validation struct{ Condition, Message *Expr }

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
