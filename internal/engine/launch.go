package engine

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"runtime"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/engine/journal"
	"github.com/flow/flow/internal/engine/redact"
	"github.com/flow/flow/internal/engine/state"
	"github.com/flow/flow/internal/version"
)

// Launch makes the folder of a new run that works in dir, and records its launch. After an error there is no folder.
func (l *Launcher) Launch(dir string) (err error) {
	l.tools.Secrets.Add(redact.InDirectory(dir)...)
	if err := l.create(); err != nil {
		return err
	}
	defer func() {
		if err != nil {
			l.Journal.Discard()
		}
	}()
	launch := &event.Launch{Dir: dir, Data: map[string]event.Value{}, Labels: map[string]string{}}
	if here, _ := os.Getwd(); here != dir { // it only helps to find the run again
		launch.StartedFrom = here
	}
	for name, data := range l.Binding.Data {
		launch.Data[name] = event.Value{JSON: data}
	}
	if launch.Source, err = l.Journal.StoreSource(l.Binding.Plan.Snapshot); err != nil {
		return err
	}
	return l.record(launch)
}

func (l *Launcher) create() (err error) {
	if l.Journal, err = journal.Create(l.folder, l.tools.Secrets); errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("there is a run %s already; choose another id", l.folder.ID())
	} else if err != nil {
		return fmt.Errorf("cannot make the run's folder; name another place with --runs-dir: %w", err)
	}
	return nil
}

// LaunchAgain records another launch of an opened run, with this data. It is the first change to the run's folder.
func (l *Launcher) LaunchAgain(resume event.Resume, data map[string]event.Value) (err error) {
	if err := l.Journal.Repair(); err != nil {
		return err
	}
	if err := l.Journal.TakeMessages(true); err != nil { // which a crash has left
		return err
	}
	launch := &event.Launch{Resume: &resume, Data: data, Labels: map[string]string{}}
	l.Journal.View(func(s *state.State) {
		launch.Dir, launch.StartedFrom, launch.Source = s.Launch.Dir, s.Launch.StartedFrom, s.Launch.Source
		maps.Copy(launch.Labels, s.Launch.Labels)
	})
	if resume.Reloaded {
		if launch.Source, err = l.Journal.StoreSource(l.Binding.Plan.Snapshot); err != nil {
			return err
		}
	}
	return l.record(launch)
}

// record adds what every launch has, the first and the later ones alike, and records it.
func (l *Launcher) record(launch *event.Launch) (err error) {
	w := l.Binding.Workflow
	hostname, _ := os.Hostname() // it is only for people to read
	launch.Format, launch.FlowVersion, launch.ID = event.Format, version.Flow, l.folder.ID()
	launch.Machine = event.Machine{Host: hostname, OS: runtime.GOOS, Arch: runtime.GOARCH, PID: os.Getpid()}
	launch.Workflow, launch.First, launch.Bounds = w.Name, w.First().Name, l.Binding.Bounds
	if l.Budget != (event.Budget{}) {
		launch.Budget = new(l.Budget)
	}
	launch.Runtimes, launch.Producers, launch.Variables = l.runtimes.Records(), l.producers, l.variables
	launch.Secrets = l.tools.Secrets.DeclaredNames()
	maps.Copy(launch.Labels, l.options.Labels)
	for _, step := range w.Steps {
		launch.Steps = append(launch.Steps, event.Step(step))
	}
	if len(w.Inputs) > 0 {
		launch.Subject, _ = event.Value{JSON: l.Binding.Input[w.Inputs[0].Name]}.Text() // only a string says much
	}

	if launch.Data, err = l.Journal.StoreAll(launch.Data); err != nil {
		return err
	}
	launch.Input = map[string]event.Value{}
	for name, data := range l.Binding.Input {
		stored, redacted, err := l.Journal.Keep(data)
		if err != nil {
			return err
		}
		launch.Input[name], launch.Redacted = stored, append(launch.Redacted, redacted...)
	}
	l.Journal.OnEvent = l.options.OnEvent
	return l.Journal.Record("", launch)
}
