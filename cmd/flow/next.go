package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/flow/flow/cmd/internal/cli"
	"github.com/flow/flow/cmd/internal/view"
	"github.com/flow/flow/host"
	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/notify"
	"github.com/flow/flow/internal/runview"
	"github.com/flow/flow/internal/shell"
)

const idHelp = `ID may be the start of a run's id, or "last" for this directory's newest run.`

// flowCommand writes a command that works when it is pasted: flow is named as it was started.
func flowCommand(args ...string) string {
	return shell.Join(append([]string{cli.Self("flow")}, args...)...)
}

// command is a flowCommand that finds the runs where they were said to be.
func (a *app) command(args ...string) string {
	if a.runsDir != "" {
		dir, _ := filepath.Abs(a.runsDir) // it has been resolved once already
		args = append(slices.Clip(args), "--runs-dir", dir)
	}
	return flowCommand(args...)
}

// commandAgain is the command that is running, with more flags. It names the run by
// its id, since "last" may be another by the time that it is pasted.
func commandAgain(cmd *cobra.Command, id string, more ...string) string {
	words := []string{cmd.Name(), id}
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		switch list, repeated := flag.Value.(pflag.SliceValue); {
		case flag.Name == "keep" && slices.Contains(more, "--reload"), slices.Contains(more, "--"+flag.Name):
		case repeated:
			for _, item := range list.GetSlice() {
				words = append(words, "--"+flag.Name, item)
			}
		default:
			words = append(words, "--"+flag.Name+"="+flag.Value.String())
		}
	})
	return flowCommand(append(words, more...)...)
}

// briefReport adds to a summary the commands that go on from there.
func (a *app) briefReport(s event.Summary) view.Report {
	return view.Report{Summary: s, Next: a.next(s), NotifyError: notify.Failure(s.Folder)}
}

// report also has the run's stages if it is for JSON output, which takes a reading of the journal.
func (a *app) report(s event.Summary) view.Report {
	report := a.briefReport(s)
	if history, err := host.OpenHistory(a.runsDir); err == nil && a.out.JSON {
		follower := runview.Follower{History: history, ID: s.ID}
		if run, _, err := follower.Update(); err == nil { // a run whose journal cannot be read says so in its error
			report.Stages = run.Stages(func(stored event.Value) (string, error) { return history.Text(s.ID, stored) })
		}
	}
	return report
}

func (a *app) next(s event.Summary) []string {
	switch {
	case s.Status.Live():
		return a.whileRunning(s.ID)
	case s.Undone:
		return []string{a.command("undo", s.ID, "--redo")}
	}
	commands := cli.WaysOn(s, a.command)
	offersUndo := s.Undoable && (s.Status == event.Failed || s.Status == event.Crashed)
	// A crash leaves no summary of the changes.
	if s.Changes != nil && s.Changes.Count > 0 || s.Changes == nil && offersUndo {
		commands = append(commands, a.command("diff", s.ID))
	}
	if offersUndo {
		commands = append(commands, a.command("undo", s.ID))
	}
	return commands
}

// whileRunning returns the commands for a run that another process has.
func (a *app) whileRunning(id string) []string {
	return []string{a.command("watch", id), a.command("stop", id)}
}

func withCommands(err error, commands ...string) error {
	return fmt.Errorf("%w\n%s", err, strings.Join(commands, "\n"))
}

// onRun finds the run that a command's argument names, and adds to a refusal what can be done instead.
func (a *app) onRun(do func(history host.History, id string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		history, err := host.OpenHistory(a.runsDir)
		if err != nil {
			return err
		}
		id, err := history.Find(args[0])
		if err == nil {
			err = do(history, id)
		}
		return a.suggest(cmd, history, id, err)
	}
}

func (a *app) suggest(cmd *cobra.Command, history host.History, id string, err error) error {
	if changed, ok := errors.AsType[*host.ChangedError](err); ok && cmd.Flags().Lookup("reload") != nil {
		if changed.CanReload {
			err = withCommands(err, commandAgain(cmd, id, "--reload"))
		}
		if changed.CanKeep {
			err = withCommands(err, commandAgain(cmd, id, "--keep"))
		}
		return err
	} else if ok {
		return withCommands(err, a.command("stop", id)) // and then it can be resumed with a reload
	}
	if spent, ok := errors.AsType[*host.SpentError](err); ok {
		budget := &event.Budget{MaxCostUSD: spent.MaxCostUSD, MaxTokens: spent.MaxTokens}
		larger := cli.LargerBudget(budget, event.Amount{CostUSD: spent.CostUSD, Tokens: spent.Tokens})
		return withCommands(err, commandAgain(cmd, id, larger...))
	}
	if status, ok := errors.AsType[*host.StatusError](err); ok {
		summary, readErr := history.Summary(id)
		switch {
		case status.Attached:
			return err
		case status.Held:
			return withCommands(err, a.whileRunning(id)...)
		case readErr != nil || status.Status == event.Succeeded:
			return withCommands(err, a.command("show", id))
		}
		return withCommands(err, a.next(summary)...)
	}
	if errors.Is(err, host.ErrUndone) {
		return withCommands(err, a.command("undo", id, "--redo"))
	}
	if errors.Is(err, host.ErrNoRun) {
		return withCommands(err, a.command("list", "--all"))
	}
	return err
}
