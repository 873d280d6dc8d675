package fleet

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/flow/flow/host"
	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/filelock"
)

// WorkerOptions say how a machine takes part.
type WorkerOptions struct {
	Queue      string
	Dir        string // absolute; holds the worker's name, its runs and their checkouts
	MaxRuns    int
	Executable string            // flow
	Notify     string            // a shell command, or empty
	Log        func(line string) // safe for concurrent use
}

// A Worker takes runs, and keeps them in its folder.
type Worker struct {
	WorkerOptions
	Name string

	lock    filelock.Lock
	history host.History
	slots   *slots

	mu   sync.Mutex
	jobs map[string]*job // the latest of each run, by its id
}

// NewWorker takes a folder for as long as the process lives. Its name is in the folder, and goes where that goes.
func NewWorker(options WorkerOptions) (_ *Worker, err error) {
	w := &Worker{WorkerOptions: options, slots: newSlots(options.MaxRuns), jobs: map[string]*job{}}
	if err := os.MkdirAll(filepath.Join(w.Dir, "checkouts"), 0o700); err != nil {
		return nil, err
	}
	if w.lock, err = filelock.Try(filepath.Join(w.Dir, "name")); errors.Is(err, filelock.ErrHeld) {
		return nil, fmt.Errorf("another worker is using %s; give this one its own --dir", w.Dir)
	} else if err != nil {
		return nil, err
	}
	name, err := io.ReadAll(w.lock)
	if w.Name = strings.TrimSpace(string(name)); w.Name == "" && err == nil {
		machine, _ := os.Hostname() // it is only for people to read
		w.Name = machine + "-" + strings.ToLower(rand.Text()[:6])
		_, err = fmt.Fprintln(w.lock, w.Name)
		err = cmp.Or(err, w.lock.Sync())
	}
	if err != nil {
		return nil, err
	}
	w.history, err = host.OpenHistory(w.RunsDir())
	return w, err
}

// RunsDir is where flow's own commands find the worker's runs.
func (w *Worker) RunsDir() string { return filepath.Join(w.Dir, "runs") }

// Serve works until ctx ends. It leaves its runs as they are, for the process to take
// with it: to stop them would fail them, and only a run that has crashed is resumed unasked.
func (w *Worker) Serve(ctx context.Context, c client.Client) error {
	const plenty = 1000
	tasks, err := worker.NewFixedSizeSlotSupplier(plenty)
	if err != nil {
		return err
	}
	tuner, err := worker.NewCompositeTuner(worker.CompositeTunerOptions{
		ActivitySlotSupplier: w.slots,
		WorkflowSlotSupplier: tasks, LocalActivitySlotSupplier: tasks, NexusSlotSupplier: tasks,
		SessionActivitySlotSupplier: tasks,
	})
	if err != nil {
		return err
	}
	fatal := make(chan error, 2)
	options := worker.Options{
		Identity: w.Name, WorkerStopTimeout: time.Second, MaxHeartbeatThrottleInterval: time.Second,
		OnFatalError: func(err error) { fatal <- err },
	}
	sharedOptions, ownOptions := options, options
	sharedOptions.Tuner, ownOptions.DisableWorkflowWorker = tuner, true

	shared, own := worker.New(c, w.Queue, sharedOptions), worker.New(c, workerQueue(w.Name), ownOptions)
	shared.RegisterWorkflowWithOptions(conduct, workflow.RegisterOptions{Name: runWorkflow})
	shared.RegisterActivityWithOptions(w.claim, activity.RegisterOptions{Name: claimActivity})
	own.RegisterActivityWithOptions(w.drive, activity.RegisterOptions{Name: driveActivity})

	if err := w.expectCrashedRuns(); err != nil {
		return err
	}
	for _, part := range []worker.Worker{own, shared} {
		if err := part.Start(); err != nil {
			return err
		}
		defer part.Stop()
	}
	select {
	case <-ctx.Done():
		return nil
	case err := <-fatal:
		return err
	}
}

// expectCrashedRuns keeps room for the runs that are about to be retried, which no other worker could take.
func (w *Worker) expectCrashedRuns() error {
	runs, _, err := w.history.List("")
	for _, run := range runs {
		if run.Status == event.Crashed {
			w.slots.promise(run.ID)
		}
	}
	return err
}
