// Package web is the flow producer that previews HTML files and URLs with Chromium or Chrome.
//
// One headless browser runs for as long as the plugin lives. Each picture is taken in a
// browser context of its own, so no cookie, storage or cached file reaches the next.
// Nothing listens on a port: the browser is driven, and given a project's files, through pipes.
package web

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/flow/flow/sdk"
)

// A Producer drives a browser, which ends with this process, or at [Producer.Close].
type Producer struct {
	mu      sync.Mutex
	browser *browser // nil until one is needed
}

var _ sdk.Producer = (*Producer)(nil)

const install = "apt-get install chromium, or brew install --cask google-chrome"

// New returns a producer that has started nothing yet.
func New() *Producer { return &Producer{} }

// Describe implements [sdk.Plugin].
func (*Producer) Describe() sdk.Description {
	return sdk.Description{
		Name:       "preview-web",
		Version:    "0.1.0",
		Tool:       sdk.Tool{Name: "chromium", Version: ">= 120.0.0", Install: install},
		Options:    declaredOptions(),
		Extensions: extensions(),
		Schemes:    schemes(),
		Sample:     sample(),
	}
}

// Check implements [sdk.Plugin]. The browser that it asks stays for the renders.
func (p *Producer) Check(ctx context.Context, settings sdk.Settings) (sdk.Health, error) {
	if _, err := parseOptions(settings.Options); err != nil {
		return sdk.Health{Status: sdk.Unusable, Problem: err.Error(), Remedy: "correct the options"}, nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	switch err := p.warm(ctx, settings); {
	case ctx.Err() != nil:
		return sdk.Health{}, ctx.Err()
	case errors.Is(err, errNoBrowser):
		return sdk.Health{Status: sdk.Absent, Problem: err.Error(), Remedy: "install one: " + install}, nil
	case errors.Is(err, errNoSandbox):
		return sdk.Health{Status: sdk.Unusable, Problem: err.Error(), Remedy: sandboxRemedy}, nil
	case err != nil:
		return sdk.Health{Status: sdk.Unusable, Problem: err.Error(), Remedy: "install it again: " + install}, nil
	}
	return sdk.Health{Status: sdk.Ready, ToolVersion: p.browser.version, ToolFiles: []string{p.browser.cmd.Path}}, nil
}

// Render implements [sdk.Producer].
func (p *Producer) Render(ctx context.Context, job sdk.Job) (sdk.Rendering, error) {
	options, err := parseOptions(job.Options)
	if err != nil {
		return sdk.Rendering{}, err
	}
	recipe, err := findRecipe(job.Recipe, options)
	if err != nil {
		return sdk.Rendering{}, err
	}
	site, err := openSite(job, options.Root)
	if err != nil {
		return sdk.Rendering{}, err
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	switch err := p.warm(ctx, job.Settings); {
	case errors.Is(err, errNoBrowser):
		return sdk.Rendering{}, fmt.Errorf("%w; install one: %s", err, install)
	case err != nil:
		return sdk.Rendering{}, err
	}
	site.serve(p.browser.Session)
	var shots []shot
	for _, device := range recipe.devices {
		shot, err := p.browser.shoot(ctx, site, device, options)
		if err != nil {
			return sdk.Rendering{Dependencies: site.dependencies()}, err
		}
		shots = append(shots, shot)
	}
	return report(job.OutDir, site, shots)
}

// Close ends the producer's browser. A later call starts another.
func (p *Producer) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.dismiss()
}

// warm makes sure of a running browser.
func (p *Producer) warm(ctx context.Context, settings sdk.Settings) (err error) {
	if p.browser == nil || !p.browser.running() {
		p.dismiss()
		p.browser, err = startBrowser(ctx, settings)
	}
	return err
}

func (p *Producer) dismiss() {
	if p.browser != nil {
		p.browser.close()
		p.browser = nil
	}
}
