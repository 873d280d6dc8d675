package workflow

import (
	"encoding/json"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/flow/flow/internal/lang/value"
)

// A Binding is a workflow with its inputs, and all that they fix.
type Binding struct {
	Workflow *Workflow
	// Plan is what the whole run will need. A subflow's binding has none once it runs.
	Plan *Plan

	Input      map[string]json.RawMessage
	Data       map[string]json.RawMessage // the defaults
	MaxCostUSD *float64
	Bounds     map[string]int // by edge name

	// These are by the stage's name, with an item's suffix if they differ from item to item.
	agents  map[string]*Settings
	sources map[string]string

	library *library
	callers []string // the paths of the workflows that lead here, and this one's
	inputs  map[string]cty.Value
	// deferred are the inputs of a subflow that only the run will give, while it is being planned.
	deferred map[string]bool
	// optional are the inputs of a subflow for which its caller may skip it.
	optional map[string]bool
	locals   map[string]localValue
	launch   *Scope
	running  environment
}

type localValue struct {
	value    cty.Value
	err      error
	deferred bool
}

func newBinding(w *Workflow, l *library, atLaunch *fileReader) *Binding {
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
		running:  (&fileReader{dir: w.Dir(), snapshot: l.snapshot}).environment(),
	}
	b.launch = &Scope{binding: b, environment: b.running}
	if atLaunch != nil {
		b.launch.environment = atLaunch.environment()
	}
	return b
}

// Bind checks the inputs, and then the prompts, the subflows and all else that they
// settle. Problems come as an [*Error]. The Binding is never nil, so that the
// caller can redact its plan's Secrets from that error too.
func (w *Workflow) Bind(given map[string]Given) (*Binding, error) {
	b := w.newRootBinding()
	b.Plan, b.callers = newPlan(b.library.snapshot), []string{w.Path}
	return b, b.settle(given)
}

// CheckInput is the part of [Workflow.Bind] that is the same on any machine. It returns the given values as JSON.
func (w *Workflow) CheckInput(given map[string]Given) (map[string]json.RawMessage, error) {
	b := w.newRootBinding()
	p := problems{diags: b.bindInputs(given)}
	b.encodeInputs(&p)
	maps.DeleteFunc(b.Input, func(name string, _ json.RawMessage) bool {
		_, isGiven := given[name]
		return !isGiven // a default may read the machine's variables
	})
	return b.Input, w.source.errorOf(p.diags)
}

// newRootBinding gives a run a library of its own, which takes in every file that is read at launch.
func (w *Workflow) newRootBinding() *Binding {
	l := w.library.clone()
	return newBinding(w, l, &fileReader{dir: w.Dir(), snapshot: l.snapshot, recording: true, everything: true})
}

func (b *Binding) settle(given map[string]Given) error {
	w := b.Workflow
	diags := b.bindInputs(given)
	secretDiags := b.bindSecrets()
	if diags.HasErrors() {
		return w.source.errorOf(diags)
	}
	if diags = secretDiags.Extend(w.unreadable); diags.HasErrors() {
		return w.source.errorOf(diags)
	}
	var p problems
	b.encodeInputs(&p)
	b.bindValues(&p)
	b.bindStages(&p)
	b.checkCommands(&p)
	if b.Plan != nil {
		b.Plan.want(w.Plugins)
	}
	return w.source.errorOf(p.diags)
}

// At returns the scope of a moment in a run.
func (b *Binding) At(moment Moment) *Scope {
	return &Scope{Moment: moment, binding: b, environment: b.running}
}

// local evaluates a local once. Binding asks for them all, so a run only reads the map.
func (b *Binding) local(name string) localValue {
	known, done := b.locals[name]
	if !done {
		if e := b.Workflow.locals[name]; b.launch.knows(e) {
			v, diags := b.launch.evaluate(e.syntax, e.refs)
			known = localValue{value: v, err: b.Workflow.source.errorOf(diags)}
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

// knows says whether a scope that is outside a run has all that an expression reads.
func (s *Scope) knows(e *Expr) bool {
	b := s.binding
	return e == nil || !slices.ContainsFunc(e.refs, func(ref hcl.Traversal) bool {
		switch root := ref.RootName(); {
		case root == "each":
			return s.Item == nil
		case len(b.deferred) == 0:
		case root == "input":
			return slices.ContainsFunc(b.Workflow.namesAt(ref), func(name string) bool { return b.deferred[name] })
		case root == "local":
			return slices.ContainsFunc(b.Workflow.namesAt(ref), func(name string) bool { return b.local(name).deferred })
		}
		return roots[ref.RootName()] > atLaunch
	})
}

// ifKnown returns nil for an expression that the scope cannot evaluate yet.
func (s *Scope) ifKnown(e *Expr) *Expr {
	if s.knows(e) {
		return e
	}
	return nil
}

// mustKnow reports the expressions that are to be fixed at launch, and are not.
func (s *Scope) mustKnow(p *problems, exprs ...*Expr) (known bool) {
	known = true
	for _, e := range exprs {
		if s.knows(e) {
			continue
		}
		reason := "reads an input that the subflow's caller gives only as the run goes"
		if e.readsEach() && s.Item == nil {
			reason = "reads each, which needs a for_each over inputs and locals alone"
		}
		p.add(e.syntax.Range(), "Not known at launch", "The value of %s is fixed at launch, and this one %s.", e.name, reason)
		known = false
	}
	return known
}

func (b *Binding) bindSecrets() hcl.Diagnostics {
	var p problems
	for _, e := range b.Workflow.secrets {
		if b.Plan == nil || !b.launch.mustKnow(&p, e) {
			continue
		}
		name := get(&p, b.launch.Text, e)
		if text := os.Getenv(name); text != "" {
			b.Plan.Secrets[name] = text
		} else if name != "" {
			p.add(e.syntax.Range(), "Missing secret", "The variable %s is not set. Export it, and repeat the command.", name)
		}
	}
	return p.diags
}

func (b *Binding) encodeInputs(p *problems) {
	for name, v := range b.inputs {
		var err error
		if b.Input[name], err = value.ToJSON(v); err != nil {
			p.add(b.Workflow.Input(name).at, "Invalid input", "%s: %s.", name, err)
		}
	}
}

func (b *Binding) bindValues(p *problems) {
	w := b.Workflow
	for name := range w.locals {
		p.diags = append(p.diags, diagnosticsOf(b.local(name).err)...)
	}
	for _, data := range w.Data {
		b.Data[data.Name] = get(p, b.launch.JSON, b.launch.ifKnown(data.Default))
	}
	b.MaxCostUSD = get(p, b.launch.number, b.launch.ifKnown(w.MaxCostUSD))
}

func (b *Binding) bindStages(p *problems) {
	// This reads the files that a stage would read later, without adding them to the snapshot.
	ahead := b.At(Moment{})
	for _, stage := range b.Workflow.every {
		get(p, ahead.Text, ahead.ifKnown(stage.Description))
		get(p, ahead.Bool, ahead.ifKnown(stage.AllowFailure))
		get(p, ahead.Duration, ahead.ifKnown(stage.Timeout))
		for _, edge := range stage.Edges() {
			if bound := get(p, b.launch.number, ahead.ifKnown(edge.Max)); bound != nil {
				b.Bounds[edge.Name] = int(*bound)
			}
		}
		if stage.Agent != nil && ahead.knows(stage.Agent.Prompt) && b.Plan != nil {
			get(p, ahead.Prompt, stage.Agent.Prompt)
		}
		if stage.Gate != nil && stage.Gate.Ask != nil && b.Plan != nil {
			b.Plan.asks++
		}
		b.bindVariants(p, stage)
	}
	b.checkConversations(p)
}

// Prompt evaluates a prompt, which must not be empty.
func (s *Scope) Prompt(e *Expr) (string, error) {
	prompt, err := s.Text(e)
	if err == nil && strings.TrimSpace(prompt) == "" {
		return "", s.Invalid(e, errors.New("the prompt is empty; say what the agent is to do"))
	}
	return prompt, err
}
