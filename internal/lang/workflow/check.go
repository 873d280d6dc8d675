package workflow

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/flow/flow/internal/lang/suggest"
)

// check finds the mistakes that show only once the whole file is decoded.
func (d *decoder) check() {
	targetsKnown := d.checkGraph()
	sound := map[*Expr]bool{}
	for _, e := range d.exprs {
		before := len(d.diags)
		d.checkReferences(e)
		d.checkCalls(e)
		sound[e] = len(d.diags) == before
	}
	if d.circular = !d.checkLocals(); d.circular {
		return
	}
	d.readConstantFiles()
	for _, e := range d.exprs {
		if e.program || d.w.locals[e.name] == e {
			d.pinPrograms(e)
		}
		// A constant that is wrong is wrong in every run.
		if e.constant = sound[e] && d.isConstant(e.syntax); e.constant && len(d.w.unreadable) == 0 {
			if _, diags := d.constants.check(e); diags.HasErrors() {
				d.diags, e.inferred = append(d.diags, diags...), &anyType // its type would only repeat that
			}
		}
		if sound[e] {
			d.checkShell(e)
		}
	}
	d.checkAgents()
	if d.w.library.restored {
		return
	}
	if d.checkGates(); targetsKnown {
		d.checkPaths()
	}
}

// checkLocals refuses a cycle, and notes which locals are constants.
func (d *decoder) checkLocals() (acyclic bool) {
	acyclic = true
	done := map[string]bool{}
	var path []string
	var visit func(name string)
	visit = func(name string) {
		e := d.w.locals[name]
		if e == nil || done[name] {
			return
		}
		if i := slices.Index(path, name); i >= 0 || len(path) == maxNesting {
			if i >= 0 {
				d.fail(e.syntax.Range(), "Circular locals", "These depend on each other: %s -> %s.",
					strings.Join(path[i:], " -> "), name)
			} else if acyclic {
				d.fail(e.syntax.Range(), "Nested too deeply", "The limit is %d locals that depend on one another.", maxNesting)
			}
			acyclic = false
			return
		}
		path = append(path, name)
		for _, ref := range e.refs {
			if ref.RootName() == "local" {
				for _, other := range d.w.namesAt(ref) {
					visit(other)
				}
			}
		}
		path = path[:len(path)-1]
		done[name] = true
		d.constantLocals[name] = d.isConstant(e.syntax)
		d.pathLocals[name] = d.constantLocals[name] && d.readsPath(e.syntax)
	}
	for _, name := range slices.Sorted(maps.Keys(d.w.locals)) {
		visit(name)
	}
	return acyclic
}

// checkCalls refuses unknown functions, and notes the secrets.
func (d *decoder) checkCalls(e *Expr) {
	eachCall(e.syntax, func(call *hclsyntax.FunctionCallExpr) {
		var known []string
		for ctx := d.constants.functions; ctx != nil; ctx = ctx.Parent() {
			if _, ok := ctx.Functions[call.Name]; ok {
				d.noteSecret(e, call)
				return
			}
			known = slices.AppendSeq(known, maps.Keys(ctx.Functions))
		}
		d.fail(call.NameRange, "Unknown function", "There is no function %q.%s", call.Name, suggest.Hint(call.Name, known))
	})
}

func (d *decoder) noteSecret(in *Expr, call *hclsyntax.FunctionCallExpr) {
	if call.Name != "secret" || len(call.Args) != 1 {
		return
	}
	name := newExpr("a secret's name", call.Args[0], rule{phase: atLaunch, want: textType, required: true})
	fixed := !slices.ContainsFunc(name.refs, func(ref hcl.Traversal) bool {
		earliest, known := roots[ref.RootName()]
		return !known || earliest > atLaunch
	})
	switch {
	case !in.secret:
		d.diags = append(d.diags, misplacedSecret(call.Range(), in))
	case !fixed:
		d.fail(name.syntax.Range(), "Not known at launch",
			"A secret is redacted from the start of a run, so its name may read only inputs and locals.")
	default:
		d.w.secrets = append(d.w.secrets, name)
	}
}

func misplacedSecret(at hcl.Range, in *Expr) *hcl.Diagnostic {
	return problem(at, "Misplaced secret", "A secret may reach only env, headers and stdin, not %s.", in.name)
}

// checkAgents settles the agents as far as constants allow. Bind settles the rest.
func (d *decoder) checkAgents() {
	conversations := conversationRuntimes{}
	for _, stage := range d.w.every {
		if stage.Agent == nil {
			continue
		}
		text := func(e *Expr) (string, bool) {
			if e == nil {
				return "", true
			}
			return d.constantText(e.syntax)
		}
		profile, known := text(stage.Agent.profile)
		if !known {
			continue
		}
		s, diags := d.w.settingsOf(stage, profile)
		if d.diags = append(d.diags, diags...); diags.HasErrors() {
			continue
		}
		runtime, runtimeKnown := text(s.runtime)
		if conversation, known := text(stage.Agent.conversation); known && runtimeKnown {
			d.diags = append(d.diags, conversations.add(stage, cmp.Or(conversation, stage.Name), runtime)...)
		}
	}
}
