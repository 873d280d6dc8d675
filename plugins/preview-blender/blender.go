// Package blender is the flow producer that previews 3D scenes and models with Blender.
//
// Starting Blender costs more than a small render, so one headless Blender runs the
// Python in the folder worker for as long as the plugin lives. It reads the project
// anew for each render, changes only its copy in memory, and never saves.
package blender

import (
	"context"
	"errors"
	"os/exec"
	"sync"

	"github.com/flow/flow/sdk"
)

// A Producer drives the program blender. Its Blender ends with this process, or at [Producer.Close].
type Producer struct {
	mu     sync.Mutex
	worker *worker // nil until one is needed
}

var _ sdk.Producer = (*Producer)(nil)

const install = "apt-get install blender python3-numpy, or brew install --cask blender"

// New returns a producer that has started nothing yet.
func New() *Producer { return &Producer{} }

// Describe implements [sdk.Plugin].
func (*Producer) Describe() sdk.Description {
	return sdk.Description{
		Name:       "preview-blender",
		Version:    "0.1.0",
		Tool:       sdk.Tool{Name: "blender", Version: ">= 3.4.0", Install: install},
		Options:    declaredOptions(),
		Extensions: extensions(),
		Sample:     sample(),
	}
}

// Check implements [sdk.Plugin]. The Blender that it asks stays for the renders.
func (p *Producer) Check(ctx context.Context, settings sdk.Settings) (sdk.Health, error) {
	if _, err := parseOptions(settings.Options); err != nil {
		return sdk.Health{Status: sdk.Unusable, Problem: err.Error(), Remedy: "correct the options"}, nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	switch err := p.warm(ctx, settings); {
	case ctx.Err() != nil:
		return sdk.Health{}, ctx.Err()
	case errors.Is(err, exec.ErrNotFound):
		return sdk.Health{Status: sdk.Absent, Problem: "blender is not on PATH", Remedy: "install it: " + install}, nil
	case err != nil:
		return sdk.Health{Status: sdk.Unusable, Problem: err.Error(), Remedy: "install it again: " + install}, nil
	}
	health := sdk.Health{Status: sdk.Ready, ToolVersion: p.worker.Version, ToolFiles: []string{p.worker.Binary}}
	if !p.worker.hasGL {
		health.Warnings = []string{
			"Blender finds no OpenGL, so Cycles draws every picture, which is slower: " +
				"install libegl1, libgl1 and libgl1-mesa-dri",
		}
	}
	return health, nil
}

// Render implements [sdk.Producer].
func (p *Producer) Render(ctx context.Context, job sdk.Job) (sdk.Rendering, error) {
	recipe, err := findRecipe(job.Recipe)
	if err != nil {
		return sdk.Rendering{}, err
	}
	options, err := parseOptions(job.Options)
	if err != nil {
		return sdk.Rendering{}, err
	}
	if err := checkProject(job.Project); err != nil {
		return sdk.Rendering{}, err
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	switch err := p.warm(ctx, job.Settings); {
	case errors.Is(err, exec.ErrNotFound):
		return sdk.Rendering{}, errors.New("blender is not on PATH; install it: " + install)
	case err != nil:
		return sdk.Rendering{}, err
	}
	result, err := p.worker.render(ctx, request{
		Project: job.Project, OutDir: job.OutDir, Shots: recipe.shots, Options: options, HasGL: p.worker.hasGL,
	})
	if failure, ok := errors.AsType[*projectError](err); ok {
		return sdk.Rendering{Dependencies: failure.dependencies}, err
	} else if err != nil {
		return sdk.Rendering{}, err
	}
	return report(job, recipe, result)
}

// Close ends the producer's Blender. A later call starts another.
func (p *Producer) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.dismiss()
}

// warm makes sure of a running worker.
func (p *Producer) warm(ctx context.Context, settings sdk.Settings) (err error) {
	if p.worker == nil || !p.worker.running() {
		p.dismiss()
		p.worker, err = startWorker(ctx, settings)
	}
	return err
}

func (p *Producer) dismiss() {
	if p.worker != nil {
		p.worker.close()
		p.worker = nil
	}
}
