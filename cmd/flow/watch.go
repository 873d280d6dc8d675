package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/internal/cli"
	"github.com/flow/flow/cmd/internal/view"
	"github.com/flow/flow/host"
	"github.com/flow/flow/host/event"
)

func (a *app) watchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "watch ID",
		Short: "Show a run as it goes, until it ends or waits",
		Long: "Show a run as flow run does, from its start until it ends or waits. Ctrl-C ends only the watching.\n\n" +
			"Exit codes: 0 succeeded, 1 failed or crashed, 2 refused, 3 waiting for a person,\n" +
			"128+n the watching was ended by signal n.\n\n" + idHelp,
		Args: cli.OneArgument("a run's id"),
	}
	cmd.RunE = a.onRun(func(history host.History, id string) error {
		ctx, progress := cli.UntilSignal(), a.out.Progress()
		defer progress.Close()
		summary, err := follow(ctx, history, id, progress)
		if err != nil {
			return err
		}
		if ctx.Err() != nil {
			progress.Close()
			a.out.Note("\nthe run goes on", a.whileRunning(id)...)
			return context.Cause(ctx)
		}
		progress.End(summary.Status)
		if err := a.out.Ending(a.report(summary)); err != nil {
			a.out.Problem(err)
			return cli.Failed
		}
		return cli.ExitFor(summary.Status)
	})
	return cmd
}

// follow shows a run's events until it rests or ctx ends. A run that is taken up again at that moment is followed on.
func follow(ctx context.Context, history host.History, id string, progress *view.Progress) (event.Summary, error) {
	var last event.Event
	for {
		for e, err := range history.Follow(ctx, id) {
			if err != nil {
				return event.Summary{}, err
			}
			if e.Seq > last.Seq {
				last = e
				progress.Show(e)
			}
		}
		summary, err := history.Summary(id)
		if err != nil || ctx.Err() != nil || !summary.Status.Live() && !summary.Updated.After(last.Time) {
			return summary, err
		}
	}
}
