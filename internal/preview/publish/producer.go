package publish

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/flow/flow/internal/lang/eval"
	"github.com/flow/flow/internal/lang/suggest"
	"github.com/flow/flow/internal/lang/value"
	"github.com/flow/flow/internal/plugin"
	"github.com/flow/flow/internal/plugin/launch"
	"github.com/flow/flow/sdk"
)

type running = launch.Plugin

// A producer is a running plugin.
type producer struct {
	*running
	plugin.Described
	name    string // without the plugin's prefix
	recipes []sdk.Recipe

	health       sdk.Health // empty until it is checked
	installation installation
}

// An installation is a plugin and its tool as they are on this machine. Telling
// whether that has changed starts neither, which is what makes a cache hit quick.
type installation struct {
	Tool      string   `json:"tool"`
	ToolFiles []string `json:"tool_files"`
	Variables []string `json:"variables"`
	Digest    string   `json:"digest"`
}

func (i installation) digestNow(query plugin.Query) string {
	plugin, _ := plugin.Find(query)
	onPath, _ := exec.LookPath(i.Tool)
	parts := map[string]string{}
	for n, path := range append([]string{plugin.File(), onPath}, i.ToolFiles...) {
		s := stampOf(path)
		parts[fmt.Sprint(n)] = fmt.Sprint(s.inode, s.size, s.modified)
	}
	for _, name := range i.Variables {
		parts["$"+name] = os.Getenv(name)
	}
	return digest(parts)
}

func (p *Publisher) query(producer string) plugin.Query {
	name := plugin.ProducerPrefix + producer
	return plugin.Query{Name: name, Version: p.config.Wanted[name].Version, Executable: p.config.Executable}
}

// borrow returns the producer that [Publisher.choose] picks. It is the caller's alone until giveBack is called.
func (p *Publisher) borrow(ctx context.Context, name, project string) (_ *producer, giveBack func(), _ error) {
	if p.slots.Acquire(ctx, 1) != nil {
		return nil, nil, context.Cause(ctx)
	}
	chosen, err := p.choose(ctx, name, project)
	if err != nil {
		p.slots.Release(1)
		return nil, nil, err
	}
	return chosen, func() {
		p.putIdle(chosen)
		p.slots.Release(1)
	}, nil
}

// putIdle keeps a producer for later. One that has started its tool is used before one that has not.
func (p *Publisher) putIdle(unused *producer) {
	p.mu.Lock()
	defer p.mu.Unlock()
	idle, place := p.idle[unused.name], 0
	if unused.installation.Digest != "" {
		place = len(idle)
	}
	p.idle[unused.name] = slices.Insert(idle, place, unused)
}

func (p *Publisher) takeIdle(name string) *producer {
	p.mu.Lock()
	defer p.mu.Unlock()
	idle := p.idle[name]
	if len(idle) == 0 {
		return nil
	}
	p.idle[name] = idle[:len(idle)-1]
	return idle[len(idle)-1]
}

// producer returns a running producer that nobody else is using: a warm one, unless that has died or been upgraded.
func (p *Publisher) producer(ctx context.Context, name string) (*producer, error) {
	for warm := p.takeIdle(name); warm != nil; warm = p.takeIdle(name) {
		checked := warm.installation.Digest
		if !warm.Exited() && (checked == "" || checked == warm.installation.digestNow(p.query(name))) {
			return warm, nil
		}
		warm.Close()
		if err := warm.Survivors(); err != nil {
			return nil, err
		}
	}
	ctx, cancel := plugin.WithCheckTimeout(ctx, plugin.ProducerPrefix+name)
	defer cancel()
	described, running, err := plugin.Open(ctx, p.pool, p.query(name), plugin.Producer)
	if err != nil {
		return nil, err
	}
	started := &producer{running: running, Described: described, name: name}
	if started.recipes, err = running.Recipes(ctx); err == nil && len(started.recipes) == 0 {
		err = fmt.Errorf("plugin %s has no recipes", described.Name)
	}
	if err != nil {
		running.Close()
		return nil, err
	}
	return started, nil
}

// choose returns the named producer, or else the first that claims the project. An installed one comes first.
func (p *Publisher) choose(ctx context.Context, name, project string) (*producer, error) {
	if name != "" {
		named, err := p.producer(ctx, name)
		// A file of any name may be worth a try, but a producer that expects a path must get one.
		if err == nil && sdk.Scheme(project) != "" && !named.claims(project) {
			p.putIdle(named)
			return nil, fmt.Errorf("the producer %s takes no %s:// URL; %s", name, sdk.Scheme(project), named.offer())
		}
		return named, err
	}
	var offers []string
	var broken []error
	for _, name := range p.ProducerNames() {
		switch candidate, err := p.producer(ctx, name); {
		case err != nil:
			broken = append(broken, err)
		case candidate.claims(project):
			return candidate, nil
		default:
			offers = append(offers, candidate.offer().String())
			p.putIdle(candidate)
		}
	}
	if len(broken) > 0 {
		return nil, fmt.Errorf("the producer for %s may be one that did not start:\n%w", projectName(project),
			errors.Join(broken...))
	}
	return nil, fmt.Errorf("no producer takes %s; name one with --producer\n%s", projectName(project),
		strings.Join(offers, "\n"))
}

// ProducerNames lists the installed producers, and then the bundled ones.
func (p *Publisher) ProducerNames() []string {
	var names []string
	for _, known := range slices.Concat(plugin.Names(), p.config.Bundled) {
		if name, ok := strings.CutPrefix(known, plugin.ProducerPrefix); ok && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

func (p *producer) claims(project string) bool { return p.offer().Claims(project) }

func (p *producer) recipe(name string) (string, error) {
	var names []string
	for _, recipe := range p.recipes {
		if names = append(names, recipe.Name); name == "" || name == recipe.Name {
			return recipe.Name, nil
		}
	}
	return "", fmt.Errorf("the producer %s has no recipe %q.%s", p.name, name, suggest.Hint(name, names))
}

// settings holds a request's options to their declared types. Of the deferred ones only the names are known.
func (p *producer) settings(r Request, deferred ...string) (sdk.Settings, error) {
	typed := map[string]json.RawMessage{}
	var names []string
	var errs []error
	for _, option := range p.Description.Options {
		text, given := r.Options[option.Name]
		names = append(names, option.Name)
		t, err := value.ParseType(option.Type)
		if err == nil && given {
			typed[option.Name], err = eval.FromText(text).JSON(t)
		} else if err == nil && option.Required && !slices.Contains(deferred, option.Name) {
			err = errors.New("it is required")
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("the option %s: %w", option.Name, err))
		}
	}
	for _, name := range append(slices.Sorted(maps.Keys(r.Options)), deferred...) {
		if !slices.Contains(names, name) {
			errs = append(errs, fmt.Errorf("the producer %s has no option %q.%s", p.name, name, suggest.Hint(name, names)))
		}
	}
	if len(errs) > 0 {
		return sdk.Settings{}, errors.Join(errs...)
	}
	options, err := json.Marshal(typed)
	return sdk.Settings{Dir: r.folder(), Options: options, WorkflowDir: r.OptionsDir}, err
}

// check asks whether the tool works, and notes its installation.
func (p *producer) check(ctx context.Context, settings sdk.Settings, query plugin.Query, toolConstraint string) error {
	ctx, cancel := plugin.WithCheckTimeout(ctx, p.Name)
	defer cancel()
	health, err := p.Check(ctx, settings)
	if err == nil {
		err = p.Verdict(health, toolConstraint)
	}
	if err != nil {
		return err
	}
	p.health, p.installation = health, installation{Tool: p.Description.Tool.Name, ToolFiles: health.ToolFiles}
	for _, variable := range p.Description.Variables {
		p.installation.Variables = append(p.installation.Variables, variable.Name)
	}
	p.installation.Digest = p.installation.digestNow(query)
	return nil
}

// Checked is a producer that is ready, and now warm.
type Checked struct {
	Description sdk.Description
	Path        string // empty for a bundled one
	Health      sdk.Health
	Offer       Offer
}

// Check starts a request's producer and its tool, and holds them to a workflow's constraints. It
// renders nothing. The deferred options are those whose values are not known yet.
func (p *Publisher) Check(ctx context.Context, r Request, deferred ...string) (Checked, error) {
	producer, giveBack, err := p.borrow(ctx, r.Producer, r.Project)
	if err != nil {
		return Checked{}, err
	}
	defer giveBack()
	wanted := p.config.Wanted[producer.Name]
	_, recipeErr := producer.recipe(r.Recipe)
	settings, optionsErr := producer.settings(r, deferred...)
	if err := errors.Join(producer.Require(wanted.Version), recipeErr, optionsErr); err != nil {
		return Checked{}, err
	}
	err = producer.check(ctx, settings, p.query(producer.name), wanted.ToolVersion)
	return Checked{
		Description: producer.Description.Description, Path: producer.Path, Health: producer.health, Offer: producer.offer(),
	}, err
}
