package host

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/flow/flow/host/internal/journal"
	"github.com/flow/flow/host/internal/redact"
	"github.com/flow/flow/host/internal/runner"
	"github.com/flow/flow/host/internal/stage"
	"github.com/flow/flow/host/workflow"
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
	id := cmp.Or(options.ID, strings.ToLower(rand.Text()[:10]))
	if err := checkID(id); err != nil {
		return nil, err
	}
	runs, err := runsDir(options.RunsDir)
	if err != nil {
		return nil, err
	}
	folder := journal.Folder(filepath.Join(runs, id))

	l, err := newLauncher(folder, options.Options)
	if err != nil {
		return nil, err
	}
	defer l.abandonOn(&err)
	l.Redactor.Add(redact.InDirectory(dir)...)
	if err := l.bind(w, options.Input); err != nil {
		return nil, err
	}
	if err := l.checkPlugins(ctx, dir); err != nil {
		return nil, err
	}

	if l.Journal, err = journal.Create(folder); errors.Is(err, fs.ErrExist) {
		return nil, fmt.Errorf("there is a run %s already; choose another id", id)
	} else if err != nil {
		return nil, fmt.Errorf("cannot make the run's folder; name another place with --runs-dir: %w", err)
	}
	if err := l.launchNew(id, dir); err != nil {
		l.Journal.Discard()
		return nil, err
	}
	return l.run(ctx, runner.Run), nil
}

func checkID(id string) error {
	if id == "last" || !regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]*$`).MatchString(id) || len(id) > 128 {
		return fmt.Errorf("%q cannot be a run's id, which holds up to 128 letters, digits, '.', '_' and '-'", id)
	}
	return nil
}
