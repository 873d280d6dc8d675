// Flow-fleet runs flow's workflows on many machines, through Temporal.
package main

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/spf13/cobra"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
	"go.temporal.io/sdk/log"

	"github.com/flow/flow/cmd/flow-fleet/internal/fleet"
	"github.com/flow/flow/cmd/internal/cli"
	"github.com/flow/flow/cmd/internal/view"
)

const defaultQueue = "flow"

// An app holds what all commands share.
type app struct {
	out                         *view.Output
	address, namespace, profile string
}

func main() {
	a := &app{out: view.New(os.Stdout, os.Stderr)}
	root := cli.Root("flow-fleet", "Run flow's workflows on many machines, through Temporal", a.out)
	root.Long = root.Short + ".\n\nIt connects as Temporal's own tools do: by temporal.toml, and by variables such as\n" +
		"TEMPORAL_ADDRESS, TEMPORAL_API_KEY and TEMPORAL_TLS. Whoever can submit can run code on the workers."
	flags := root.PersistentFlags()
	flags.StringVar(&a.address, "address", "", "Temporal's `HOST:PORT` (default localhost:7233)")
	flags.StringVar(&a.namespace, "namespace", "", "Temporal's `NAMESPACE` (default default)")
	flags.StringVar(&a.profile, "profile", "", "use this `PROFILE` of temporal.toml")
	root.AddCommand(
		a.workerCommand(), a.submitCommand(), a.listCommand(), a.showCommand(),
		cli.ForPeople(a.answerCommand(fleet.Approve)), cli.ForPeople(a.answerCommand(fleet.Reject)),
		cli.ForPeople(a.stopCommand()), cli.ForPeople(a.resumeCommand()),
	)

	ctx := cli.UntilSignal()
	err := root.ExecuteContext(ctx)
	if err != nil {
		err = cmp.Or(context.Cause(ctx), err)
	}
	os.Exit(int(cli.Finish(a.out, os.Args, err)))
}

func (a *app) connect(ctx context.Context, logs slog.Handler) (client.Client, error) {
	options, err := envconfig.LoadClientOptions(envconfig.LoadClientOptionsRequest{ConfigFileProfile: a.profile})
	if err != nil {
		return nil, fmt.Errorf("cannot read Temporal's settings: %w", err)
	}
	options.HostPort = cmp.Or(a.address, options.HostPort, client.DefaultHostPort)
	options.Namespace = cmp.Or(a.namespace, options.Namespace)
	options.Logger = log.NewStructuredLogger(slog.New(logs))
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	c, err := client.DialContext(ctx, options)
	if err != nil {
		return nil, fmt.Errorf("cannot reach Temporal at %s; start it, or name another with --address or TEMPORAL_ADDRESS"+
			"\n%w", options.HostPort, err)
	}
	return c, nil
}

// asClient connects for a command.
func (a *app) asClient(do func(context.Context, fleet.Client, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		c, err := a.connect(cmd.Context(), slog.DiscardHandler)
		if err != nil {
			return err
		}
		defer c.Close()
		return do(cmd.Context(), fleet.Client{Temporal: c}, args)
	}
}
