package workflow

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/flow/flow/internal/lang/workflow/internal/shelltext"
)

// A foresight evaluates the parts of commands that are known before they run.
// A part that fails is unknown to it: the file that it reads may be there by then.
type foresight struct {
	scope *Scope
	knows func(*Expr) bool
}

func (f foresight) text(syntax hclsyntax.Expression) (text string, known bool) {
	e := newExpr("word", syntax, rule{want: textType, required: true})
	if !f.knows(e) {
		return "", false
	}
	text, err := f.scope.Text(e)
	return text, err == nil
}

// argvs returns each command line that a run or a script can come to.
func (f foresight) argvs(syntax hclsyntax.Expression, isScript bool) [][]string {
	if text, known := f.text(syntax); known && isScript {
		return [][]string{shelltext.OfScript(text)}
	}
	if e := newExpr("run", syntax, rule{want: listType}); f.knows(e) {
		argv, _ := f.scope.Texts(e)
		return [][]string{argv}
	}
	switch n := syntax.(type) {
	case *hclsyntax.ParenthesesExpr:
		return f.argvs(n.Expression, isScript)
	case *hclsyntax.ConditionalExpr:
		return append(f.branch(n, n.TrueResult, "true", isScript), f.branch(n, n.FalseResult, "false", isScript)...)
	case *hclsyntax.TupleConsExpr:
		argv := make([]string, len(n.Exprs))
		for i, word := range n.Exprs {
			var known bool
			if argv[i], known = f.text(word); !known {
				argv[i] = shelltext.Unknown
			}
		}
		return [][]string{argv}
	}
	return nil
}

// branch leaves out a branch that is not taken, or that an input may yet rule out.
func (f foresight) branch(
	of *hclsyntax.ConditionalExpr, branch hclsyntax.Expression, when string, isScript bool,
) [][]string {
	if condition, _ := f.text(of.Condition); condition != when && newExpr("", of.Condition, rule{}).fixedAtLaunch() {
		return nil
	}
	return f.argvs(branch, isScript)
}

// env returns the variables whose values are known.
func (f foresight) env(e *Expr) map[string]string {
	env := map[string]string{}
	if e == nil {
		return env
	}
	if object, ok := e.syntax.(*hclsyntax.ObjectConsExpr); ok {
		for _, item := range object.Items {
			name, _ := writtenKey(item)
			if text, known := f.text(item.ValueExpr); known && name != "" {
				env[name] = text
			}
		}
	}
	return env
}

// written returns the command's run or script.
func (c *Command) written() *Expr {
	return cmp.Or(c.Run, c.Script)
}

// checkGate refuses a gate whose command hides the failure that it is there to find.
func (f foresight) checkGate(p *problems, stage *Stage) {
	if stage.Gate == nil || stage.Command == nil {
		return
	}
	b, e := f.scope.binding, stage.Command.written()
	pinned := func(word string) (string, bool) {
		file, known := b.library.snapshot.Files[b.Workflow.pinned[word]]
		return string(file.Data), known
	}
	for _, argv := range f.argvs(e.syntax, e.shell) {
		if isBlank(argv) {
			continue // which has its own message
		}
		if err := shelltext.CheckVerdict(shelltext.Inline(argv, pinned), f.env(stage.Command.Env)); err != nil {
			p.add(e.syntax.Range(), "A gate that cannot reject", "%s%s.", b.Workflow.fromInput(e), capital(err.Error()))
		}
	}
}

func isBlank(argv []string) bool {
	i := shelltext.Index(argv)
	return i >= 0 && strings.TrimSpace(argv[i]) == ""
}

// fromInput starts a message about a command that a person may have given.
func (w *Workflow) fromInput(e *Expr) string {
	switch names := w.inputsOf(e); len(names) {
	case 0:
		return ""
	case 1:
		return "This command reads the input " + names[0] + ". "
	default:
		return "This command reads the inputs " + strings.Join(names, ", ") + ". "
	}
}

// checkCommands refuses, before anything is spent, the commands that the inputs spoil.
// A stored run is spared, since it is too late for that.
func (b *Binding) checkCommands(p *problems) {
	if b.library.restored {
		return
	}
	w, ahead := b.Workflow, b.At(Moment{})
	f := foresight{ahead, ahead.knows}
	var commands []*Expr
	for _, service := range w.Services {
		commands = append(commands, service.Command.written(), service.Ready)
	}
	for _, check := range w.ResumeChecks {
		commands = append(commands, check.Run)
	}
	for _, stage := range w.every {
		if f.checkGate(p, stage); stage.Command != nil {
			commands = append(commands, stage.Command.written())
		}
	}
	for _, e := range commands {
		if e != nil && slices.ContainsFunc(f.argvs(e.syntax, e.shell), isBlank) && !b.isOptional(e) {
			p.add(e.syntax.Range(), "Invalid "+e.name, "%s%s.", w.fromInput(e), capital(errBlankCommand.Error()))
		}
	}
}

// isOptional says whether an expression reads an input that an edge or a for_each tests too, here or in a
// caller. That is how a workflow skips a command that was left blank. If it does not, the stage fails.
func (b *Binding) isOptional(e *Expr) bool {
	w := b.Workflow
	var tests []*Expr
	for _, stage := range w.every {
		tests = append(tests, stage.ForEach)
		for _, edge := range stage.On {
			tests = append(tests, edge.When)
		}
	}
	tested := w.inputsOf(tests...)
	return slices.ContainsFunc(w.inputsOf(e), func(name string) bool {
		return b.optional[name] || slices.Contains(tested, name)
	})
}

// inputsOf returns the names of the inputs that expressions read, also through locals.
func (w *Workflow) inputsOf(exprs ...*Expr) []string {
	inputs, seen := map[string]bool{}, map[*Expr]bool{nil: true}
	for queue := slices.Clone(exprs); len(queue) > 0; queue = queue[1:] {
		if e := queue[0]; !seen[e] {
			seen[e] = true
			for _, ref := range e.refs {
				for _, name := range w.namesAt(ref) {
					switch ref.RootName() {
					case "input":
						inputs[name] = true
					case "local":
						queue = append(queue, w.locals[name])
					}
				}
			}
		}
	}
	return slices.Sorted(maps.Keys(inputs))
}
