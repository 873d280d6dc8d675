package host

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/host/internal/agent"
	"github.com/flow/flow/host/internal/catalog"
	"github.com/flow/flow/host/internal/journal"
	"github.com/flow/flow/host/internal/redact"
	"github.com/flow/flow/host/internal/stage"
	"github.com/flow/flow/host/preview/publish"
	"github.com/flow/flow/host/workflow"
	"github.com/flow/flow/internal/gitenv"
	"github.com/flow/flow/internal/proc"
)

// A launcher gathers what a run needs, check by check, and records its launch.
type launcher struct {
	stage.Tools
	options    Options
	executable string
	owner      string

	variables []string
	producers []event.Plugin
	budget    *event.Budget
}

func newLauncher(folder journal.Folder, options Options) (*launcher, error) {
	executable, err := options.executable()
	if err != nil {
		return nil, err
	}
	l := &launcher{options: options, executable: executable, owner: owner(folder)}
	l.Env = gitenv.OwnRepository(os.Environ())
	l.Redactor = redact.New(redact.InEnvironment(l.Env)...)
	if options.Ask != nil {
		l.Ask = func(ctx context.Context, stage, text string, images []string) *event.Verdict {
			return options.Ask(ctx, Question{Stage: stage, Text: text, Images: images})
		}
	}
	l.Pool = proc.NewPool(executable, l.owner)
	if options.MaxCostUSD != nil {
		l.budget = &event.Budget{MaxCostUSD: *options.MaxCostUSD, Source: event.FromCommand}
	}
	return l, l.Pool.Warm()
}

// owner names a run to its processes, the same by whatever links its folder is reached.
func owner(folder journal.Folder) string {
	// A new run's folder, and those above it, may have yet to be made.
	for existing, rest := string(folder), ""; existing != "/"; existing = filepath.Dir(existing) {
		if resolved, err := filepath.EvalSymlinks(existing); err == nil {
			return filepath.Join(resolved, rest)
		}
		rest = filepath.Join(filepath.Base(existing), rest)
	}
	return string(folder)
}

// abandonOn cleans up if *err is set, and takes the secrets out of it.
func (l *launcher) abandonOn(err *error) {
	if *err == nil {
		return
	}
	if left := l.endProcesses(); left != nil {
		*err = errors.Join(*err, left)
	}
	// An error that holds no secret keeps its type.
	if clean := l.Redactor.Text((*err).Error()); clean != (*err).Error() {
		*err = errors.New(clean)
	}
}

// endProcesses returns an error if a producer leaves a process that cannot be ended.
func (l *launcher) endProcesses() error {
	defer l.Pool.Close()
	if l.Publisher == nil {
		return nil
	}
	return l.Publisher.Close()
}

func (l *launcher) killProcesses() {
	l.Pool.Kill()
	if l.Publisher != nil {
		l.Publisher.Kill()
	}
}

func (l *launcher) bind(w *workflow.Workflow, input map[string]workflow.Given) (err error) {
	l.Binding, err = w.Bind(input)
	l.Publisher = publish.New(publish.Config{
		Executable: l.executable,
		Owner:      l.owner,
		Wanted:     l.Binding.Plan.Plugins,
		Redact:     l.Redactor.Text,
	})
	for name, text := range l.Binding.Plan.Secrets {
		l.Redactor.Add(redact.Secret{Name: name, Value: text})
	}
	if l.budget == nil && l.Binding.MaxCostUSD != nil {
		l.budget = &event.Budget{MaxCostUSD: *l.Binding.MaxCostUSD, Source: event.FromWorkflow}
	}
	return err
}

func (l *launcher) checkPlugins(ctx context.Context, dir string) (err error) {
	checker := agent.Checker{Pool: l.Pool, Executable: l.executable, Dir: dir}
	producersErr := make(chan error, 1)
	go func() { producersErr <- l.checkProducers(ctx, dir) }()
	l.Runtimes, err = checker.Check(ctx, l.Binding.Plan, l.budget != nil)
	err = errors.Join(err, <-producersErr)
	variables, credentials := l.Runtimes.Variables()
	l.variables = variables
	l.Redactor.Add(credentials...)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// checkProducers leaves each producer running, and its tool warm.
func (l *launcher) checkProducers(ctx context.Context, dir string) error {
	for _, settings := range l.Binding.Plan.Previews {
		request := publish.Request{
			Project:    filepath.Join(dir, "project"), // the run may have yet to make it
			Producer:   settings.Producer,
			Recipe:     settings.Recipe,
			Options:    settings.Options,
			OptionsDir: settings.OptionsDir,
		}
		name := catalog.ProducerPrefix + settings.Producer
		checked, err := l.Publisher.Check(ctx, request, settings.Deferred...)
		if err != nil {
			return settings.Blame(err)
		}
		if !slices.ContainsFunc(l.producers, func(p event.Plugin) bool { return p.Name == name }) {
			l.producers = append(l.producers, event.Plugin{
				Name: name, Version: checked.Description.Version, Path: checked.Path,
				Tool: checked.Description.Tool.Name, ToolVersion: checked.Health.ToolVersion, Warnings: checked.Health.Warnings,
			})
		}
	}
	return nil
}

// record returns what every launch records, the first and those of resumes alike.
func (l *launcher) record(id, dir string) *event.Launch {
	w := l.Binding.Workflow
	hostname, _ := os.Hostname() // it is only for people to read
	launch := &event.Launch{
		Format:      event.Format,
		FlowVersion: Version,
		ID:          id,
		Workflow:    w.Name,
		Labels:      map[string]string{},
		Dir:         dir,
		Machine:     event.Machine{Host: hostname, OS: runtime.GOOS, Arch: runtime.GOARCH, PID: os.Getpid()},
		Budget:      l.budget,
		Runtimes:    l.Runtimes.Records(l.Redactor),
		Producers:   l.producers,
		Variables:   l.variables,
		First:       w.First().Name,
		Bounds:      l.Binding.Bounds,
	}
	if len(w.Inputs) > 0 {
		text, _ := event.Value{JSON: l.Binding.Input[w.Inputs[0].Name]}.Text() // only a string says much
		firstLine, _, _ := strings.Cut(strings.TrimSpace(l.Redactor.Text(text)), "\n")
		launch.Subject = l.Redactor.Clip(strings.TrimSpace(firstLine), 100)
	}
	for name, text := range l.options.Labels {
		launch.Labels[name] = l.Redactor.Text(text)
	}
	for _, step := range w.Steps {
		launch.Steps = append(launch.Steps, event.Step(step))
	}
	return launch
}

func (l *launcher) launchNew(id, dir string) (err error) {
	launch := l.record(id, dir)
	if launch.Source, err = l.Journal.StoreSource(l.Binding.Plan.Snapshot); err != nil {
		return err
	}
	if launch.Data, err = l.store(l.Binding.Data); err != nil {
		return err
	}
	return l.launch(launch)
}

// launch adds the input to a launch event, and records it.
func (l *launcher) launch(launch *event.Launch) (err error) {
	if launch.Input, err = l.store(l.Binding.Input); err != nil {
		return err
	}
	for _, data := range l.Binding.Input {
		launch.Redacted = append(launch.Redacted, l.Redactor.NamesIn(data)...)
	}
	l.Journal.OnEvent = l.options.OnEvent
	return l.Journal.Record("", launch)
}

func (l *launcher) store(values map[string]json.RawMessage) (_ map[string]event.Value, err error) {
	stored := map[string]event.Value{}
	for name, data := range values {
		if stored[name], err = l.Journal.StoreJSON(l.Redactor.JSON(data)); err != nil {
			return nil, err
		}
	}
	return stored, nil
}
