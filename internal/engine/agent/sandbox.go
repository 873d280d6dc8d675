package agent

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/flow/flow/internal/engine/confine"
	"github.com/flow/flow/internal/lang/eval"
	"github.com/flow/flow/internal/plugin/launch"
	"github.com/flow/flow/internal/proc/sandbox"
	"github.com/flow/flow/sdk"
)

// checkSandbox refuses an agent that nothing would confine.
func (r *Runtime) checkSandbox(agent *eval.Settings, health sdk.Health) error {
	switch known := r.knows(agent.Access); {
	case agent.Access == sdk.Full:
		return nil
	case agent.Access == sdk.Read && known && !health.Sandboxed && !health.Lacks.ReadOnly:
		return nil // It has no tool that writes, so it can do without the sandbox if there is none.
	case !health.Sandboxed || !known:
		return confine.Available(fmt.Sprintf("access %q for %s in stage %q", agent.Access, r.Name, agent.Stage.Name))
	case len(agent.Writable) > 0 && (agent.Access == sdk.Read || !r.Description.Capabilities.Writable):
		return fmt.Errorf("%s has a sandbox of its own, which does not support writable in stage %q; leave that out",
			r.Name, agent.Stage.Name)
	}
	return nil
}

func (r *Runtime) knows(access sdk.Access) bool {
	return r.Description.Capabilities.AccessFor(access) == access
}

// ProjectFiles returns the settings in a project from which the runtimes' tools start programs.
func (runtimes Runtimes) ProjectFiles() (paths []string) {
	for _, r := range runtimes {
		for _, health := range r.health {
			paths = append(paths, health.ProjectFiles...)
		}
	}
	return slices.DeleteFunc(paths, func(path string) bool { return !filepath.IsLocal(path) })
}

// start starts the plugin for a call, as confined as the request's access demands, and tells the request of that.
//
// Where the tool has no sandbox, flow confines the whole plugin. That must be able to write to the tool's own folders,
// which hold its settings too. So if the runtime can, it also starts the agent's commands in a sandbox without them.
func (c *Caller) start(ctx context.Context, task *Task, request *sdk.Request) (*launch.Plugin, error) {
	runtime := c.Runtimes[task.Agent.Runtime]
	health := runtime.healthOf(task.Agent)
	asked := confine.Request{
		Stage: task.Path, Access: request.Access, Dir: request.Dir, Writable: request.Writable,
		Env: slices.Clone(task.Env),
	}
	for name, text := range request.Env {
		asked.Env = append(asked.Env, name+"="+text)
	}
	if request.Access == sdk.Write {
		asked.Needs = []string{request.FilesDir}
	}
	request.Named = asked.Named()
	confinement, err := c.Confiner.Plan(asked)
	if err != nil {
		return nil, err
	} else if confinement == nil {
		request.Writable = nil
		return runtime.Start(ctx, c.Pool, task.Env, nil)
	}

	commands, can := confinement.Policy, runtime.Description.Capabilities
	request.Access = can.AccessFor(request.Access)
	hasOwn := health.Sandboxed && request.Access != sdk.Full
	wraps := request.Access == sdk.Write && !hasOwn && can.Wrapper
	onlyReads := request.Access == sdk.Read && !health.Lacks.ReadOnly
	if hasOwn || wraps && !sandbox.Nests || onlyReads && sandbox.Probe() != nil {
		confinement.Policy = nil
	} else {
		// A CLI may get its key from a keyring's socket.
		confinement.Policy = &sandbox.Policy{
			Writable:  slices.Concat(commands.Writable, health.StatePaths),
			AnySocket: can.Wrapper && request.Access != sdk.Full,
		}
	}
	plugin, err := runtime.Start(ctx, c.Pool, task.Env, confinement)
	if err != nil {
		return nil, err
	}
	request.Writable = append(slices.Clip(commands.Writable), plugin.CommandsTempDir())
	if wraps {
		if request.Wrapper, err = plugin.WriteWrapper(&sandbox.Policy{Writable: request.Writable}, c.Executable); err != nil {
			plugin.Close()
			return nil, err
		}
	}
	return plugin, nil
}
