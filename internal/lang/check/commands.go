package check

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/flow/flow/internal/lang/config"
	"github.com/flow/flow/internal/lang/eval"
	"github.com/flow/flow/internal/lang/shelltext"
	"github.com/flow/flow/internal/lang/value"
)

// A foresight evaluates the parts of commands that are known before they run.
// A part that fails is unknown to it: the file that it reads may be there by then.
type foresight struct {
	scope *eval.Scope
	knows func(*config.Expr) bool
}

func (f foresight) text(syntax hclsyntax.Expression) (text string, known bool) {
	e := config.NewExpr("word", syntax, config.Rule{Type: value.TextType})
	if e.NotNull = true; !f.knows(e) {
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
	if e := config.NewExpr("run", syntax, config.Rule{Type: value.TextListType}); f.knows(e) {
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
	if condition, _ := f.text(of.Condition); condition != when && isFixedAtLaunch(of.Condition) {
		return nil
	}
	return f.argvs(branch, isScript)
}

// env returns the variables whose values are known.
func (f foresight) env(e *config.Expr) map[string]string {
	env := map[string]string{}
	if e == nil {
		return env
	}
	if object, ok := e.Syntax.(*hclsyntax.ObjectConsExpr); ok {
		for _, item := range object.Items {
			name, _ := config.WrittenText(item.KeyExpr)
			if text, known := f.text(item.ValueExpr); known && name != "" {
				env[name] = text
			}
		}
	}
	return env
}

// checkGate refuses a gate whose command hides the failure that it is there to find.
func (f foresight) checkGate(p *config.Problems, stage *config.Stage) {
	if stage.Gate == nil || stage.Command == nil {
		return
	}
	e := stage.Command.Program()
	for _, argv := range f.argvs(e.Syntax, e.Shell) {
		if isBlank(argv) {
			continue // A blank command has its own message.
		}
		if err := shelltext.CheckVerdict(shelltext.Inline(argv, f.scope.Pinned), f.env(stage.Command.Env)); err != nil {
			p.Add(e.Range(), "A gate that cannot reject", "%s%s.", fromInput(f.scope.Workflow(), e), config.Capital(err.Error()))
		}
	}
}

func isBlank(argv []string) bool {
	i := shelltext.Index(argv)
	return i >= 0 && strings.TrimSpace(argv[i]) == ""
}

// fromInput starts a message about a command that a person may have given.
func fromInput(w *eval.Workflow, e *config.Expr) string {
	switch names := w.InputsOf(e); len(names) {
	case 0:
		return ""
	case 1:
		return "This command reads the input " + names[0] + ". "
	default:
		return "This command reads the inputs " + strings.Join(names, ", ") + ". "
	}
}

// checkCommands refuses, before anything is spent, the commands that the inputs spoil.
func checkCommands(b *eval.Binding) hcl.Diagnostics {
	p, w, ahead := &config.Problems{}, b.Workflow, b.At(eval.Moment{})
	f := foresight{ahead, ahead.Knows}
	var commands []*config.Expr
	for _, service := range w.Services {
		commands = append(commands, service.Command.Program(), service.Ready)
	}
	for _, check := range w.ResumeChecks {
		commands = append(commands, check.Run)
	}
	for _, stage := range w.EveryStage() {
		if f.checkGate(p, stage); stage.Command != nil {
			commands = append(commands, stage.Command.Program())
		}
	}
	for _, e := range commands {
		if e != nil && slices.ContainsFunc(f.argvs(e.Syntax, e.Shell), isBlank) && !b.IsOptional(e) {
			p.Add(e.Range(), "Invalid "+e.Name, "%s%s.", fromInput(w, e), config.Capital(config.ErrBlankCommand.Error()))
		}
	}
	return p.Diagnostics
}

func isFixedAtLaunch(e hclsyntax.Expression) bool {
	return config.NewExpr("", e, config.Rule{}).FixedAtLaunch()
}
