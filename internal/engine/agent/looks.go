package agent

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/lang/eval"
	"github.com/flow/flow/internal/mcp"
	"github.com/flow/flow/internal/plugin/launch"
	"github.com/flow/flow/internal/preview"
	"github.com/flow/flow/internal/preview/publish"
	"github.com/flow/flow/sdk"
)

// looks serves the tool preview for one call, and records each use of it.
type looks struct {
	call   *listener
	server *mcp.Listener // nil if the agent has no such tool
	active atomic.Int32

	mu   sync.Mutex
	made []event.Activity
}

// offerLooks adds the tool to a request, if the task asks for it and the runtime can take it.
func (l *listener) offerLooks(ctx context.Context, plugin *launch.Plugin, request *sdk.Request) (*looks, error) {
	ls, previews := &looks{call: l}, l.task.Previews
	if previews == nil || !l.caller.Runtimes[l.task.Agent.Runtime].Description.Capabilities.MCP {
		return ls, nil
	}
	// A CLI may start its servers in the sandbox of its commands, where only their own folder's sockets can be reached.
	dir := plugin.CommandsTempDir()
	flow, err := plugin.ProvideFlow(request.Writable, l.caller.Executable)
	if err = errors.Join(err, os.MkdirAll(dir, 0o700)); err == nil {
		server := &mcp.Server{
			// Codex shows its model only this, until that searches for the tool.
			Instructions: "Its tool preview renders your work and shows you the pictures. Use it after each change.",
			Tools:        []mcp.Tool{previews.Tool(ls.look)},
		}
		ls.server, err = server.Listen(ctx, filepath.Join(dir, ".previews"))
	}
	if err != nil {
		return nil, fmt.Errorf("cannot give the agent the tool preview: %w", err)
	}
	client := ls.server.Client(eval.PreviewsServer, flow)
	client.Timeout = publish.DefaultTimeout + time.Minute // so that the agent hears flow's reason, and not the CLI's
	request.MCPServers = append(request.MCPServers, client)
	return ls, nil
}

func (ls *looks) underWay() bool { return ls.active.Load() > 0 }

// close ends the looks that are under way, so that none is recorded after its call's end. It returns all of them.
func (ls *looks) close() []event.Activity {
	if ls.server != nil {
		ls.server.Close()
	}
	return ls.made
}

func (ls *looks) look(ctx context.Context, asked mcp.Look) (*preview.Bundle, error) {
	ls.active.Add(1)
	defer ls.active.Add(-1)
	caller := ls.call.caller
	caller.starting.Lock() // The call took its number after the server had started.
	call := ls.call.record.Call
	caller.starting.Unlock()
	activity := &event.Activity{Call: call, Kind: event.Looked, Text: publish.HideInURLs(asked.Project)}
	bundle, err := ls.push(ctx, call, asked)
	if err == nil {
		activity.Output = bundle.Summary.Headline
		activity.Bundle, err = filepath.Rel(string(caller.Journal.Folder), bundle.Dir)
	}
	if err != nil {
		if ctx.Err() != nil {
			err = errors.Join(errors.New("the agent stopped waiting for it"), err)
		}
		err = errors.New(caller.Secrets.Text(err.Error()))
		activity.Output, activity.Failed = err.Error(), true
	}
	ls.mu.Lock()
	defer ls.mu.Unlock()
	ls.call.note(activity)
	ls.made = append(ls.made, *activity)
	return bundle, err
}

// push adds a step to the project's session, which is also that of a preview stage for the same file and recipe.
func (ls *looks) push(ctx context.Context, call int, asked mcp.Look) (*preview.Bundle, error) {
	task := ls.call.task
	request, err := task.Previews.Request(asked)
	if err != nil {
		return nil, err
	}
	request.Command = fmt.Sprintf("a look by agent %q (flow show %s --call %d)",
		task.Path, ls.call.caller.Journal.ID(), call)
	pushed, err := task.Previews.Publisher.PushHere(ctx, publish.Push{
		Request: request, Started: time.Now(), StageLabel: task.Path, Series: task.Path,
		Note: asked.Note, AgentCalls: []int{call},
	})
	if err != nil {
		return nil, err
	}
	return preview.OpenBundle(pushed.Step.BundleDir)
}
