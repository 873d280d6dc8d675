package config

import (
	"cmp"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/flow/flow/internal/lang/suggest"
)

// stages reads those of a file or of a parallel block.
func (b *Body) stages() (stages []*Stage) {
	for _, block := range b.unread("stage") {
		body := b.Open(block)
		s := body.stage
		if s.Name == End || s.Name == Fail {
			b.Add(body.NameAt, "Reserved name", "%q is the target of an edge; call the stage something else.", s.Name)
		} else if first := b.w.stages[s.Name]; first != nil {
			b.Add(body.NameAt, "Duplicate name", nameIsTaken, s.Name, first.Kind, first.At.Start.Line)
		}
		stages, b.w.every, b.w.stages[s.Name] = append(stages, s), append(b.w.every, s), s
		s.Description, s.Timeout, s.MoveTo = body.Exprs["description"], body.Exprs["timeout"], body.Exprs["move_to"]
		s.ForEach, s.MaxParallel = body.Exprs["for_each"], body.Exprs["max_parallel"]
		s.AllowFailure, s.OnFailure = body.Exprs["allow_failure"], body.Exprs["on_failure"]
		s.DiscardChanges, s.IgnoreChanges = body.Exprs["discard_changes"], body.Exprs["ignore_changes"]
		s.When = body.Exprs["when"]
		if s.schema.CanBranch {
			s.OwnWorktree, s.Copy = body.Exprs["worktree"], body.Exprs["copy"]
		}
		body.set(s)
		body.edges(s)
		body.with(cmp.Or(s.Outer, s)) // A parallel block starts the services of its stages.
		s.schema.decode(body, s)
	}
	return stages
}

// orderStages leads each stage without a next to the one below it. The finally stage is out of the order.
func (w *Definition) orderStages() {
	below := End
	for _, stage := range slices.Backward(w.Stages) {
		if stage == w.Finally {
			continue
		}
		if stage.NextAt == nil {
			stage.Next = below
		}
		below = stage.Name
	}
}

func (b *Body) set(s *Stage) {
	set := b.Exprs["set"]
	if set == nil {
		return
	}
	object, ok := set.Syntax.(*hclsyntax.ObjectConsExpr)
	if !ok {
		b.Add(set.Range(), "Invalid set", "Write set = { NAME = expression }.")
		return
	}
	seen := map[string]bool{}
	for _, item := range object.Items {
		name, _ := WrittenText(item.KeyExpr)
		switch data := b.w.Datum(name); {
		case data == nil:
			b.Add(item.KeyExpr.Range(), "Unknown data", "set changes what a data block declares, and there is no data %q.%s",
				name, suggest.Hint(name, b.w.Names("data")))
		case seen[name]:
			b.Add(item.KeyExpr.Range(), "Duplicate name", "%s is set twice.", name)
		default:
			e := b.expr(Attribute{Name: "data." + name, When: InStage, Rule: Rule{Type: data.Type}}, item.ValueExpr)
			seen[name], e.PerItem, s.Set = true, false, append(s.Set, Assignment{name, e})
		}
	}
}

func (b *Body) edges(s *Stage) {
	if s.Next = End; b.Exprs["next"] != nil {
		s.Next, s.NextAt = b.Literal("next"), new(b.Exprs["next"].Range())
	}
	for _, block := range b.unread("on") {
		if s.Outer != nil {
			b.Add(block.DefRange(), "Misplaced block", "An edge belongs on the parallel block.")
			continue
		}
		on := b.Open(block)
		if on.Name == Rejected && s.Kind.Judges() {
			b.Add(on.NameAt, "Reserved name", "A gate's rejection goes where its back_to says.")
		} else if on.Name == Skipped && s.When != nil {
			b.Add(on.NameAt, "Reserved name", "A stage that its when skips takes no edge, and goes where its next says.")
		}
		s.On = append(s.On, on.edge(on.Name, "to"))
	}
}

// edge reads an on block or a gate's rejection, which name their targets by different attributes.
func (b *Body) edge(outcome, target string) *Edge {
	edge := &Edge{
		Name: b.stage.Name + "." + outcome, Outcome: outcome, To: Fail, At: b.At, ToAt: b.At,
		When: b.Exprs["when"], Max: b.Exprs["max"], Feedback: b.Exprs["feedback"], Attach: b.Exprs["attach"],
	}
	if to := b.Exprs[target]; to != nil {
		edge.To, edge.ToAt = b.Literal(target), to.Range()
	}
	if edge.Max != nil && edge.To == Fail {
		b.Add(edge.Max.Range(), "Nothing to bound", "This edge fails the run at once. Give it a stage in %s.", target)
	}
	exhausted := b.Exprs["exhausted"]
	if exhausted != nil && edge.Max == nil {
		b.Add(exhausted.Range(), "Missing attribute", "exhausted says where to go once max is reached, so it needs max.")
	}
	if to := b.Literal("exhausted"); to != Fail { // Failing is the default.
		edge.Exhausted, edge.ExhaustedAt = to, exhausted.Range()
	}
	return edge
}

func (b *Body) with(s *Stage) {
	with := b.Exprs["with"]
	if with == nil {
		return
	}
	items, diags := hcl.ExprList(with.Syntax)
	if diags.HasErrors() {
		b.Add(with.Range(), "Invalid with", `with lists the names of services, such as ["web"].`)
	}
	for _, item := range items {
		if name := b.literalText("a service's name", item); name != "" && b.w.Service(name) == nil {
			b.Add(item.Range(), "Unknown service", "There is no service %q.%s", name, suggest.Hint(name, b.w.Names("service")))
		} else if !slices.Contains(s.With, name) {
			s.With = append(s.With, name)
		}
	}
}

func (b *Body) limits() Limits { return Limits{b.Exprs["access"], b.Exprs["writable"]} }

// command returns nil if the block runs no program.
func (b *Body) command() *Command {
	c := &Command{b.Exprs["run"], b.Exprs["script"], b.Exprs["env"], b.Exprs["stdin"], b.Exprs["dir"], nil, b.limits()}
	if c.Output = b.declaredType("output"); c.Program() == nil {
		return nil
	}
	if c.Run != nil && c.Script != nil {
		b.Add(c.Script.Range(), "Two programs", "A block takes run or script, not both.")
	}
	return c
}

func (b *Body) gate(s *Stage) {
	gate := &Gate{Accept: b.Exprs["accept"], Ask: b.Exprs["ask"], Rejection: b.edge(Rejected, "back_to")}
	s.Gate, s.Command = gate, b.command()
	switch test := cmp.Or(gate.Accept, gate.Ask); {
	case test == nil && s.Command == nil:
		b.Add(b.At, "Gate without a test", "A gate decides by one of run, script, accept or ask.")
	case test != nil && s.Command != nil || gate.Accept != nil && gate.Ask != nil:
		b.Add(test.Range(), "Gate with two tests",
			"A gate decides in exactly one way. Use two gates, or read a code stage's result in accept.")
	case gate.Accept != nil && gate.Rejection.To != Fail && gate.Rejection.Feedback == nil:
		b.Add(b.At, "Missing attribute", "A gate with accept and back_to needs feedback, to say what is wrong.")
	}
}

func (b *Body) agent(s *Stage) {
	s.Agent = &Agent{
		Prompt: b.Exprs["prompt"], Context: b.Exprs["context"], Attach: b.Exprs["attach"], Fresh: b.Exprs["fresh"],
		Conversation: b.Exprs["conversation"], Profile: b.Exprs["profile"], Settings: b.settings(),
		Protect: b.Exprs["protect"], ProtectExisting: b.Exprs["protect_existing"],
		Output: b.declaredType("output"), OutputAt: b.Exprs["output"].Range(),
	}
}

func (b *Body) subflow(s *Stage) {
	sub := &Subflow{Source: b.Exprs["source"], Input: b.Exprs["input"], Inputs: map[string]*Expr{}}
	if s.Subflow = sub; sub.Input == nil {
		return
	}
	object, writtenOut := sub.Input.Syntax.(*hclsyntax.ObjectConsExpr)
	if keys := WrittenKeys(sub.Input.Syntax); !writtenOut || len(keys) != len(object.Items) {
		sub.Inputs = nil
	} else {
		for i, name := range keys {
			sub.Inputs[name] = NewExpr("input", object.Items[i].ValueExpr, anything)
		}
	}
}

func (b *Body) parallel(s *Stage) {
	if s.Branches = b.stages(); s.Branches == nil {
		b.Add(b.At, "No stages", "A parallel block holds code, agent, wait, preview or subflow blocks.")
	}
}
