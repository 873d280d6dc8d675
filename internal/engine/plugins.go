package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/engine/agent"
	"github.com/flow/flow/internal/engine/confine"
	"github.com/flow/flow/internal/plugin"
	"github.com/flow/flow/internal/preview/publish"
)

// CheckPlugins checks the runtimes and the producers that the run can come to need, side by side.
func (l *Launcher) CheckPlugins(ctx context.Context, dir string) (err error) {
	checker := agent.Checker{Pool: l.tools.Pool, Executable: l.options.Executable, Dir: dir, Memory: l.folder.ChecksDir()}
	producersErr := make(chan error, 1)
	go func() { producersErr <- l.checkProducers(ctx, dir) }()
	l.runtimes, err = checker.Check(ctx, l.Binding.Plan, l.Budget)
	err = cmp.Or(errors.Join(err, <-producersErr), l.checkSandbox(dir))
	variables, credentials := l.runtimes.Variables()
	l.variables = variables
	l.tools.Secrets.Add(credentials...)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// checkSandbox refuses a run that could not be confined as its workflow asks.
func (l *Launcher) checkSandbox(dir string) error {
	plan := l.Binding.Plan
	var requests []confine.Request
	for _, block := range plan.Confined {
		if err := confine.Available(fmt.Sprintf("access %q on %s", block.Access, block.Name)); err != nil {
			return err
		}
		requests = append(requests, confine.Request{Access: block.Access, Writable: block.Writable})
	}
	for _, settings := range plan.Agents {
		requests = append(requests, confine.Request{Access: settings.Access, Writable: settings.Writable})
	}
	for _, request := range requests {
		if request.Dir, request.Env = dir, l.tools.Env; plan.Git.Worktrees || plan.Git.Moves {
			request.Dir = l.folder.WorktreesDir() // The stage is checked again once it is known where it works.
		}
		if err := request.Check(l.folder); err != nil {
			return err
		}
	}
	return nil
}

// checkProducers leaves each producer running, and its tool warm.
func (l *Launcher) checkProducers(ctx context.Context, dir string) error {
	l.tools.Offers = map[string]publish.Offer{}
	for _, settings := range l.Binding.Plan.Previews {
		request := publish.Request{
			Project:    filepath.Join(dir, "project"), // the run may have yet to make it
			Producer:   settings.Producer,
			Recipe:     settings.Recipe,
			Options:    settings.Options,
			OptionsDir: settings.OptionsDir,
		}
		name := plugin.ProducerPrefix + settings.Producer
		checked, err := l.tools.Publisher.Check(ctx, request, settings.Deferred...)
		if err != nil {
			return settings.Blame(err)
		}
		l.tools.Offers[settings.Producer] = checked.Offer
		if !slices.ContainsFunc(l.producers, func(p event.Plugin) bool { return p.Name == name }) {
			l.producers = append(l.producers, event.Plugin{
				Name: name, Version: checked.Description.Version, Path: checked.Path,
				Tool: checked.Description.Tool.Name, ToolVersion: checked.Health.ToolVersion, Warnings: checked.Health.Warnings,
			})
		}
	}
	return nil
}
