package main

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/internal/cli"
	"github.com/flow/flow/cmd/internal/view"
	"github.com/flow/flow/internal/dashboard"
)

func (a *app) uiCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "ui",
		Short: "See every run, and answer its gates, in the browser",
		Long: "Serve the dashboard on 127.0.0.1, and print its link. Whoever has the link can read your runs\n" +
			"and start their agents, so keep it to yourself. A run that is continued there outlives this command.",
		Args: cobra.NoArgs,
	}
	port := cmd.Flags().Uint16("port", 0, "listen on port `N` (default any that is free)")
	open := cmd.Flags().Bool("open", false, "open it in $BROWSER, or else the system's browser")
	cli.AddNotifyFlag(cmd, &a.notify)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		self, err := executable()
		if err != nil {
			return err
		}
		dashboard, err := dashboard.NewDashboard(dashboard.Config{RunsDir: a.runsDir, Executable: self, Notify: a.notify})
		if err != nil {
			return err
		}
		return a.serve(cmd.Context(), dashboard, *port, *open)
	}
	return cmd
}

// A privateHandler answers only those who have one of its links, which it makes of the server's address.
type privateHandler interface {
	http.Handler
	Link(server string) string
	OneTimeLink(server string) string
}

// serve answers on loopback until a signal comes.
func (a *app) serve(ctx context.Context, handler privateHandler, port uint16, open bool) error {
	server, err := dashboard.Listen(port)
	if err != nil {
		return fmt.Errorf("%w\nchoose another --port, or leave it out for any that is free", err)
	}
	// A signal is the one way to end a server, so it is no failure.
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGINT, syscall.SIGTERM)
	defer stop()
	if err := a.out.PreviewPage(view.PreviewPage{URL: handler.Link(server.URL())}); err != nil {
		return err
	}
	a.out.Note("Watching. Press Ctrl-C to stop.")
	if open {
		go func() {
			if err := openBrowser(handler.OneTimeLink(server.URL())); err != nil {
				a.out.Problem(err)
			}
		}()
	}
	return server.Serve(ctx, handler)
}

// act is the process in which a run goes on for the dashboard.
func act() cli.Exit {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // the dashboard may close before it has its reply
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	self, err := executable()
	if err == nil {
		err = dashboard.Act(ctx, self, os.Stdin, os.Stdout)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "flow:", err)
		return cli.Failed
	}
	return cli.OK
}
