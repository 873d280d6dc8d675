package codex

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flow/flow/sdk"
)

// An obstacle is a problem with a known remedy.
type obstacle struct {
	problem error
	remedy  string
}

func (o *obstacle) Error() string { return o.problem.Error() + ": " + o.remedy }
func (o *obstacle) Unwrap() error { return o.problem }

func badSetting(format string, args ...any) error {
	return &obstacle{problem: fmt.Errorf(format, args...), remedy: "change the agent's settings in the workflow"}
}

// Check implements [sdk.Plugin].
func (Runtime) Check(ctx context.Context, settings sdk.Settings) (sdk.Health, error) {
	return settings.CheckToolAnd(ctx, tool, func() sdk.Health {
		health := sdk.Health{Status: sdk.Ready}
		err := probe(ctx, settings, &health)
		if o, ok := errors.AsType[*obstacle](err); ok {
			health.Status, health.Problem, health.Remedy = sdk.Unusable, o.problem.Error(), o.remedy
		} else if err != nil {
			health.Status, health.Problem, health.Remedy = sdk.Unusable, err.Error(), "run `codex doctor`"
		}
		return health
	})
}

// probe fills in health from a CLI that opens no thread, and so starts no hook or MCP server.
func probe(ctx context.Context, settings sdk.Settings, health *sdk.Health) error {
	s, err := connect(ctx, settings, nil, func(sdk.RPCMessage) any { return nil })
	if err != nil {
		return err
	}
	defer s.Close()
	m, err := s.readMachine(ctx, settings.Dir)
	if err != nil {
		return err
	}
	health.Variables, health.Model = m.variables(settings), cmp.Or(settings.Model, m.Model)

	p, invalid := newProfile(settings)
	if err := cmp.Or(s.signIn(ctx, settings, m), checkRepository(p.Dir), invalid); err != nil {
		return err
	}
	if _, err := s.loadSkills(ctx, p.Skills); err != nil {
		return err
	}
	if health.Model == "" || p.Effort != "" {
		if health.Model, err = s.checkModel(ctx, health.Model, p.Effort); err != nil {
			return err
		}
	}
	if p.Access != sdk.Full {
		err = s.checkSandbox(ctx)
		health.Sandboxed = err == nil
	}
	return err
}

// checkRepository keeps the rule of `codex exec`, that unattended work can be seen and undone.
func checkRepository(dir string) error {
	at, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return err
	}
	for ; ; at = filepath.Dir(at) {
		// An empty .git folder is a placeholder that Codex's sandbox has left behind.
		if git := filepath.Join(at, ".git"); isFile(git) || isFile(filepath.Join(git, "HEAD")) {
			return nil
		}
		if at == filepath.Dir(at) {
			return &obstacle{
				problem: fmt.Errorf("codex works only in a Git repository, and %s is not in one", dir),
				remedy:  "run `git init` there, or choose another directory with --dir",
			}
		}
	}
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

// checkModel returns the model, or the default one, unless Codex knows that it lacks the effort.
func (s *server) checkModel(ctx context.Context, name, effort string) (string, error) {
	var catalog struct {
		Data []struct {
			Model                     string
			IsDefault                 bool
			SupportedReasoningEfforts []struct{ ReasoningEffort string }
		}
	}
	if err := s.Call(ctx, "model/list", object{"includeHidden": true}, &catalog); err != nil {
		return name, err
	}
	for _, model := range catalog.Data {
		if model.Model != name && (name != "" || !model.IsDefault) {
			continue
		}
		var efforts []string
		for _, supported := range model.SupportedReasoningEfforts {
			efforts = append(efforts, supported.ReasoningEffort)
		}
		// The catalog leaves out the lowest efforts even where the API takes them.
		if len(efforts) > 0 && !slices.Contains(append([]string{"", "none", "minimal"}, efforts...), effort) {
			return name, badSetting("%s has no effort %q, only %s", model.Model, effort, strings.Join(efforts, ", "))
		}
		return model.Model, nil
	}
	return name, nil
}

// checkSandbox is needed because without a sandbox every command fails, and the turn still succeeds.
func (s *server) checkSandbox(ctx context.Context) error {
	var ran struct {
		ExitCode int
		Stderr   string
	}
	err := s.Call(ctx, "command/exec", object{
		"command": []string{"/bin/sh", "-c", ":"}, "sandboxPolicy": object{"type": "readOnly"},
	}, &ran)
	if err == nil && ran.ExitCode == 0 {
		return nil
	}
	return &obstacle{
		problem: fmt.Errorf("codex's sandbox does not work here: %w", cmp.Or(err, errors.New(strings.TrimSpace(ran.Stderr)))),
		remedy:  `on Linux, install bubblewrap and allow user namespaces; inside another sandbox, use access "full"`,
	}
}
