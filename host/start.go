package host

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/flow/flow/host/workflow"
	"github.com/flow/flow/internal/engine"
	"github.com/flow/flow/internal/engine/journal"
	"github.com/flow/flow/internal/engine/stage"
)

// StartOptions say what a new run works on.
type StartOptions struct {
	Options

	// ID names the run. The default is random.
	ID string
	// Dir is where stages work. The default is the current directory.
	Dir string
	// Input has the workflow's inputs by name: see [workflow.FromText] and [workflow.FromJSON].
	Input map[string]workflow.Given
}

// Start checks the directory, the budget, the input, the prompts and the plugins,
// in that order, and launches a run. After an error nothing has been created.
// When ctx ends the run is interrupted, as by [Run.Stop].
func Start(ctx context.Context, w *workflow.Workflow, options StartOptions) (_ *Run, err error) {
	dir, err := filepath.Abs(options.Dir)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(stage.CheckDir(dir), options.CheckBudget()); err != nil {
		return nil, err
	}
	l, err := options.newRun(options.ID)
	if err != nil {
		return nil, err
	}
	defer l.AbandonOn(&err)
	if err := l.Bind(w, options.Input); err != nil {
		return nil, err
	}
	if err := l.CheckRepository(ctx, dir); err != nil {
		return nil, err
	}
	if err := l.CheckPlugins(ctx, dir); err != nil {
		return nil, err
	}
	if err := l.Launch(dir); err != nil {
		return nil, err
	}
	return &Run{l.Journal.ID(), l.Proceed(ctx)}, nil
}

// newRun returns the launcher for a run that has yet to be made. Without an id it chooses one.
func (o Options) newRun(id string) (*engine.Launcher, error) {
	id = cmp.Or(id, strings.ToLower(rand.Text()[:10]))
	if err := checkID(id); err != nil {
		return nil, err
	}
	runs, err := runsDir(o.RunsDir)
	if err != nil {
		return nil, err
	}
	return o.launcher(journal.Folder(filepath.Join(runs, id)))
}

func checkID(id string) error {
	if id == "last" || !regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]*$`).MatchString(id) || len(id) > 128 {
		return fmt.Errorf("%q cannot be a run's id, which holds up to 128 letters, digits, '.', '_' and '-'", id)
	}
	return nil
}
