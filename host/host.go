// Package host runs flow's workflows from a Go program. The flow command is built on it.
//
// [Load] a file, [Start] it, and [Run.Wait] for its summary. The package handles
// no signals and prints nothing: progress arrives through [Options.OnEvent].
// Stages and plugins run under the flow executable, which must be installed.
package host

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/host/workflow"
	"github.com/flow/flow/internal/engine"
	"github.com/flow/flow/internal/engine/journal"
	"github.com/flow/flow/internal/engine/runner"
	"github.com/flow/flow/internal/lang"
	"github.com/flow/flow/internal/version"
	"github.com/flow/flow/internal/xdg"
)

// Version is this version of flow.
const Version = version.Flow

// Load reads and checks a workflow. Mistakes in it come all at once, as a [*workflow.Error].
func Load(path string) (*workflow.Workflow, error) { return lang.Load(path) }

// Options say how a run is carried out. Every field may be left out.
type Options struct {
	// Executable is the flow program, which serves keepers and the bundled
	// plugins. The default is the one on PATH.
	Executable string

	// RunsDir holds the runs' folders. The default is FLOW_RUNS_DIR, or else
	// $XDG_STATE_HOME/flow/runs.
	RunsDir string

	// MaxCostUSD and MaxTokens are the budget. Each, if not nil, takes the place of the workflow's.
	MaxCostUSD *float64
	MaxTokens  *int64

	Labels map[string]string

	// OnEvent gets each event once it is in the journal, one at a time. The run waits for it.
	OnEvent func(event.Event)

	// Ask puts a gate's question to a person, and must return when ctx ends. If it
	// is nil or returns nil, the run ends as waiting, for [Answer] to take on.
	Ask func(ctx context.Context, question Question) *event.Verdict
}

// A Question is a gate's, for a person.
type Question struct {
	Stage  string
	Text   string
	Images []string // paths
	Last   bool     // as in [event.Question]
}

func (o Options) executable() (string, error) {
	path, err := exec.LookPath(cmp.Or(o.Executable, "flow"))
	if err != nil {
		return "", fmt.Errorf("the flow executable is needed to run stages; install it, or give its path: %w", err)
	}
	return filepath.Abs(path)
}

// launcher returns the engine's launcher for the run in a folder.
func (o Options) launcher(folder journal.Folder) (*engine.Launcher, error) {
	executable, err := o.executable()
	if err != nil {
		return nil, err
	}
	options := engine.Options{Executable: executable, Labels: o.Labels, OnEvent: o.OnEvent}
	if o.Ask != nil {
		options.Ask = func(ctx context.Context, question runner.Question) *event.Verdict {
			return o.Ask(ctx, Question(question))
		}
	}
	l := engine.NewLauncher(folder, options)
	if o.MaxCostUSD != nil {
		l.Budget.MaxCostUSD, l.Budget.Source = *o.MaxCostUSD, event.FromCommand
	}
	if o.MaxTokens != nil {
		l.Budget.MaxTokens, l.Budget.TokensSource = *o.MaxTokens, event.FromCommand
	}
	return l, nil
}

// CheckBudget returns an error if a limit cannot be one. Every call that launches a run makes this check.
func (o Options) CheckBudget() error {
	if budget := o.MaxCostUSD; budget != nil && (!(*budget > 0) || math.IsInf(*budget, 0)) {
		return fmt.Errorf("a budget is an amount of US dollars above zero, not %v", *budget)
	}
	if o.MaxTokens != nil && *o.MaxTokens <= 0 {
		return fmt.Errorf("a limit on tokens is a number above zero, not %d", *o.MaxTokens)
	}
	return nil
}

// runsDir returns where runs are kept.
func runsDir(given string) (string, error) {
	if dir := cmp.Or(given, os.Getenv("FLOW_RUNS_DIR")); dir != "" {
		return filepath.Abs(dir)
	}
	dir, err := xdg.StateHome()
	if err != nil {
		return "", fmt.Errorf("cannot tell where to keep runs; set FLOW_RUNS_DIR: %w", err)
	}
	return filepath.Join(dir, "flow", "runs"), nil
}
