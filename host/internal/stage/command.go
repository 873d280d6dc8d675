package stage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/flow/flow/host/internal/journal"
	"github.com/flow/flow/host/workflow"
	"github.com/flow/flow/host/workflow/value"
	"github.com/flow/flow/internal/proc"
	"github.com/flow/flow/internal/shell"
	"github.com/flow/flow/internal/tail"
)

// A finished command is what people and agents are told about it.
type finished struct {
	shown  string // the command
	code   int
	output string // the end of it
}

// report gives the command, its exit code and at most this many lines of its output.
func (f finished) report(lines int) string {
	return strings.TrimSpace(fmt.Sprintf("exit code %d from %s\n%s", f.code, f.shown, lastLines(f.output, lines)))
}

func lastLines(text string, count int) string {
	lines := strings.Split(text, "\n")
	return strings.Join(lines[max(0, len(lines)-count):], "\n")
}

// runCommand runs the stage's program and fills in its fields. An exit code is no error.
func (v *Visit) runCommand(ctx context.Context, result *Result) (finished, error) {
	command, shown, err := v.command(v.Stage.Command)
	if err != nil {
		return finished{}, err
	}
	log := v.Journal.CreateLog(v.Path)
	result.Log = log.Path()
	end := &tail.Buffer{Size: 8 << 10}
	stdout, stderr := v.Journal.NewSpool(), v.Journal.NewSpool()
	redactedStdout := v.Redactor.Writer(io.MultiWriter(log, stdout, end))
	redactedStderr := v.Redactor.Writer(io.MultiWriter(log, stderr, end))
	command.Stdout, command.Stderr = redactedStdout, redactedStderr

	exit, runErr := v.Pool.Run(ctx, command)
	result.Ended = exit.Ended
	if runErr == nil {
		result.Fields["exit_code"] = journal.Small(exit.Code)
	}
	errs := [6]error{redactedStdout.Flush(), redactedStderr.Flush(), log.Close()}
	result.Fields["stdout"], errs[3] = stdout.Value()
	result.Fields["stderr"], errs[4] = stderr.Value()
	result.Fields["log"], errs[5] = v.Journal.StoreText(log.Path())
	return finished{shown: shown, code: exit.Code, output: end.String()}, cmp.Or(cmp.Or(errs[:]...), runErr)
}

// command evaluates a program, and words it for messages.
func (v *Visit) command(written *workflow.Command) (command proc.Command, shown string, err error) {
	args, argsErr := v.Texts(written.Run)
	script, scriptErr := v.Text(written.Script)
	env, envErr := v.TextMap(written.Env)
	stdin, stdinErr := v.Text(written.Stdin)
	dir, dirErr := v.Text(written.Dir)
	if err := errors.Join(argsErr, scriptErr, envErr, stdinErr, dirErr); err != nil {
		return command, "", err
	}

	command = proc.Command{Args: args, Env: v.Environment(), Dir: v.inDir(dir)}
	if written.Dir != nil {
		if err := CheckDir(command.Dir); err != nil {
			return command, "", v.Invalid(written.Dir, err)
		}
	}
	if name, found := v.Redactor.FindDeclared(strings.Join(append(args, script), " ")); found {
		return command, "", v.Invalid(cmp.Or(written.Run, written.Script),
			fmt.Errorf("it holds the value of %s, and every user of the machine can see arguments; pass it in env", name))
	}
	for name, text := range env {
		command.Env = append(command.Env, name+"="+text)
	}
	if stdin != "" {
		command.Stdin = strings.NewReader(stdin)
	}
	if written.Script == nil {
		return command, "`" + shorten(shell.Join(args...)) + "`", nil
	}
	command.Args, err = v.scriptArgs(written.Script, script)
	return command, showScript(script), err
}

// scriptArgs reads a #! line as the kernel would, so that the run's folder need not allow programs.
func (v *Visit) scriptArgs(written *workflow.Expr, script string) ([]string, error) {
	const longestArgument = 100 << 10
	if unindented := strings.TrimLeft(script, " \t\r\n"); strings.HasPrefix(unindented, "#!") {
		script = unindented
	}
	firstLine, _, _ := strings.Cut(script, "\n")
	if strings.HasSuffix(firstLine, "\r") { // from a file that was saved on Windows
		script = strings.ReplaceAll(script, "\r\n", "\n")
	}
	args := []string{"sh", "-eu"}
	if interpreter, ok := strings.CutPrefix(firstLine, "#!"); ok {
		args = strings.Fields(interpreter)
		if len(args) == 0 {
			return nil, v.Invalid(written, errors.New("its #! line names no interpreter"))
		}
	} else if len(script) <= longestArgument {
		return append(args, "-c", "--", script, v.Path), nil
	}
	file, err := v.Journal.StoreFile([]byte(script), "")
	return append(args, v.Journal.Join(file)), err
}

func showScript(script string) string {
	if script = strings.TrimSpace(script); !strings.Contains(script, "\n") {
		return "`" + shorten(script) + "`"
	}
	return "this script:\n  " + strings.ReplaceAll(shorten(script), "\n", "\n  ")
}

func shorten(text string) string {
	const longest = 1000
	if len(text) > longest {
		return strings.ToValidUTF8(text[:longest], "") + "…"
	}
	return text
}

// readOutput parses stdout as the stage's output type, if it has one.
func (v *Visit) readOutput(result *Result) error {
	t := v.Stage.Command.Output
	if t == nil {
		return nil
	}
	stdout, err := v.Journal.Text(result.Fields["stdout"])
	if err != nil {
		return fmt.Errorf("cannot read stdout as the output: %w", err)
	}
	output, err := t.FromJSON([]byte(stdout), value.AsOutput)
	if err != nil {
		return fmt.Errorf("stdout does not fit the output type: %w\nprint only JSON such as %s there, and the rest to stderr",
			err, t.Example())
	}
	encoded, err := value.ToJSON(output)
	if err == nil {
		result.Fields["output"], err = v.Journal.StoreJSON(v.Redactor.JSON(encoded))
	}
	return err
}
