package stage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/engine/confine"
	"github.com/flow/flow/internal/engine/journal"
	"github.com/flow/flow/internal/failures"
	"github.com/flow/flow/internal/lang/config"
	"github.com/flow/flow/internal/lang/value"
	"github.com/flow/flow/internal/proc"
	"github.com/flow/flow/internal/shell"
)

// A finished command is what people and agents are told about it.
type finished struct {
	shown  string // the command
	code   int
	output string // the end of it
	log    string // the path of all of it
	denied string // the path that its sandbox seems to have denied it
}

// report gives the command, its exit code and at most this many of its last lines.
// If it has printed more, the report also has the earlier failures and the path of the log.
func (f finished) report(lines int) string {
	shown := lastLines(f.output, lines)
	if isCut := shown != f.output || strings.HasPrefix(shown, "…"); isCut && f.log != "" {
		// The log was written a moment ago, and the end is still worth having if it cannot be read.
		if log, err := os.Open(f.log); err == nil {
			defer log.Close()
			if earlier := failures.In(log, wholeLines(shown)); earlier != "" {
				shown = earlier + "[The output ends like this.]\n" + shown
			}
		}
		shown += "\n[The whole output is in " + f.log + "]"
	}
	return strings.TrimSpace(fmt.Sprintf("exit code %d from %s\n%s", f.code, f.shown, shown)) + explainDenial(f.denied)
}

// failure is the error of a stage whose command has not exited with 0.
func (f finished) failure(written *config.Command) error {
	if written.Script != nil && strings.Contains(f.shown, "\n") && strings.TrimSpace(f.output) != "" {
		f.shown = "its script" // the text of the script would bury what it has printed
	}
	const lines = 15 // the log has the rest
	return errors.New(f.report(lines))
}

// wholeLines counts the lines of an output's end, without a first one that is cut.
func wholeLines(end string) int {
	if strings.HasPrefix(end, "…") {
		return strings.Count(end, "\n")
	}
	return strings.Count(end, "\n") + 1
}

func explainDenial(path string) string {
	if path == "" {
		return ""
	}
	return "\nflow's sandbox does not let this command change " + path + "; the workflow's writable can allow that"
}

func lastLines(text string, count int) string {
	lines := strings.Split(text, "\n")
	return strings.Join(lines[max(0, len(lines)-count):], "\n")
}

// A command is a program with its expressions evaluated. Code stages, gates and services all run one.
type command struct {
	program proc.Command
	shown   string // as messages give it
}

func planCommand(site Site, written *config.Command) (c command, err error) {
	scope := site.Scope
	args, argsErr := scope.Texts(written.Run)
	script, scriptErr := scope.Text(written.Script)
	env, envErr := scope.TextMap(written.Env)
	stdin, stdinErr := scope.Text(written.Stdin)
	dir, dirErr := scope.Text(written.Dir)
	if err := errors.Join(argsErr, scriptErr, envErr, stdinErr, dirErr); err != nil {
		return c, err
	}

	c.program = proc.Command{Args: args, Env: site.Environment(), Dir: site.inDir(dir)}
	if written.Dir != nil {
		if err := CheckDir(c.program.Dir); err != nil {
			return c, scope.Invalid(written.Dir, err)
		}
	}
	secrets := site.Tools.Secrets
	if name, found := secrets.FindDeclared(strings.Join(append(args, script), " ")); found {
		return c, scope.Invalid(cmp.Or(written.Run, written.Script),
			fmt.Errorf("it holds the value of %s, and every user of the machine can see arguments; pass it in env", name))
	}
	for name, text := range env {
		c.program.Env = append(c.program.Env, name+"="+text)
	}
	if err := site.confine(&c.program, written.Limits); err != nil {
		return c, err
	}
	if stdin != "" {
		c.program.Stdin = strings.NewReader(stdin)
	}
	const longestShown = 1000
	if written.Script == nil {
		c.shown = "`" + secrets.Clip(shell.Join(args...), longestShown) + "`"
		return c, nil
	}
	c.shown = showScript(secrets.Clip(strings.TrimSpace(script), longestShown))
	c.program.Args, err = scriptArgs(site, written.Script, script)
	return c, err
}

// shownOutput is how many bytes of the end of a command's output are kept for messages.
const shownOutput = 8 << 10

// run returns the fields that every command has. An exit code other than zero is not an error.
func (c command) run(ctx context.Context, site Site) (Result, finished, error) {
	return c.runInto(ctx, site, site.Tools.Files.CaptureValues(site.Path, shownOutput))
}

func (c command) runInto(ctx context.Context, site Site, output *journal.Capture) (Result, finished, error) {
	c.program.Stdout, c.program.Stderr = output.Stdout, output.Stderr
	exit, runErr := site.Tools.Pool.Run(ctx, c.program)

	fields := Fields{}
	if runErr == nil {
		fields["exit_code"] = Field(exit.Code)
	}
	errs := [4]error{0: output.Close(), 3: runErr}
	fields["stdout"], fields["stderr"], errs[1] = output.Values()
	fields["log"], errs[2] = site.Tools.Files.StoreText(output.LogPath())
	result := Result{Fields: fields, Log: output.LogPath(), LeftoverProcesses: exit.Leftovers}
	ran := finished{shown: c.shown, code: exit.Code, output: output.End(), log: result.Log}
	if exit.Code != 0 {
		ran.denied = confine.Denied(c.program.Confinement, ran.output)
	}
	if ran.denied != "" {
		fields["denied"] = Field(ran.denied)
	}
	return result, ran, cmp.Or(errs[:]...)
}

// scriptArgs reads a #! line as the kernel would, so that the run's folder need not allow programs.
func scriptArgs(site Site, written *config.Expr, script string) ([]string, error) {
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
			return nil, site.Scope.Invalid(written, errors.New("its #! line names no interpreter"))
		}
	} else if len(script) <= longestArgument {
		return append(args, "-c", "--", script, site.Path), nil
	}
	file, err := site.Tools.Files.StoreFile([]byte(script), "")
	return append(args, site.Tools.Files.Join(file)), err
}

func showScript(script string) string {
	if !strings.Contains(script, "\n") {
		return "`" + script + "`"
	}
	return "this script:\n  " + strings.ReplaceAll(script, "\n", "\n  ")
}

// readOutput adds the field output, parsed from stdout, if the stage declares a type for it.
func readOutput(site Site, fields Fields) error {
	t := site.Block.Command.Output
	if t == nil {
		return nil
	}
	stdout, err := site.Tools.Files.Text(fields["stdout"])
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
		fields["output"] = event.Value{JSON: encoded}
	}
	return err
}
