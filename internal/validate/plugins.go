package validate

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"

	"github.com/flow/flow/internal/lang/check"
	"github.com/flow/flow/internal/lang/config"
	"github.com/flow/flow/internal/plugin"
	"github.com/flow/flow/internal/proc"
	"github.com/flow/flow/sdk"
)

// ErrNotInstalled is the answer about a plugin that [Plugins.OnlyInstalled] keeps from being started.
var ErrNotInstalled = errors.New("an editor starts only the plugins that are bundled or installed, so this one's " +
	"settings are not checked here. Run flow validate, or install it with flow plugin install")

// Plugins asks plugins what they declare, and starts each only once. Several goroutines may use it.
type Plugins struct {
	// OnlyInstalled starts no plugin that merely lies on FLOW_PLUGIN_PATH, which may lead into a project.
	OnlyInstalled bool

	executable string
	pool       *proc.Pool
	mu         sync.Mutex
	answers    map[question]answer
}

// A question has the plugin's file in it, so that a plugin which has been installed meanwhile is asked anew.
type question struct{ name, version, file, kind string }

type answer struct {
	description sdk.Description
	err         error
}

// NewPlugins takes the absolute path of the flow program. The caller must call Close.
func NewPlugins(executable string) *Plugins {
	pool := proc.NewPool(executable, fmt.Sprint("validate ", os.Getpid()))
	return &Plugins{executable: executable, pool: pool, answers: map[question]answer{}}
}

// Close ends the processes that have been started.
func (p *Plugins) Close() { p.pool.Close() }

// Describer returns the plugins as the checks ask them. A question ends when the context does.
func (p *Plugins) Describer(ctx context.Context) check.Describer {
	return describer(func(name, kind string, wanted map[string]config.Plugin) (sdk.Description, error) {
		found, err := plugin.Find(plugin.Query{Name: name, Version: wanted[name].Version, Executable: p.executable})
		if err != nil {
			return sdk.Description{}, err
		}
		if p.OnlyInstalled && found.Path != "" && found.Receipt == nil {
			return sdk.Description{}, ErrNotInstalled
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		q := question{name, wanted[name].Version, found.File(), kind}
		if _, asked := p.answers[q]; !asked {
			p.answers[q] = p.ask(ctx, found, q)
		}
		return p.answers[q].description, p.answers[q].err
	})
}

func (p *Plugins) ask(ctx context.Context, found plugin.Plugin, q question) answer {
	ctx, cancel := plugin.WithCheckTimeout(ctx, q.name)
	defer cancel()
	described, running, err := found.Open(ctx, p.pool, q.kind)
	if err != nil {
		return answer{err: err}
	}
	defer running.Close()
	return answer{described.Description.Description, described.Require(q.version)}
}

type describer func(name, kind string, wanted map[string]config.Plugin) (sdk.Description, error)

func (d describer) Runtime(name string, wanted map[string]config.Plugin) (sdk.Description, error) {
	return d(name, plugin.Runtime, wanted)
}

func (d describer) Producer(name string, wanted map[string]config.Plugin) (sdk.Description, error) {
	return d(plugin.ProducerPrefix+name, plugin.Producer, wanted)
}
