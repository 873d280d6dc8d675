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
	cmd := &cobra.Command{Use: "live", Short: "Keep a live session, which holds the latest preview and the earlier ones"}
	cmd.AddCommand(p.startCommand(), p.pushCommand(), p.statusCommand(), p.liveStopCommand())
	return group(cmd)
}

func (p *previewer) startCommand() *cobra.Command {
	push := publish.Push{Started: time.Now()}
	var intervalMS int
	cmd := p.subcommand("start", "Start a session, and publish the project as its first step",
		func(ctx context.Context, publisher *publish.Publisher, r publish.Request) error {
			if push.Mode != publish.Poll && push.Mode != publish.Manual {
				return fmt.Errorf("--mode is poll or manual, not %q", push.Mode)
			}
			if intervalMS < 50 || intervalMS > 3_600_000 {
				return errors.New("--source-poll-ms takes a number from 50 to 3600000")
			}
			push.Request, push.PollInterval = r, time.Duration(intervalMS)*time.Millisecond
			pushed, err := publisher.Start(ctx, push)
			if err != nil {
				return err
			}
			return p.out.Session(pushed.Live, &pushed.Step)
		})
	flags := cmd.Flags()
	flags.StringVar(&push.Mode, "mode", publish.Poll,
		"poll publishes each time you save; manual publishes only on live push")
	flags.IntVar(&intervalMS, "source-poll-ms", 500,
		"milliseconds between checks for a save; the file must stay unchanged that long to be published")
	return p.rendering(cmd)
}

func (p *previewer) pushCommand() *cobra.Command {
	push := publish.Push{Started: time.Now()}
	cmd := p.subcommand("push", "Publish the project as a new step of its session",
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
	return p.subcommand("status", "Show the session's status, without rendering",
		func(_ context.Context, _ *publish.Publisher, r publish.Request) error {
			live, err := publish.Status(r)
			if err != nil {
				return instead(err, "status", "start")
			}
			return p.out.Session(live, nil)
		})
}

func (p *previewer) liveStopCommand() *cobra.Command {
	return p.subcommand("stop", "End the project's sessions, or only the one for --recipe, and keep their history",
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
