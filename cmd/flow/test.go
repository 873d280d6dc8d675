package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/internal/cli"
	"github.com/flow/flow/cmd/internal/view"
	"github.com/flow/flow/internal/workflowtest"
)

func (a *app) testCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "test [PATH...]",
		Short: "Run workflows' tests, with their agents mocked",
		Long: "Run the *.test.hcl files that are named, or in the named folders (default the current one).\n\n" +
			"Exit codes: 0 all passed, 1 some failed, 2 refused (nothing was run).",
		Example: "  flow test\n  flow test fix.test.hcl --run corrected --junit report.xml",
	}
	pattern := cmd.Flags().String("run", "", "run only the tests whose name matches `REGEXP`")
	junit := cmd.Flags().String("junit", "", "also write a JUnit report to `FILE`")

	cmd.RunE = func(_ *cobra.Command, args []string) error {
		tests, err := loadTests(args, *pattern)
		if err != nil {
			return err
		}
		var tester workflowtest.Tester
		if tester.Executable, err = executable(); err != nil {
			return err
		}
		ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
		defer stop()
		var report view.TestReport
		for _, test := range tests {
			if report.Add(tester.Run(ctx, test)); ctx.Err() != nil {
				a.out.Problem(context.Cause(ctx))
				return cli.Failed
			}
			a.out.TestResult(report.Tests[len(report.Tests)-1])
		}
		report.Untaken = tester.Coverage.Untaken()
		if err = a.out.TestReport(report); *junit != "" {
			err = errors.Join(err, report.WriteJUnit(*junit))
		}
		if err != nil {
			a.out.Problem(err)
		}
		if err != nil || report.Failed > 0 {
			return cli.Failed
		}
		return nil
	}
	return cmd
}

// loadTests refuses to find none, since that would pass.
func loadTests(paths []string, pattern string) (tests []*workflowtest.Test, err error) {
	wanted, err := regexp.Compile(pattern)
	if err != nil {
		return nil, fmt.Errorf("--run takes a regular expression: %w", err)
	}
	files, err := findFiles(paths, "*"+workflowtest.TestSuffix+" file", isTestFile)
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		if !isTestFile(file) { // whoever names a workflow means its tests
			file = strings.TrimSuffix(file, ".hcl") + workflowtest.TestSuffix
		}
		more, loadErr := workflowtest.LoadTests(file)
		tests, err = append(tests, more...), errors.Join(err, loadErr)
	}
	tests = slices.DeleteFunc(tests, func(t *workflowtest.Test) bool { return !wanted.MatchString(t.Name) })
	if err == nil && len(tests) == 0 {
		err = fmt.Errorf("no test's name matches %q", pattern)
	}
	return tests, err
}

func isTestFile(path string) bool { return strings.HasSuffix(path, workflowtest.TestSuffix) }
