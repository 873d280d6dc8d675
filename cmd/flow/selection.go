package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/flow/flow/host"
	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/duration"
)

// onSelectedRuns adds the flags that choose among runs, and returns a command's body that works on the chosen ones.
func (a *app) onSelectedRuns(
	cmd *cobra.Command, work func(history host.History, runs []event.Summary, allDirs bool) error,
) func(*cobra.Command, []string) error {
	flags, scope := cmd.Flags(), addScopeFlag(cmd)
	since := flags.String("since", "", "include only the runs that started within this `AGE`, such as 12h or 7d")
	statuses := flags.StringSlice("status", nil, "include only the runs with this `STATUS`, or several with commas")
	_ = cmd.RegisterFlagCompletionFunc("status", cobra.FixedCompletions(statusNames(), cobra.ShellCompDirectiveNoFileComp))

	return func(*cobra.Command, []string) error {
		var earliest time.Time
		if flags.Changed("since") {
			age, err := parseAge("--since", *since)
			if err != nil {
				return err
			}
			earliest = time.Now().Add(-age)
		}
		if err := checkStatuses(*statuses); err != nil && flags.Changed("status") {
			return err
		}
		history, err := host.OpenHistory(a.runsDir)
		if err != nil {
			return err
		}
		runs, damaged, err := history.List(scope())
		if err != nil {
			return err
		}
		for _, problem := range damaged {
			a.out.Problem(problem)
		}
		found := len(runs)
		runs = slices.DeleteFunc(runs, func(run event.Summary) bool {
			return run.Started.Before(earliest) || len(*statuses) > 0 && !slices.Contains(*statuses, string(run.Status))
		})
		switch {
		case a.out.JSON:
		case found == 0 && scope() != "":
			a.out.Note("no run has started in this directory", a.command(cmd.Name(), "--all"))
			return nil
		case found > 0 && len(runs) == 0:
			a.out.Note("no run matches")
			return nil
		}
		return work(history, runs, scope() == "")
	}
}

func statusNames() (names []string) {
	for _, status := range event.Statuses() {
		names = append(names, string(status))
	}
	return names
}

func checkStatuses(given []string) error {
	known := statusNames()
	if len(given) == 0 || slices.ContainsFunc(given, func(name string) bool { return !slices.Contains(known, name) }) {
		return fmt.Errorf("--status takes one or more of %s, not %q", strings.Join(known, ", "), strings.Join(given, ","))
	}
	return nil
}

// addScopeFlag adds --all. The function that it returns gives the directory whose runs are meant, or "" for all.
func addScopeFlag(cmd *cobra.Command) func() string {
	all := cmd.Flags().Bool("all", false, "include the runs of every directory")
	return func() string {
		if *all {
			return ""
		}
		return "."
	}
}

func parseAge(flag, text string) (time.Duration, error) {
	age, err := duration.Parse(text)
	if err != nil || age < 0 {
		return 0, fmt.Errorf("%s takes an age such as 90m, 12h or 30d, not %q", flag, text)
	}
	return age, nil
}
