package main

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/flow-fleet/internal/fleet"
	"github.com/flow/flow/cmd/internal/cli"
	"github.com/flow/flow/host"
	"github.com/flow/flow/internal/notify"
	"github.com/flow/flow/internal/xdg"
)

func (a *app) workerCommand() *cobra.Command {
	options := fleet.WorkerOptions{Log: func(line string) { a.out.Note(time.Now().Format(time.TimeOnly) + "  " + line) }}
	cmd := &cobra.Command{
		Use:   "worker",
		Short: "Take runs, and work on them with this machine's agents",
		Long: "Take runs from the queue, with this machine's agent CLIs, sign-ins and secrets.\n" +
			"If the worker exits, its runs pause. They continue when it is started again with the same --dir.",
		Args: cobra.NoArgs,
	}
	flags := cmd.Flags()
	flags.StringVar(&options.Queue, "queue", defaultQueue, "take runs from `QUEUE`")
	flags.IntVar(&options.MaxRuns, "max-runs", 1, "work on up to `N` runs at once")
	flags.StringVar(&options.Dir, "dir", "", "keep runs and checkouts in `DIR` (default ~/.local/state/flow/fleet)")
	cli.AddNotifyFlag(cmd, &options.Notify)
	options.Notify = notify.TakeVariable() // only now, so that --help does not print it as a default

	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if options.MaxRuns < 1 || options.Queue == "" {
			return errors.New("--max-runs must be at least 1, and --queue must have a name")
		}
		if options.Dir, err = workerDir(options.Dir); err != nil {
			return err
		}
		if options.Executable, err = findFlow(); err != nil {
			return err
		}
		c, err := a.connect(cmd.Context(), slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
		if err != nil {
			return err
		}
		defer c.Close()
		// Stages inherit the environment, and with these an agent could submit to every worker.
		for _, entry := range os.Environ() {
			if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "TEMPORAL_") {
				os.Unsetenv(name)
			}
		}
		worker, err := fleet.NewWorker(options)
		if err != nil {
			return err
		}
		options.Log(fmt.Sprintf("worker %s serves the queue %s, and keeps its runs in %s",
			worker.Name, options.Queue, worker.RunsDir()))
		return worker.Serve(cmd.Context(), c)
	}
	return cmd
}

func workerDir(given string) (string, error) {
	if given != "" {
		return filepath.Abs(given)
	}
	state, err := xdg.StateHome()
	return filepath.Join(state, "flow", "fleet"), err
}

// findFlow returns the flow that serves keepers and plugins: the one beside this program, or else on PATH.
func findFlow() (string, error) {
	self, _ := os.Executable() // without it there is still PATH
	path, err := exec.LookPath(filepath.Join(filepath.Dir(self), "flow"))
	if err != nil {
		path, err = exec.LookPath("flow")
	}
	if err != nil {
		return "", errors.New("a worker needs flow; install it beside flow-fleet, or on PATH")
	}
	output, err := exec.Command(path, "--version").Output()
	if err != nil || !strings.HasPrefix(string(output), "flow "+host.Version) {
		return "", fmt.Errorf("%s is not flow %s; install the version that goes with flow-fleet", path, host.Version)
	}
	return path, nil
}
