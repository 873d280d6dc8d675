package workflow

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/flow/flow/internal/lang/suggest"
	"github.com/flow/flow/internal/lang/value"
)

// branchKinds are the kinds of stage that can be in a parallel block, or take a for_each.
var branchKinds = []string{"agent", "code", "preview", "subflow"}

func (d *decoder) decodeStages(blocks []*hclsyntax.Block, outer *Stage) (stages []*Stage) {
	for _, block := range blocks {
		s := &Stage{Name: block.Labels[0], Kind: Kind(block.Type), Next: End, outer: outer, at: block.DefRange()}
		if s.Name == End || s.Name == Fail {
			d.fail(block.LabelRanges[0], "Reserved name", "%q is the target of an edge; call the stage something else.", s.Name)
		} else if first := d.w.stages[s.Name]; first != nil {
			d.fail(block.LabelRanges[0], "Duplicate name", "The name %q is taken by the %s block on line %d.",
				s.Name, first.Kind, first.at.Start.Line)
		}
		stages, d.w.every, d.w.stages[s.Name], d.stage = append(stages, s), append(d.w.every, s), s, s
		d.open(block).decodeStage(s)
	}
	d.stage = outer
	return stages
}

// orderStages leads each stage without a next to the one below it. The finally stage is out of the order.
func (d *decoder) orderStages() {
	below := End
	for _, stage := range slices.Backward(d.w.Stages) {
		if stage == d.w.Finally {
			continue
		}
		if stage.nextAt == nil {
			stage.Next = below
		}
		below = stage.Name
	}
}

func (b *body) decodeStage(s *Stage) {
	defer b.finish()
	s.Description = b.expr("description", rule{phase: atLaunch, want: textType})
	if s.outer == nil {
		b.decodeOrder(s)
	} else {
		b.refuse("belongs on the parallel block, which ends when all its stages have", "next", "set", "move_to")
		for _, block := range b.named("on") {
			b.fail(block.DefRange(), "Misplaced block", "An edge belongs on the parallel block.")
		}
	}
	b.decodeFanOut(s)
	b.decodeWith(s)
	if s.Kind == GateStage {
		b.refuse("is not for gates: a gate that fails has not judged the work", "allow_failure")
	} else {
		s.AllowFailure = b.expr("allow_failure", rule{phase: atLaunch, want: boolType})
	}

	b.perItem = s.ForEach != nil
	defer func() { b.perItem = false }()
	s.Timeout = b.expr("timeout", rule{phase: inStage, want: textType, check: duration})
	switch s.Kind {
	case CodeStage:
		s.Command = b.command()
	case AgentStage:
		s.Agent = b.agent()
	case GateStage:
		s.Command = b.command()
		s.Gate = b.gate(s)
	case PreviewStage:
		s.Preview = b.preview()
	case WorktreeStage:
		s.Worktree = b.worktree()
	case SubflowStage:
		s.Subflow = b.subflow()
	case ParallelStage:
		if s.Branches = b.decodeStages(b.identified(branchKinds...), s); s.Branches == nil {
			b.fail(b.at, "No stages", "A parallel block holds code, agent, preview or subflow blocks.")
		}
	}
}

// decodeOrder takes what follows from a stage.
func (b *body) decodeOrder(s *Stage) {
	s.MoveTo = b.expr("move_to", rule{phase: inStage, want: textType})
	s.Set = b.assignments()
	if next, at := b.literal("next", false); at != nil {
		s.Next, s.nextAt = next, at
	}
	for _, block := range b.identified("on") {
		s.On = append(s.On, b.open(block).on(s, block))
	}
}

func duration(v cty.Value) error {
	if d, err := time.ParseDuration(v.AsString()); err != nil || d <= 0 {
		return fmt.Errorf(`expected a duration above zero in ms, s, m and h, such as "1h30m", got %q`, v.AsString())
	}
	return nil
}

func (b *body) assignments() []Assignment {
	attribute := b.attribute("set", false)
	if attribute == nil {
		return nil
	}
	object, ok := attribute.Expr.(*hclsyntax.ObjectConsExpr)
	if !ok {
		b.fail(attribute.Expr.Range(), "Invalid set", "Write set = { NAME = expression }.")
		return nil
	}
	var set []Assignment
	seen := map[string]bool{}
	for _, item := range object.Items {
		name, _ := writtenKey(item)
		switch data := b.w.Datum(name); {
		case data == nil:
			b.fail(item.KeyExpr.Range(), "Unknown data", "set changes what a data block declares, and there is no data %q.%s",
				name, suggest.Hint(name, b.w.names("data")))
		case seen[name]:
			b.fail(item.KeyExpr.Range(), "Duplicate name", "%s is set twice.", name)
		default:
			seen[name] = true
			set = append(set, Assignment{name, b.register("data."+name, item.ValueExpr, rule{phase: inStage, want: data.Type})})
		}
	}
	return set
}

func (b *body) on(s *Stage, block *hclsyntax.Block) *Edge {
	defer b.finish()
	if outcome := block.Labels[0]; outcome == Rejected && s.Kind == GateStage {
		b.fail(block.LabelRanges[0], "Reserved name", "A gate's rejection goes where its back_to says.")
	}
	edge := b.edge(s, block.Labels[0], "to")
	if edge.When = b.expr("when", rule{phase: inStage, want: boolType}); edge.When != nil {
		edge.When.required = true
	}
	return edge
}

// edge decodes what an on block and a gate's rejection have in common.
func (b *body) edge(s *Stage, outcome, targetAttribute string) *Edge {
	edge := &Edge{Name: s.Name + "." + outcome, Outcome: outcome, To: Fail, at: b.at, toAt: b.at}
	if to, at := b.literal(targetAttribute, targetAttribute == "to"); at != nil {
		edge.To, edge.toAt = to, *at
	}
	edge.Feedback = b.expr("feedback", rule{phase: inStage, want: textType})
	edge.Attach = b.expr("attach", rule{phase: inStage, want: listType})
	if edge.Max = b.expr("max", rule{phase: atLaunch, want: numberType, check: count}); edge.Max != nil {
		edge.Max.required = true
		if edge.To == Fail {
			b.fail(edge.Max.syntax.Range(), "Nothing to bound", "This edge fails the run at once. Give it a stage in %s.",
				targetAttribute)
		}
	}
	if exhausted, at := b.literal("exhausted", false); at != nil {
		if exhausted != Fail { // which is the default
			edge.Exhausted, edge.exhaustedAt = exhausted, *at
		}
		if edge.Max == nil {
			b.fail(*at, "Missing attribute", "exhausted says where to go once max is reached, so it needs max.")
		}
	}
	return edge
}

func count(v cty.Value) error {
	if n, accuracy := v.AsBigFloat().Int64(); accuracy != big.Exact || n < 0 || n > 1e9 {
		return errors.New("expected a whole number from 0 to 1000000000")
	}
	return nil
}

// command returns nil if the stage runs no program.
func (b *body) command() *Command {
	c := b.program(inStage)
	if c == nil {
		b.refuse(needsProgram, "stdin", "output")
		return nil
	}
	c.Stdin = b.expr("stdin", rule{phase: inStage, want: textType, secret: true})
	c.Output = b.typeOf("output")
	return c
}

const needsProgram = "is for a program, and this block has neither run nor script"

// program decodes what a command and a service have in common.
func (b *body) program(p phase) *Command {
	c := &Command{
		Run:    b.expr("run", argvRule(p)),
		Script: b.expr("script", rule{phase: p, want: textType, check: checkScript, shell: true}),
	}
	switch {
	case c.Run == nil && c.Script == nil:
		b.refuse(needsProgram, "env", "dir")
		return nil
	case c.Run != nil && c.Script != nil:
		b.fail(c.Script.syntax.Range(), "Two programs", "A block takes run or script, not both.")
	}
	c.written().required = true
	c.Env = b.expr("env", envRule(p))
	c.Dir = b.expr("dir", rule{phase: p, want: textType})
	return c
}

func argvRule(p phase) rule { return rule{phase: p, want: listType, program: true, check: checkArgv} }

func envRule(p phase) rule {
	return rule{phase: p, want: mapType, secret: true, program: true, check: func(v cty.Value) error {
		for name := range v.AsValueMap() {
			if name == "" || strings.ContainsAny(name, "=\x00") {
				return fmt.Errorf("%q cannot be the name of a variable", name)
			}
		}
		return nil
	}}
}

func (b *body) gate(s *Stage) *Gate {
	gate := &Gate{
		Accept:    b.expr("accept", rule{phase: inStage, want: boolType}),
		Ask:       b.expr("ask", rule{phase: inStage, want: textType}),
		Rejection: b.edge(s, Rejected, "back_to"),
	}
	switch test := cmp.Or(gate.Accept, gate.Ask); {
	case test == nil && s.Command == nil:
		b.fail(b.at, "Gate without a test", "A gate decides by one of run, script, accept or ask.")
	case test == nil:
	case s.Command != nil || gate.Accept != nil && gate.Ask != nil:
		b.fail(test.syntax.Range(), "Gate with two tests",
			"A gate decides in exactly one way. Use two gates, or read a code stage's result in accept.")
	case gate.Accept != nil && gate.Rejection.To != Fail && gate.Rejection.Feedback == nil:
		b.fail(b.at, "Missing attribute", "A gate with accept and back_to needs feedback, to say what is wrong.")
	default:
		test.required = true
	}
	return gate
}

func (b *body) agent() *Agent {
	namedValues := value.Type{Kind: value.Map, Element: &anyType}
	agent := &Agent{
		Prompt:       b.expr("prompt", rule{phase: inStage, want: textType, required: true}),
		Context:      b.expr("context", rule{phase: inStage, want: namedValues}),
		Attach:       b.expr("attach", rule{phase: inStage, want: listType}),
		Fresh:        b.expr("fresh", rule{phase: inStage, want: boolType}),
		Output:       b.typeOf("output"),
		conversation: b.expr("conversation", rule{phase: atLaunch, want: textType}),
		profile:      b.expr("profile", rule{phase: atLaunch, want: textType}),
		settings:     b.settings(inStage),
	}
	if agent.Output != nil && !b.w.library.restored {
		b.checkFieldNames(*agent.Output, b.syntax.Attributes["output"].Expr.Range())
	}
	return agent
}

func (b *body) preview() *Preview {
	p := &Preview{
		producer: b.expr("producer", rule{phase: atLaunch, want: textType, required: true}),
		Project:  b.expr("project", rule{phase: inStage, want: textType, required: true}),
		Recipe:   b.expr("recipe", rule{phase: inStage, want: textType}),
		Note:     b.expr("note", rule{phase: inStage, want: textType}),
	}
	if block := b.single("options"); block != nil {
		p.options = block.all(rule{phase: inStage})
		block.finish()
	}
	return p
}

// checkTarget reports a name that is neither a stage nor one of the other targets.
func (d *decoder) checkTarget(name string, at hcl.Range, others ...string) bool {
	if stage := d.w.stages[name]; stage != nil && stage.outer != nil {
		d.fail(at, "Stage inside a parallel block", "%q runs only as part of %q; name that.", name, stage.outer.Name)
		return false
	} else if stage != nil || slices.Contains(others, name) {
		return true
	}
	if name != "" { // an empty one is reported already
		known := append(d.w.names("stage"), others...)
		d.fail(at, "Unknown stage", "There is no stage %q.%s", name, suggest.Hint(name, known))
	}
	return false
}
