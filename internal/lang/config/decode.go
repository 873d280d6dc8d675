package config

import (
	"cmp"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/flow/flow/internal/lang/funcs"
	"github.com/flow/flow/internal/lang/value"
	"github.com/flow/flow/internal/version"
)

// Decode reads the text of the workflow file at an absolute path. It returns what it could read, with all
// that is wrong. If the text is not valid HCL or is meant for another version of flow, then understood is false
// and only that is reported, since any other problem may just follow from it.
func Decode(src Source, path string) (w *Definition, diags hcl.Diagnostics, understood bool) {
	syntax, diags := src.Parse()
	if !diags.HasErrors() {
		funcs.ReplaceEquality(syntax)
		diags = checkFlowVersion(syntax)
	}
	w, problems := DecodeSyntax(src, path, syntax)
	if diags.HasErrors() {
		return w, diags, false
	}
	return w, problems, true
}

// DecodeSyntax is [Decode] for a file that has been parsed, or of which [Source.Salvage] has read a part.
func DecodeSyntax(src Source, path string, syntax *hclsyntax.Body) (*Definition, hcl.Diagnostics) {
	file := OpenFile(syntax, FileSchema, "A workflow file")
	*file.w = Definition{
		Path: path, Source: src, Plugins: map[string]Plugin{},
		Locals: map[string]*Expr{}, Profiles: map[string]*AgentSettings{}, stages: map[string]*Stage{},
	}
	file.workflow()
	return file.w, file.Diagnostics
}

func checkFlowVersion(file *hclsyntax.Body) hcl.Diagnostics {
	b := &Body{Problems: &Problems{}}
	for _, block := range file.Blocks {
		if given := block.Body.Attributes["flow_version"]; block.Type == "workflow" && given != nil {
			constraint := b.checkConstraint(b.literalText(given.Name, given.Expr), given.Expr.Range())
			if ok, err := version.Satisfies(version.Flow, constraint); err == nil && !ok {
				b.Add(given.Expr.Range(), "Another version of flow is needed",
					"The workflow needs flow %s, and this is %s. Install a version that fits.", constraint, version.Flow)
			}
		}
	}
	return b.Diagnostics
}

func (b *Body) checkConstraint(constraint string, at hcl.Range) string {
	if err := version.CheckConstraint(cmp.Or(constraint, "*")); err != nil {
		b.Add(at, "Invalid version constraint", "%s.", err)
	}
	return constraint
}

// workflow reads the declarations before the stages, which name them, and the stages before the workflow block.
func (b *Body) workflow() {
	w, unknownNames := b.w, b.Diagnostics
	b.Diagnostics = nil // Of several problems in one place, an unknown name is shown last.
	for _, input := range b.Blocks("input") {
		w.Inputs = append(w.Inputs, input.input())
	}
	for _, data := range b.Blocks("data") {
		t, initial := data.typedDefault(value.AnyType)
		w.Data = append(w.Data, &Data{data.Name, data.Literal("description"), t, initial})
	}
	for _, locals := range b.Blocks("locals") {
		locals.locals()
	}
	for _, plugin := range b.Blocks("plugin") {
		constraint := func(name string) string { return b.checkConstraint(plugin.Literal(name), plugin.Exprs[name].Range()) }
		w.Plugins[plugin.Name] = Plugin{constraint("version"), constraint("tool_version")}
	}
	for _, service := range b.Blocks("service") {
		s := &Service{service.Name, service.command(), service.Exprs["ready"], service.Exprs["timeout"]}
		if w.Services = append(w.Services, s); s.Command == nil {
			b.Add(service.At, "Missing attribute", "A service needs run or script.")
		}
	}
	for _, profile := range b.Blocks("profile") {
		w.Profiles[profile.Name] = profile.settings()
	}
	w.Stages = b.stages()

	start := hcl.Range{Filename: w.Source.Name, Start: hcl.InitialPos, End: hcl.InitialPos}
	switch headers := b.unread("workflow"); len(headers) {
	case 0:
		b.Add(start, "Missing workflow block", `A workflow file needs a block such as workflow "NAME" {}.`)
	case 1:
		b.Open(headers[0]).header()
	default:
		b.Add(headers[1].DefRange(), "Duplicate block", "One file is one workflow.")
	}
	w.orderStages()
	if b.Extend(unknownNames); w.First() == nil && !b.Diagnostics.HasErrors() {
		b.Add(start, "No stages", "A workflow needs at least one stage, such as a code or agent block, beside any finally.")
	}
}

func (b *Body) input() *Input {
	input := &Input{Name: b.Name, Description: b.Literal("description"), At: b.At}
	input.Type, input.Default = b.typedDefault(value.TextType)
	for _, v := range b.Blocks("validation") {
		input.Validations = append(input.Validations, Validation{v.Exprs["condition"], v.Exprs["error_message"]})
	}
	return input
}

// typedDefault returns the block's type, and its default, which must have that type.
func (b *Body) typedDefault(usual value.Type) (value.Type, *Expr) {
	t, initial := *cmp.Or(b.declaredType("type"), &usual), b.Exprs["default"]
	if initial != nil {
		initial.Type = t
	}
	return t, initial
}

func (b *Body) locals() {
	for name, e := range b.Exprs {
		if first := b.w.Locals[name]; first != nil {
			b.Add(b.Syntax.Attributes[name].NameRange, "Duplicate name", "There is a local %q on line %d already.",
				name, first.Range().Start.Line)
		} else {
			b.w.Locals[name] = e
		}
	}
}

func (b *Body) header() {
	w := b.w
	w.Name, w.Description = b.Name, b.Literal("description")
	w.MaxCostUSD, w.MaxTokens, w.Present = b.Exprs["max_cost_usd"], b.Exprs["max_tokens"], b.Exprs["present"]
	allData := ExprOfReference("result", hcl.Traversal{hcl.TraverseRoot{Name: "data", SrcRange: b.At}})
	w.Result = cmp.Or(b.Exprs["result"], allData)
	b.finally()
	b.steps()
	for _, check := range b.Blocks("resume_check") {
		if check.has("run") == check.has("condition") {
			b.Add(check.At, "Invalid resume_check", "A resume_check has either run or condition.")
		}
		exprs := check.Exprs
		w.ResumeChecks = append(w.ResumeChecks, ResumeCheck{exprs["run"], exprs["condition"], exprs["error_message"]})
	}
}

func (b *Body) finally() {
	name, at := b.Literal("finally"), b.Exprs["finally"].Range()
	if !b.w.CheckTarget(b.Problems, name, at) {
		return
	}
	stage := b.w.stages[name]
	b.w.Finally = stage
	if stage.Kind != CodeStage && stage.Kind != SubflowStage {
		b.Add(at, "Invalid finally", "finally takes a code or subflow stage, and %q is neither.", name)
	} else if stage.NextAt != nil || len(stage.On) > 0 || stage.MoveTo != nil {
		b.Add(stage.At, "Invalid finally", "Nothing follows the finally stage, so it takes no next, on or move_to.")
	}
}

func (b *Body) steps() {
	stepOf := map[string]string{}
	for _, block := range b.Blocks("step") {
		step := Step{Name: block.Name}
		if stages := block.Exprs["stages"]; stages != nil {
			items, diags := hcl.ExprList(stages.Syntax)
			if diags.HasErrors() || len(items) == 0 {
				b.Add(stages.Range(), "Invalid step", `stages lists names, such as ["build", "test"].`)
			}
			for _, item := range items {
				name := b.literalText("a stage's name", item)
				if other, taken := stepOf[name]; taken {
					b.Add(item.Range(), "Stage in two steps", "%q is in the step %q already.", name, other)
				}
				b.w.CheckTarget(b.Problems, name, item.Range())
				stepOf[name], step.Stages = step.Name, append(step.Stages, name)
			}
		}
		b.w.Steps = append(b.w.Steps, step)
	}
	for _, stage := range b.w.Stages {
		if _, placed := stepOf[stage.Name]; !placed && len(b.w.Steps) > 0 && stage != b.w.Finally {
			b.Add(stage.At, "Stage in no step", "The workflow has steps, so add %q to one of them.", stage.Name)
		}
	}
}
