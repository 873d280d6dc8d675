package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/internal/cli"
	"github.com/flow/flow/host"
	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/words"
)

func (a *app) forkCommand() *cobra.Command {
	var from string
	options := host.ForkOptions{Via: event.ViaCommand}
	cmd := &cobra.Command{
		Use:   "fork ID",
		Short: "Start a new run from a stage of an earlier run, reusing the work before it",
		Long: "Start a new run from a stage of an earlier run, with the results, data and conversations up to there.\n" +
			"It works in a new worktree, with the files as they were then. The first run stays as it is.\n\n" + idHelp,
		Example: `  flow fork last --from check --input check="make test"` + "\n" +
			"  flow fork last --from implement@2 --reload",
		Args: cli.OneArgument("a run's id"),
	}
	flags := cmd.Flags()
	flags.StringVar(&from, "from", "", "start at the first visit to this `STAGE`; write STAGE@2 for its second visit")
	inputs := cli.AddInputFlags(cmd)
	flags.StringVar(&options.Feedback, "feedback", "", "give this `TEXT` to the first agent, as flow tell does")
	changes := addChangesFlags(cmd)
	launch := a.addLaunchFlags(cmd)
	_ = cmd.RegisterFlagCompletionFunc("from", a.completeForkPoint) // it fails only for a flag that does not exist

	cmd.RunE = a.onRun(func(history host.History, id string) (err error) {
		if from == "" {
			return missingPoint(history, id)
		}
		if options.Stage, options.Visit, err = parsePoint(from); err != nil {
			return err
		}
		if options.Input, err = inputs.Read(); err != nil {
			return err
		}
		if options.Changes, err = changes.choice(); err != nil {
			return err
		}
		return a.drive(launch, func(ctx context.Context, common host.Options) (*host.Run, error) {
			options.Options = common
			return host.Fork(ctx, id, options)
		})
	})
	return cmd
}

// parsePoint reads STAGE or STAGE@VISIT. The key of an item may hold an @ too.
func parsePoint(text string) (stage string, visit int, err error) {
	at := strings.LastIndex(text, "@")
	if at < 0 || strings.Contains(text[at:], "]") {
		return text, 1, nil
	}
	if visit, err = strconv.Atoi(text[at+1:]); err != nil || visit < 1 {
		return "", 0, fmt.Errorf("--from takes STAGE or STAGE@VISIT, with visits counted from 1, not %q", text)
	}
	return text[:at], visit, nil
}

func missingPoint(history host.History, id string) error {
	names, err := forkPointNames(history, id)
	if err != nil {
		return err
	} else if len(names) == 0 {
		return errors.New("the run has no checkpoints, so it cannot be forked")
	}
	const most = 30
	list := strings.Join(names[:min(len(names), most)], ", ")
	if len(names) > most {
		list += ", and " + words.Plural(len(names)-most, "later point")
	}
	return errors.New("use --from to name the stage where the fork starts: " + list)
}

func forkPointNames(history host.History, id string) (names []string, err error) {
	points, err := history.ForkPoints(id)
	for _, point := range points {
		names = append(names, point.String())
	}
	return names, err
}

func (a *app) completeForkPoint(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	var names []string
	if history, err := host.OpenHistory(a.runsDir); err == nil && len(args) > 0 {
		id, _ := history.Find(args[0]) // a shell has no place for a complaint
		names, _ = forkPointNames(history, id)
	}
	return names, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}
