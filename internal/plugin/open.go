package plugin

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/flow/flow/internal/gitenv"
	"github.com/flow/flow/internal/plugin/launch"
	"github.com/flow/flow/internal/proc"
	"github.com/flow/flow/internal/version"
	"github.com/flow/flow/sdk"
)

// The kinds of plugin.
const (
	Runtime  = "runtime"
	Producer = "producer"
)

// ProducerPrefix and a producer's name make its plugin's.
const ProducerPrefix = launch.ProducerPrefix

// A Problem is why a plugin cannot be used, and what to do about it.
type Problem struct{ Cause, Remedy string }

func (p *Problem) Error() string { return strings.TrimSpace(p.Cause + "\n" + p.Remedy) }

// Described is a plugin that has said what it is.
type Described struct {
	Plugin
	Description launch.Description
}

// WithCheckTimeout bounds the time in which a plugin must start and finish its checks.
func WithCheckTimeout(ctx context.Context, name string) (context.Context, context.CancelFunc) {
	const timeout = time.Minute
	return proc.WithAwakeTimeout(ctx, timeout,
		fmt.Errorf("plugin %s did not finish its check in %v; see whether its tool works by itself", name, timeout))
}

// Open finds and starts a plugin, and has it describe itself. It must fit this flow, and any kind that is given.
func Open(ctx context.Context, pool *proc.Pool, wanted Query, kind string) (Described, *launch.Plugin, error) {
	found, err := Find(wanted)
	if err != nil {
		return Described{}, nil, err
	}
	return found.Open(ctx, pool, kind)
}

// Open is the package's Open, for a plugin that has been found.
func (p Plugin) Open(ctx context.Context, pool *proc.Pool, kind string) (Described, *launch.Plugin, error) {
	d, name := Described{Plugin: p}, p.Name
	running, err := d.Start(ctx, pool, gitenv.OwnRepository(os.Environ()), nil)
	if err != nil {
		return d, nil, err
	}
	if d.Description, err = running.Describe(ctx); err == nil {
		err = require("flow", version.Flow, d.Description.FlowVersion, "plugin "+name, "install versions that go together")
	}
	if err == nil && kind != "" && d.Description.Kind != kind {
		err = fmt.Errorf("plugin %s is a %s, not a %s", name, d.Description.Kind, kind)
	}
	if err != nil {
		running.Close()
		return d, nil, err
	}
	return d, running, nil
}

const changeBlock = "install a version that fits, or change the workflow's plugin block"

// Require holds the plugin's version to a workflow's constraint.
func (d Described) Require(constraint string) error {
	return require("plugin "+d.Name, d.Description.Version, constraint, "the workflow", changeBlock)
}

// Verdict says why the tool cannot be used. Its version comes before its other problems, which an upgrade may cure.
func (d Described) Verdict(health sdk.Health, workflowsConstraint string) error {
	if tool := d.Description.Tool; health.ToolVersion != "" || health.Status == sdk.Ready {
		name := cmp.Or(tool.Name, "its tool")
		err := cmp.Or(
			require(name, health.ToolVersion, tool.Version, "plugin "+d.Name, "upgrade it: "+tool.Install),
			require(name, health.ToolVersion, workflowsConstraint, "the workflow", changeBlock),
		)
		if err != nil {
			return err
		}
	}
	if health.Status != sdk.Ready {
		return &Problem{fmt.Sprintf("plugin %s: %s", d.Name, health.Problem), health.Remedy}
	}
	return nil
}

func require(what, have, constraint, whose, remedy string) error {
	ok, err := version.Satisfies(have, constraint)
	if err != nil {
		return fmt.Errorf("%s needs %s %s, which cannot be checked: %w", whose, what, constraint, err)
	}
	if !ok {
		return &Problem{fmt.Sprintf("%s needs %s %s, and this is %s", whose, what, constraint, have), remedy}
	}
	return nil
}
