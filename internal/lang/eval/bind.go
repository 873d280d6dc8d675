package eval

import (
	"encoding/json"
	"maps"
	"os"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/flow/flow/internal/lang/config"
)

// A Binding is a workflow with its inputs, and all that they fix.
type Binding struct {
	Workflow *Workflow
	// Plan is what the whole run will need. A subflow's binding has none once it runs.
	Plan *Plan

	Input                 map[string]json.RawMessage
	Data                  map[string]json.RawMessage // These are the defaults.
	MaxCostUSD, MaxTokens *float64
	Bounds                map[string]int // They are by the edge's name.

	// These are by the stage's name, with an item's suffix if they differ from item to item.
	agents  map[string]*Settings
	sources map[string]string

	library *Library
	callers []string // These are the paths of the workflows that lead here, and this one's.
	inputs  map[string]cty.Value
	// deferred are the inputs of a subflow that only the run will give, while it is being planned.
	deferred map[string]bool
	// optional are the inputs of a subflow for which its caller may skip it.
	optional map[string]bool
	locals   map[string]localValue
	launch   *Scope
	running  environment
	memo     memo
}

type localValue struct {
	value    cty.Value
	err      error
	deferred bool
}

func newBinding(w *Workflow, l *Library) *Binding {
	b := &Binding{
		Workflow: w,
		Input:    map[string]json.RawMessage{},
		Data:     map[string]json.RawMessage{},
		Bounds:   map[string]int{},
		agents:   map[string]*Settings{},
		sources:  map[string]string{},
		library:  l,
		inputs:   map[string]cty.Value{},
		locals:   map[string]localValue{},
		running:  l.reader(w).environment(),
	}
	b.launch = &Scope{binding: b, environment: b.running}
	return b
}

// Unbound returns a scope with no inputs, which can evaluate the workflow's constants.
func (w *Workflow) Unbound() *Scope { return newBinding(w, w.library).launch }

// Bind checks the inputs, and then the prompts, the subflows and all else that they
// settle. Problems come as a [*config.Error]. The Binding is never nil, so that the
// caller can redact its plan's Secrets from that error too.
func (w *Workflow) Bind(given map[string]Given) (*Binding, error) {
	b := w.newRootBinding()
	b.Plan, b.callers = newPlan(b.library.snapshot), []string{w.Path}
	return b, b.settle(given)
}

// CheckInput is the part of [Workflow.Bind] that is the same on any machine. It returns the given values as JSON.
func (w *Workflow) CheckInput(given map[string]Given) (map[string]json.RawMessage, error) {
	b := w.newRootBinding()
	var p config.Problems
	b.bindInputs(&p, given)
	b.encodeInputs(&p)
	maps.DeleteFunc(b.Input, func(name string, _ json.RawMessage) bool {
		_, isGiven := given[name]
		return !isGiven // A default may read the machine's variables.
	})
	return b.Input, w.Source.ErrorOf(p.Diagnostics)
}

// newRootBinding gives a run a library of its own, which takes in every file that is read at launch.
func (w *Workflow) newRootBinding() *Binding {
	l := NewLibrary(w.library.snapshot.clone(), w.library.files, true, w.library.checks)
	maps.Copy(l.subflows, w.library.subflows)
	b, files := newBinding(w, l), l.reader(w)
	files.recording, files.everything = true, true
	b.launch.environment = files.environment()
	return b
}

// Standalone returns a scope for the constants in a file that is no workflow, at an absolute path.
func Standalone(files config.FileSystem, src config.Source, path string) *Scope {
	l := NewLibrary(NewSnapshot(path, config.File{Data: src.Text}), files, true, Checks{})
	return (&Workflow{Definition: &config.Definition{Path: path, Source: src}, library: l}).newRootBinding().launch
}

func (b *Binding) settle(given map[string]Given) error {
	w := b.Workflow
	var p config.Problems
	b.bindInputs(&p, given)
	// The secrets are needed even if an input is wrong, since they are redacted from that error too.
	if secretDiags := b.bindSecrets(); p.Diagnostics.HasErrors() || p.Extend(secretDiags.Extend(w.Unreadable)) {
		return w.Source.ErrorOf(p.Diagnostics)
	}
	b.encodeInputs(&p)
	b.bindValues(&p)
	b.bindStages(&p)
	b.planLimits(&p)
	if check := b.library.checks.Launch; check != nil {
		p.Extend(check(b))
	}
	if b.Plan != nil {
		b.Plan.want(w.Plugins)
		b.Plan.Git.add(w.Definition)
	}
	return w.Source.ErrorOf(p.Diagnostics)
}

// At returns the scope of a moment in a run.
func (b *Binding) At(moment Moment) *Scope {
	return &Scope{Moment: moment, binding: b, environment: b.running}
}

// local evaluates a local once. Binding asks for them all, so a run only reads the map.
func (b *Binding) local(name string) localValue {
	known, done := b.locals[name]
	if !done {
		if e := b.Workflow.Locals[name]; b.launch.Knows(e) {
			v, diags := b.launch.evaluate(e.Syntax, e.Refs)
			known = localValue{value: v, err: b.Workflow.Source.ErrorOf(diags)}
		} else {
			known.deferred = true
		}
		if known.err != nil {
			known.value = cty.NilVal
		}
		b.locals[name] = known
	}
	return known
}

// Knows says whether a scope that is outside a run has all that an expression reads.
func (s *Scope) Knows(e *config.Expr) bool {
	b := s.binding
	return e == nil || !slices.ContainsFunc(e.Refs, func(ref hcl.Traversal) bool {
		switch root := ref.RootName(); {
		case root == "each":
			return s.Item == nil
		case len(b.deferred) == 0:
		case root == "input":
			return slices.ContainsFunc(b.Workflow.NamesAt(ref), func(name string) bool { return b.deferred[name] })
		case root == "local":
			return slices.ContainsFunc(b.Workflow.NamesAt(ref), func(name string) bool { return b.local(name).deferred })
		}
		return config.Roots[ref.RootName()] > config.AtLaunch
	})
}

// ifKnown returns nil for an expression that the scope cannot evaluate yet.
func (s *Scope) ifKnown(e *config.Expr) *config.Expr {
	if s.Knows(e) {
		return e
	}
	return nil
}

// mustKnow reports the expressions that are to be fixed at launch, and are not.
func (s *Scope) mustKnow(p *config.Problems, exprs ...*config.Expr) (known bool) {
	known = true
	for _, e := range exprs {
		if s.Knows(e) {
			continue
		}
		reason := "reads an input whose value the subflow's caller knows only during the run"
		if e.ReadsEach() && s.Item == nil {
			reason = "reads each, which needs a for_each over inputs and locals alone"
		}
		p.Add(e.Range(), "Not known at launch", "The value of %s is fixed at launch, and this one %s.", e.Name, reason)
		known = false
	}
	return known
}

func (b *Binding) bindSecrets() hcl.Diagnostics {
	var p config.Problems
	for _, e := range b.Workflow.Secrets {
		if b.Plan == nil || !b.launch.mustKnow(&p, e) {
			continue
		}
		name := Gather(&p, b.launch.Text, e)
		if text := os.Getenv(name); text != "" {
			b.Plan.Secrets[name] = text
		} else if name != "" {
			p.Add(e.Range(), "Missing secret", "The variable %s is not set. Export it, and repeat the command.", name)
		}
	}
	return p.Diagnostics
}

func (b *Binding) bindValues(p *config.Problems) {
	w := b.Workflow
	for name := range w.Locals {
		p.Extend(config.DiagnosticsOf(b.local(name).err))
	}
	for _, data := range w.Data {
		b.Data[data.Name] = Gather(p, b.launch.JSON, b.launch.ifKnown(data.Default))
	}
	b.MaxCostUSD = Gather(p, b.launch.Number, b.launch.ifKnown(w.MaxCostUSD))
	b.MaxTokens = Gather(p, b.launch.Number, b.launch.ifKnown(w.MaxTokens))
}

func (b *Binding) bindStages(p *config.Problems) {
	// This reads the files that a stage would read later, without adding them to the snapshot.
	ahead := b.At(Moment{})
	for _, stage := range b.Workflow.EveryStage() {
		Gather(p, ahead.Text, ahead.ifKnown(stage.Description))
		Gather(p, ahead.Bool, ahead.ifKnown(stage.AllowFailure))
		Gather(p, ahead.Text, ahead.ifKnown(stage.OnFailure))
		Gather(p, ahead.Bool, ahead.ifKnown(stage.OwnWorktree))
		Gather(p, ahead.Duration, ahead.ifKnown(stage.Timeout))
		if wait := stage.Wait; wait != nil {
			Gather(p, ahead.Duration, ahead.ifKnown(wait.Every))
			Gather(p, ahead.Duration, ahead.ifKnown(wait.PollTimeout))
			Gather(p, ahead.Integers, ahead.ifKnown(wait.NotYet))
		}
		for _, edge := range stage.Edges() {
			if bound := Gather(p, b.launch.Number, ahead.ifKnown(edge.Max)); bound != nil {
				b.Bounds[edge.Name] = int(*bound)
			}
		}
		if stage.Agent != nil && ahead.Knows(stage.Agent.Prompt) && b.Plan != nil {
			Gather(p, ahead.Prompt, stage.Agent.Prompt)
		}
		if stage.Gate != nil && stage.Gate.Ask != nil && b.Plan != nil {
			if when := ahead.ifKnown(stage.When); when == nil || Gather(p, ahead.Bool, when) {
				b.Plan.asks++
			}
		}
		b.bindVariants(p, stage)
	}
	b.checkConversations(p)
}
