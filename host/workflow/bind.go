package workflow

import (
	"encoding/json"
	"errors"
	"os"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/flow/flow/host/workflow/value"
)

// A Binding is a workflow with its inputs, and all that they fix at launch.
type Binding struct {
	Workflow *Workflow
	Snapshot *Snapshot

	Input      map[string]json.RawMessage
	Data       map[string]json.RawMessage // the defaults
	MaxCostUSD *float64
	Bounds     map[string]int             // by edge name
	Agents     map[string]*Settings       // by stage name
	Previews   map[string]PreviewSettings // by stage name
	Secrets    map[string]string          // the values of the variables that secret reads

	inputs  map[string]cty.Value
	locals  map[string]localValue
	launch  *Scope
	running *hcl.EvalContext
}

type localValue struct {
	value cty.Value
	err   error
}

func newBinding(w *Workflow, files *fileReader) *Binding {
	b := &Binding{
		Workflow: w,
		Snapshot: files.snapshot,
		Input:    map[string]json.RawMessage{},
		Data:     map[string]json.RawMessage{},
		Bounds:   map[string]int{},
		Agents:   map[string]*Settings{},
		Previews: map[string]PreviewSettings{},
		Secrets:  map[string]string{},
		inputs:   map[string]cty.Value{},
		locals:   map[string]localValue{},
	}
	b.launch = &Scope{binding: b, functions: files.functions()}
	return b
}

// Bind checks the inputs, and then the prompts and all else that they settle.
// Problems come as an [*Error]. The Binding is never nil, so that the caller can
// redact its Secrets from that error too.
func (w *Workflow) Bind(given map[string]Given) (*Binding, error) {
	b := newBinding(w, &fileReader{snapshot: w.snapshot.clone(), recording: true, everything: true})
	b.running = (&fileReader{snapshot: b.Snapshot}).functions()

	diags := b.bindInputs(given)
	secretDiags := b.bindSecrets()
	if diags.HasErrors() {
		return b, w.source.errorOf(diags)
	}
	if diags = secretDiags.Extend(w.unreadable); diags.HasErrors() {
		return b, w.source.errorOf(diags)
	}
	var p problems
	b.bindValues(&p)
	b.bindStages(&p)
	return b, w.source.errorOf(p.diags)
}

// At returns the scope of a moment in a run.
func (b *Binding) At(moment Moment) *Scope {
	return &Scope{Moment: moment, binding: b, functions: b.running}
}

// local evaluates a local once. Bind asks for them all, so a run only reads the map.
func (b *Binding) local(name string) (cty.Value, error) {
	known, done := b.locals[name]
	if !done {
		e := b.Workflow.locals[name]
		v, diags := b.launch.evaluate(e.syntax, e.refs)
		known = localValue{v, b.Workflow.source.errorOf(diags)}
		b.locals[name] = known
	}
	if known.err != nil {
		return cty.NilVal, known.err
	}
	return known.value, nil
}

func (b *Binding) bindSecrets() hcl.Diagnostics {
	var p problems
	for _, e := range b.Workflow.secrets {
		name := get(&p, b.launch.Text, e)
		if text := os.Getenv(name); text != "" {
			b.Secrets[name] = text
		} else if name != "" {
			p.add(e.syntax.Range(), "Missing secret", "The variable %s is not set. Export it, and repeat the command.", name)
		}
	}
	return p.diags
}

func (b *Binding) bindValues(p *problems) {
	w := b.Workflow
	for _, input := range w.Inputs {
		var err error
		if b.Input[input.Name], err = value.ToJSON(b.inputs[input.Name]); err != nil {
			p.add(input.at, "Invalid input", "%s: %s.", input.Name, err)
		}
	}
	for name := range w.locals {
		_, err := b.local(name)
		p.diags = append(p.diags, diagnosticsOf(err)...)
	}
	for _, data := range w.Data {
		b.Data[data.Name] = get(p, b.launch.JSON, data.Default)
	}
	b.MaxCostUSD = get(p, b.launch.number, w.MaxCostUSD)
}

func (b *Binding) bindStages(p *problems) {
	// This reads the files that a stage would read later, without adding them to the snapshot.
	ahead := b.At(Moment{})
	conversations := conversationRuntimes{}
	for _, stage := range b.Workflow.Stages {
		get(p, ahead.Text, stage.Description)
		get(p, ahead.Bool, stage.AllowFailure)
		if stage.Timeout.fixedAtLaunch() {
			get(p, ahead.Duration, stage.Timeout)
		}
		for _, edge := range stage.Edges() {
			if bound := get(p, b.launch.number, edge.Max); bound != nil {
				b.Bounds[edge.Name] = int(*bound)
			}
		}
		if stage.Preview != nil {
			b.Previews[stage.Name] = b.bindPreview(p, stage.Preview)
		}
		if stage.Agent == nil {
			continue
		}
		if stage.Agent.Prompt.fixedAtLaunch() {
			get(p, ahead.Prompt, stage.Agent.Prompt)
		}
		if agent := b.bindAgent(p, stage); agent != nil {
			b.Agents[stage.Name] = agent
			p.diags = append(p.diags, conversations.add(stage, agent.Conversation, agent.Runtime)...)
		}
	}
}

// Prompt evaluates a prompt, which must not be empty.
func (s *Scope) Prompt(e *Expr) (string, error) {
	prompt, err := s.Text(e)
	if err == nil && strings.TrimSpace(prompt) == "" {
		return "", s.Invalid(e, errors.New("the prompt is empty; say what the agent is to do"))
	}
	return prompt, err
}
