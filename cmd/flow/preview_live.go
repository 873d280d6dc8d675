package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"github.com/flow/flow/cmd/internal/cli"
	"github.com/flow/flow/internal/preview/publish"
)

func (p *previewer) liveCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "live", Short: "Keep a session: the latest preview, and the history that led to it"}
	cmd.AddCommand(p.startCommand(), p.pushCommand(), p.statusCommand(), p.liveStopCommand())
	return group(cmd)
}

func (p *previewer) startCommand() *cobra.Command {
	push := publish.Push{Started: time.Now()}
	var intervalMS int
	cmd := p.subcommand("start", "Start a session, with the project as it is for its first step",
		func(ctx context.Context, publisher *publish.Publisher, r publish.Request) error {
			if push.Mode != publish.Poll && push.Mode != publish.Manual {
				return fmt.Errorf("--mode is poll or manual, not %q", push.Mode)
			}
			if intervalMS < 50 || intervalMS > 3_600_000 {
				return errors.New("--source-poll-ms is from 50 to 3600000")
			}
			push.Request, push.PollInterval = r, time.Duration(intervalMS)*time.Millisecond
			pushed, err := publisher.Start(ctx, push)
			if err != nil {
				return err
			}
			return p.out.Session(pushed.Live, &pushed.Step)
		})
	flags := cmd.Flags()
	flags.StringVar(&push.Mode, "mode", publish.Poll, "poll publishes each save; manual only what is pushed")
	flags.IntVar(&intervalMS, "source-poll-ms", 500, "how often to look for a save, which must then hold still as long")
	return p.rendering(cmd)
}

func (p *previewer) pushCommand() *cobra.Command {
	push := publish.Push{Started: time.Now()}
	cmd := p.subcommand("push", "Add the project as it is to its session, as a step",
		func(ctx context.Context, publisher *publish.Publisher, r publish.Request) error {
			push.Request = r
			pushed, err := publisher.Push(ctx, push)
			if err != nil {
				return err
			}
			return p.out.Session(pushed.Live, &pushed.Step)
		})
	flags := cmd.Flags()
	flags.StringVar(&push.StageLabel, "stage-label", "", "label the step with this `TEXT`")
	flags.StringVar(&push.Note, "note", "", "note this `TEXT` with the step")
	flags.StringVar(&push.StepCommand, "command", "",
		"record this `TEXT` as the command that led to the step; it is not run")
	return p.rendering(cmd)
}

func (p *previewer) statusCommand() *cobra.Command {
	return p.subcommand("status", "Say how the session stands, without rendering",
		func(_ context.Context, _ *publish.Publisher, r publish.Request) error {
			live, err := publish.Status(r)
			if err != nil {
				return instead(err, "status", "start")
			}
			return p.out.Session(live, nil)
		})
}

func (p *previewer) liveStopCommand() *cobra.Command {
	return p.subcommand("stop", "End the project's sessions, or that of --recipe, and keep all history",
		func(ctx context.Context, _ *publish.Publisher, r publish.Request) error {
			stopped, err := publish.Stop(ctx, r)
			if err != nil {
				return err
			}
			return p.out.StoppedSessions(stopped)
		})
}

// monitor is the main function of a session's monitor. Its starter reads stdout until that is closed.
func monitor(dir string) cli.Exit {
	publisher, err := newPublisher()
	if err == nil {
		err = publisher.Monitor(cli.UntilSignal(), dir, func() { silence(os.Stdout) })
	}
	if err != nil {
		fmt.Print(err)
		return cli.Failed
	}
	return cli.OK
}

// silence closes a standard stream without freeing its descriptor for another file.
func silence(stream *os.File) {
	_ = unix.Dup2(int(os.Stderr.Fd()), int(stream.Fd())) // the monitor's stderr is the null device
}
