// Package engine launches runs. A [Launcher] gathers what a run needs, check by
// check, records the launch, and sets the runner going. Whether a run may be
// started, resumed or answered is for package host to say.
package engine

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/engine/agent"
	"github.com/flow/flow/internal/engine/checkpoint"
	"github.com/flow/flow/internal/engine/confine"
	"github.com/flow/flow/internal/engine/fork"
	"github.com/flow/flow/internal/engine/journal"
	"github.com/flow/flow/internal/engine/redact"
	"github.com/flow/flow/internal/engine/runner"
	"github.com/flow/flow/internal/engine/stage"
	"github.com/flow/flow/internal/engine/state"
	"github.com/flow/flow/internal/gitenv"
	"github.com/flow/flow/internal/lang/eval"
	"github.com/flow/flow/internal/preview/publish"
	"github.com/flow/flow/internal/proc"
	"github.com/flow/flow/internal/proc/guard"
)

// Options are what the engine needs to know of whoever launches a run.
type Options struct {
	Executable string // the absolute path of the flow program
	Labels     map[string]string
	OnEvent    func(event.Event)
	Ask        runner.Asker
	Test       runner.Test
	Env        []string // for the stages; nil means this process's own
}

// A Launcher prepares one launch of a run. It must end with a call that returns a [Run], or with [Launcher.AbandonOn].
type Launcher struct {
	// Budget has the command's limits. [Launcher.Bind] adds the workflow's for those that it lacks.
	Budget  event.Budget
	Binding *eval.Binding
	Journal *journal.Journal

	options   Options
	folder    journal.Folder
	tools     stage.Tools
	runtimes  agent.Runtimes
	producers []event.Plugin
	variables []string
}

// NewLauncher starts nothing, and changes nothing in the run's folder.
func NewLauncher(folder journal.Folder, options Options) *Launcher {
	if options.Env == nil {
		options.Env = os.Environ()
	}
	return &Launcher{options: options, folder: folder, tools: stage.Tools{
		Env:     gitenv.OwnRepository(options.Env),
		Secrets: redact.New(redact.InEnvironment(options.Env)...),
		Pool:    proc.NewPool(options.Executable, owner(folder)),
	}}
}

// Open locks and reads a run that exists.
func (l *Launcher) Open() (err error) {
	if l.Journal, err = journal.Open(l.folder, l.tools.Secrets); err != nil {
		return err
	}
	l.LearnSecrets(l.folder)
	return nil
}

// EndLeftovers ends what is left of the processes of a run that is not running, and counts them.
// It then puts back what the confined ones among them were not to change.
func EndLeftovers(folder journal.Folder) (int, error) {
	ended, err := proc.Sweep(owner(folder))
	return ended, errors.Join(err, guard.FinishAll(folder.GuardDir()))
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

// AbandonOn cleans up if *err is set, and takes the secrets out of it.
func (l *Launcher) AbandonOn(err *error) {
	if *err == nil {
		return
	}
	if left := l.endProcesses(); left != nil {
		*err = errors.Join(*err, left)
	}
	if l.Journal != nil {
		l.Journal.Close()
	}
	// An error that holds no secret keeps its type.
	if clean := l.tools.Secrets.Text((*err).Error()); clean != (*err).Error() {
		*err = errors.New(clean)
	}
}

// endProcesses returns an error if a producer leaves a process that cannot be ended.
func (l *Launcher) endProcesses() error {
	defer l.tools.Pool.Close()
	if l.tools.Checkpoints != nil {
		l.tools.Checkpoints.Close()
	}
	if l.tools.Publisher == nil {
		return nil
	}
	return l.tools.Publisher.Close()
}

// Bind gives the workflow its input, and checks all that the input settles.
func (l *Launcher) Bind(w *eval.Workflow, input map[string]eval.Given) (err error) {
	l.tools.Pool.TouchWhenOrphaned(checkpoint.LeasePath(l.folder))
	if err := l.tools.Pool.Warm(); err != nil { // a keeper boots while the workflow is bound
		return err
	}
	l.Binding, err = w.Bind(input)
	l.tools.Publisher = publish.New(publish.Config{
		Executable: l.options.Executable,
		Owner:      owner(l.folder),
		Wanted:     l.Binding.Plan.Plugins,
		Redact:     l.tools.Secrets.Text,
	})
	for name, text := range l.Binding.Plan.Secrets {
		l.tools.Secrets.Add(redact.Secret{Name: name, Value: text})
	}
	if limit := l.Binding.MaxCostUSD; limit != nil && l.Budget.MaxCostUSD == 0 {
		l.Budget.MaxCostUSD, l.Budget.Source = *limit, event.FromWorkflow
	}
	if limit := l.Binding.MaxTokens; limit != nil && l.Budget.MaxTokens == 0 {
		l.Budget.MaxTokens, l.Budget.TokensSource = int64(*limit), event.FromWorkflow
	}
	return err
}

// CheckResume makes the workflow's resume checks, which see data as given.
func (l *Launcher) CheckResume(ctx context.Context, data map[string]event.Value, reloading bool) error {
	return l.runner().CheckResume(ctx, data, reloading)
}

// EndScope returns what expressions see of the run once it has ended.
func (l *Launcher) EndScope() *eval.Scope { return l.runner().EndScope() }

// Pool runs programs as part of the run.
func (l *Launcher) Pool() *proc.Pool { return l.tools.Pool }

func (l *Launcher) runner() runner.Run {
	if l.Binding != nil && l.tools.Checkpoints == nil {
		var hasEntered bool // as it may have before a reload
		l.Journal.View(func(s *state.State) { hasEntered = len(s.Checkouts) > 0 })
		if needs := l.Binding.Plan.Git; needs.Checkpoints || hasEntered {
			l.tools.Checkpoints = checkpoint.NewRecorder(l.Journal, l.tools.Env, l.tools.Secrets.FindForms,
				needs.RepositoryFor != "")
		}
	}
	tools := l.tools
	l.Journal.View(func(s *state.State) {
		if s.ForkOf != nil {
			tools.BranchSuffix = fork.Suffix(l.folder.ID())
		}
	})
	tools.Files, tools.Confiner = l.Journal, confine.New(l.Journal, l.runtimes.ProjectFiles())
	tools.Agents = &agent.Caller{
		Journal: l.Journal, Pool: tools.Pool, Runtimes: l.runtimes, Confiner: tools.Confiner,
		Executable: l.options.Executable, Rest: runner.Rest, Secrets: tools.Secrets,
	}
	return runner.Run{Binding: l.Binding, Journal: l.Journal, Tools: &tools, Ask: l.options.Ask, Test: l.options.Test}
}
