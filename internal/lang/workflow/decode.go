package workflow

import (
	"cmp"
	"errors"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/flow/flow/internal/version"
)

// A decoder builds a Workflow from syntax, and gathers every problem on the way.
type decoder struct {
	w     *Workflow
	files *fileReader
	diags hcl.Diagnostics

	exprs    []*Expr
	owners   map[*Expr]*Stage // what self means in an expression
	stage    *Stage           // the one being decoded
	perItem  bool             // what is being decoded can read each
	circular bool             // the locals are, so nothing can be evaluated

	misread map[hcl.Range]bool // the references that have been refused

	constants      *Scope // evaluates constants
	constantLocals map[string]bool
	pathLocals     map[string]bool // the constant locals whose text holds path.workflow
}

func newDecoder(w *Workflow, files *fileReader) *decoder {
	w.Plugins = map[string]Plugin{}
	w.stages = map[string]*Stage{}
	w.locals = map[string]*Expr{}
	w.profiles = map[string]*settings{}
	w.subflows = map[*Stage]*Workflow{}
	w.pinned = map[string]string{}
	return &decoder{
		w:              w,
		files:          files,
		owners:         map[*Expr]*Stage{},
		constants:      newBinding(w, w.library, files).launch,
		misread:        map[hcl.Range]bool{},
		constantLocals: map[string]bool{},
		pathLocals:     map[string]bool{},
	}
}

func (d *decoder) fail(at hcl.Range, summary, detail string, args ...any) {
	d.diags = append(d.diags, problem(at, summary, detail, args...))
}

func (d *decoder) register(name string, syntax hclsyntax.Expression, r rule) *Expr {
	e := newExpr(name, syntax, r)
	e.perItem = d.perItem
	d.exprs = append(d.exprs, e)
	d.owners[e] = d.stage
	return e
}

// checkFlowVersion comes first, so that a file for a newer flow says so and nothing else.
func (d *decoder) checkFlowVersion(file *hclsyntax.Body) {
	for _, block := range file.Blocks {
		if block.Type != "workflow" {
			continue
		}
		constraint, at := d.open(block).constraint("flow_version")
		if ok, err := version.Satisfies(version.Flow, constraint); err == nil && !ok {
			d.fail(*at, "Another version of flow is needed",
				"The workflow needs flow %s, and this is %s. Install a version that fits.", constraint, version.Flow)
		}
	}
}

func (b *body) constraint(name string) (string, *hcl.Range) {
	constraint, at := b.literal(name, false)
	if err := version.CheckConstraint(cmp.Or(constraint, "*")); err != nil {
		b.fail(*at, "Invalid version constraint", "%s.", err)
	}
	return constraint, at
}

func (d *decoder) decodeFile(syntax *hclsyntax.Body) {
	start := hcl.Range{Filename: d.w.source.name, Start: hcl.InitialPos, End: hcl.InitialPos}
	file := &body{decoder: d, syntax: syntax, what: "a workflow file", at: start}

	for _, block := range file.identified("input") {
		d.w.Inputs = append(d.w.Inputs, d.open(block).input(block.Labels[0]))
	}
	for _, block := range file.identified("data") {
		d.w.Data = append(d.w.Data, d.open(block).data(block.Labels[0]))
	}
	for _, block := range file.unnamed("locals") {
		d.open(block).locals()
	}
	for _, block := range file.named("plugin") {
		d.w.Plugins[block.Labels[0]] = d.open(block).plugin()
	}
	for _, block := range file.identified("service") {
		d.w.Services = append(d.w.Services, d.open(block).service(block.Labels[0]))
	}
	d.perItem = true // a profile may serve stages that have a for_each
	for _, block := range file.identified("profile") {
		profile := d.open(block)
		d.w.profiles[block.Labels[0]] = profile.settings(atLaunch)
		profile.finish()
	}
	d.perItem = false
	d.w.Stages = d.decodeStages(file.identified(append(branchKinds, "gate", "worktree", "parallel")...), nil)

	switch headers := file.named("workflow"); len(headers) {
	case 0:
		d.fail(start, "Missing workflow block", `A workflow file needs a block such as workflow "NAME" {}.`)
	case 1:
		d.open(headers[0]).header(headers[0].Labels[0])
	default:
		d.fail(headers[1].DefRange(), "Duplicate block", "One file is one workflow.")
	}
	d.orderStages()
	if file.finish(); d.w.First() == nil && !d.diags.HasErrors() {
		d.fail(start, "No stages", "A workflow needs at least one stage, such as a code or agent block, beside any finally.")
	}
}

func (b *body) header(name string) {
	defer b.finish()
	b.w.Name = name
	b.w.Description = b.description()
	b.attribute("flow_version", false)
	b.w.MaxCostUSD = b.expr("max_cost_usd", rule{phase: atLaunch, want: numberType, check: positive})
	b.w.Result = b.expr("result", rule{phase: inRun})
	if b.w.Result == nil {
		data := hcl.Traversal{hcl.TraverseRoot{Name: "data", SrcRange: b.at}}
		b.w.Result = newExpr("result", &hclsyntax.ScopeTraversalExpr{Traversal: data, SrcRange: b.at}, rule{phase: inRun})
	}
	b.w.Present = b.expr("present", rule{phase: inRun, want: textType})
	b.decodeFinally()
	b.decodeSteps()
	for _, block := range b.unnamed("resume_check") {
		b.w.ResumeChecks = append(b.w.ResumeChecks, b.open(block).resumeCheck())
	}
}

func (b *body) decodeFinally() {
	name, at := b.literal("finally", false)
	if at == nil || !b.checkTarget(name, *at) {
		return
	}
	stage := b.w.stages[name]
	b.w.Finally = stage
	if stage.Kind != CodeStage && stage.Kind != SubflowStage {
		b.fail(*at, "Invalid finally", "finally takes a code or subflow stage, and %q is neither.", name)
	} else if stage.nextAt != nil || len(stage.On) > 0 || stage.MoveTo != nil {
		b.fail(stage.at, "Invalid finally", "Nothing follows the finally stage, so it takes no next, on or move_to.")
	}
}

func (b *body) resumeCheck() ResumeCheck {
	defer b.finish()
	check := ResumeCheck{
		Run:          b.expr("run", argvRule(inRun)),
		Condition:    b.expr("condition", rule{phase: inRun, want: boolType}),
		ErrorMessage: b.expr("error_message", rule{phase: inRun, want: textType, required: true}),
	}
	if (check.Run == nil) == (check.Condition == nil) {
		b.fail(b.at, "Invalid resume_check", "A resume_check has either run or condition.")
	} else {
		cmp.Or(check.Run, check.Condition).required = true
	}
	return check
}

func positive(v cty.Value) error {
	if n := v.AsBigFloat(); n.Sign() <= 0 || n.IsInf() {
		return errors.New("expected an amount above zero")
	}
	return nil
}

func (b *body) input(name string) *Input {
	defer b.finish()
	input := &Input{Name: name, Description: b.description(), Type: *cmp.Or(b.typeOf("type"), &textType), at: b.at}
	input.Default = b.expr("default", rule{phase: atLoad, want: input.Type})
	for _, block := range b.unnamed("validation") {
		v := b.open(block)
		input.validations = append(input.validations, validation{
			condition: v.expr("condition", rule{phase: atLaunch, want: boolType, required: true}),
			message:   v.expr("error_message", rule{phase: atLaunch, want: textType, required: true}),
		})
		v.finish()
	}
	return input
}

func (b *body) data(name string) *Data {
	defer b.finish()
	data := &Data{Name: name, Description: b.description(), Type: *cmp.Or(b.typeOf("type"), &anyType)}
	data.Default = b.expr("default", rule{phase: atLaunch, want: data.Type})
	return data
}

func (b *body) locals() {
	defer b.finish()
	for name, e := range b.all(rule{phase: atLaunch, secret: true}) {
		if first := b.w.locals[name]; first != nil {
			b.fail(b.syntax.Attributes[name].NameRange, "Duplicate name", "There is a local %q on line %d already.",
				name, first.syntax.Range().Start.Line)
			continue
		}
		b.w.locals[name] = e
	}
}

func (b *body) plugin() (p Plugin) {
	defer b.finish()
	p.Version, _ = b.constraint("version")
	p.ToolVersion, _ = b.constraint("tool_version")
	return p
}

func (b *body) decodeSteps() {
	stepOf := map[string]string{}
	for _, block := range b.named("step") {
		step, stepBody := Step{Name: block.Labels[0]}, b.open(block)
		if attribute := stepBody.attribute("stages", true); attribute != nil {
			items, diags := hcl.ExprList(attribute.Expr)
			if diags.HasErrors() || len(items) == 0 {
				b.fail(attribute.Expr.Range(), "Invalid step", `stages lists names, such as ["build", "test"].`)
			}
			for _, item := range items {
				name := b.literalText("a stage's name", item)
				if other, taken := stepOf[name]; taken {
					b.fail(item.Range(), "Stage in two steps", "%q is in the step %q already.", name, other)
				}
				b.checkTarget(name, item.Range())
				stepOf[name] = step.Name
				step.Stages = append(step.Stages, name)
			}
		}
		stepBody.finish()
		b.w.Steps = append(b.w.Steps, step)
	}
	for _, stage := range b.w.Stages {
		if _, placed := stepOf[stage.Name]; !placed && len(b.w.Steps) > 0 && stage != b.w.Finally {
			b.fail(stage.at, "Stage in no step", "The workflow has steps, so add %q to one of them.", stage.Name)
		}
	}
}
