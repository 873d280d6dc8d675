package publish

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/flow/flow/internal/artifact"
	"github.com/flow/flow/internal/preview"
	"github.com/flow/flow/sdk"
)

// Captured is a bundle that shows a project as it is.
type Captured struct {
	*preview.Bundle
	Cached bool

	watched stamps // of the project and what it depends on, as they are in the picture
}

// errChanging is a project that does not hold still for as long as a render takes.
var errChanging = errors.New("the project kept changing while it was rendered; try again once it is saved")

// Capture returns a preview of a project, from the cache or from its producer.
func (p *Publisher) Capture(ctx context.Context, r Request) (captured *Captured, err error) {
	err = p.withProject(ctx, r, func(ctx context.Context, r Request) error {
		captured, err = p.capture(ctx, r)
		return err
	})
	return captured, err
}

// withProject resolves a request, starts its timeout and takes its locks, so that
// of several callers who want one picture, one renders it.
func (p *Publisher) withProject(ctx context.Context, r Request, do func(context.Context, Request) error) error {
	r, err := r.resolve()
	if err != nil {
		return err
	}
	if r.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, r.Timeout,
			fmt.Errorf("timed out after %v; give it longer with --timeout, or take a quicker recipe", r.Timeout))
		defer cancel()
	}
	if r.isURL() {
		return do(ctx, r) // each renders its own
	}
	if err := checkProject(r.Project); err != nil {
		return err
	}
	unlock, err := p.locks.lock(ctx, r)
	if err != nil && ctx.Err() != nil {
		return &RenderError{Err: fmt.Errorf("another preview of %s was still being rendered: %w",
			projectName(r.Project), err)}
	} else if err != nil {
		return err
	}
	defer unlock()
	return do(ctx, r)
}

// capture renders again if a file changed meanwhile, for the picture would not be what its fingerprint says.
func (p *Publisher) capture(ctx context.Context, r Request) (*Captured, error) {
	if r.isURL() {
		return p.captureURL(ctx, r)
	}
	const attempts = 3
	before := stampsOf(r.Project)
	for range attempts {
		before = before.again()
		started, content := time.Now(), contentOf(r.Project)
		if hit := p.lookUp(r, content); hit != nil && !r.Force {
			hit.watched[r.Project] = before[r.Project]
			return hit, noteLatest(r, hit.Bundle)
		}
		made, err := p.render(ctx, r)
		if err != nil && (ctx.Err() != nil || stampOf(r.Project) == before[r.Project]) {
			return nil, err
		} else if err != nil {
			continue // it was caught in the middle of a save
		}
		made.cache.Dependencies = contentsOf(made.dependencies)
		after := stampsOf(append(made.dependencies, r.Project)...)
		if !after.unchangedSince(before, started) {
			before = after
			continue
		}
		bundle, err := made.publishFile(r, content, started)
		if err != nil {
			return nil, err
		}
		return &Captured{Bundle: bundle, watched: after}, noteLatest(r, bundle)
	}
	return nil, &RenderError{Err: errChanging}
}

// captureURL always renders, for a URL has no fingerprint.
func (p *Publisher) captureURL(ctx context.Context, r Request) (*Captured, error) {
	started := time.Now()
	made, err := p.render(ctx, r)
	if err != nil {
		return nil, err
	}
	made.volatile = true
	bundle, err := made.publish(r, "", started)
	if err != nil {
		return nil, err
	}
	return &Captured{Bundle: bundle}, noteLatest(r, bundle)
}

// A rendered project is a bundle that has yet to be published.
type rendered struct {
	draft
	cache        render
	dependencies []string
	volatile     bool              // it is not to be cached
	key          map[string]string // of the cache key, all but the fingerprint
}

func (p *Publisher) render(ctx context.Context, r Request) (*rendered, error) {
	made, err := p.produce(ctx, r)
	if _, failed := errors.AsType[*RenderError](err); err != nil && !failed && ctx.Err() != nil {
		err = &RenderError{Err: fmt.Errorf("the producer for %s did not get ready: %w",
			projectName(r.Project), context.Cause(ctx))}
	}
	return made, err
}

// produce starts and checks the request's producer, and has it render.
func (p *Publisher) produce(ctx context.Context, r Request) (*rendered, error) {
	producer, giveBack, err := p.borrow(ctx, r.Producer, r.Project)
	if err != nil {
		return nil, err
	}
	defer giveBack()
	job := sdk.Job{Project: r.Project}
	if r.Limits != nil {
		job.Confined, job.Hosts = true, r.Limits.Hosts
	}
	var recipeErr, optionsErr error
	job.Recipe, recipeErr = producer.recipe(r.Recipe)
	job.Settings, optionsErr = producer.settings(r)
	if err := errors.Join(recipeErr, optionsErr); err != nil {
		return nil, err
	}
	if err := producer.check(ctx, job.Settings, p.query(producer.name), ""); err != nil {
		return nil, err
	}
	if job.OutDir, err = producer.NewOutDir(); err != nil {
		return nil, err
	}
	defer os.RemoveAll(job.OutDir)

	rendering, err := producer.Render(ctx, job)
	rendering.Dependencies = slices.DeleteFunc(rendering.Dependencies, func(s string) bool { return !filepath.IsAbs(s) })
	err = cmp.Or(r.Limits.check(r.Project, rendering.Dependencies), err) // An error may quote a file too.
	var made *rendered
	if err == nil {
		made, err = p.collect(producer, job, r.hideIn(rendering))
	}
	if err != nil {
		if hidden := r.hide(err.Error()); hidden != err.Error() {
			err = errors.New(hidden)
		}
		return nil, &RenderError{
			Err:          fmt.Errorf("%s cannot preview %s: %w", producer.name, projectName(r.Project), err),
			dependencies: rendering.Dependencies,
		}
	}
	made.cache.Options = p.redactAll(r.Options)
	made.manifest.Generator.Options = made.cache.Options
	return made, nil
}

// collect checks what a producer has made, and reads it in.
func (p *Publisher) collect(from *producer, job sdk.Job, rendering sdk.Rendering) (*rendered, error) {
	version, tool := from.Description.Version, strings.TrimSpace(from.Description.Tool.Name+" "+from.health.ToolVersion)
	made := &rendered{
		cache: render{
			Producer:      from.name,
			ClaimsProject: from.claims(job.Project),
			Recipe:        job.Recipe,
			DefaultRecipe: job.Recipe == from.recipes[0].Name,
			Installation:  from.installation,
		},
		dependencies: rendering.Dependencies,
		volatile:     rendering.Volatile,
		key: map[string]string{
			"software": from.name, "recipe": job.Recipe, "options": string(job.Options),
			"harness_version": version, "backend": tool,
		},
	}
	made.manifest = preview.Manifest{
		BundleKind: preview.Capture,
		Software:   from.name,
		Recipe:     job.Recipe,
		Generator:  preview.Generator{HarnessVersion: version, Backend: tool},
	}
	var err error
	if made.summary, err = p.summaryOf(rendering); err != nil {
		return nil, err
	}
	if len(rendering.Artifacts) == 0 {
		return nil, errors.New("its plugin made nothing")
	}
	for _, a := range rendering.Artifacts {
		content, err := artifact.Read(job.OutDir, a)
		if err != nil {
			return nil, fmt.Errorf("its plugin is at fault: %w", err)
		}
		err = made.addTiled(preview.Artifact{
			ID: a.ID, Role: a.Role, Label: cmp.Or(a.Label, a.ID), MediaType: a.MediaType, Path: filepath.Clean(a.Path),
			Width: a.Width, Height: a.Height, Duration: a.DurationSeconds, RenderMethod: a.Method,
		}, content)
		if err != nil {
			return nil, err
		}
	}
	return made, nil
}

func (p *Publisher) summaryOf(r sdk.Rendering) (preview.Summary, error) {
	summary := preview.Summary{Headline: p.config.Redact(r.Headline), Facts: []byte("{}")}
	for _, warning := range r.Warnings {
		summary.Warnings = append(summary.Warnings, p.config.Redact(warning))
	}
	for _, action := range r.NextActions {
		summary.NextActions = append(summary.NextActions, p.config.Redact(action))
	}
	if len(r.Facts) > 0 {
		summary.Facts = []byte(p.config.Redact(string(r.Facts)))
	}
	var facts map[string]json.RawMessage
	if json.Unmarshal(summary.Facts, &facts) != nil || facts == nil {
		return summary, errors.New("its plugin is at fault: the facts are not a JSON object")
	}
	return summary, nil
}

// publishFile also tells the cache of the bundle.
func (made *rendered) publishFile(r Request, content string, started time.Time) (*preview.Bundle, error) {
	source := maps.Clone(made.cache.Dependencies)
	source[r.Project] = content
	bundle, err := made.publish(r, digest(source), started)
	if err != nil || made.volatile {
		return bundle, err
	}
	made.cache.BundleID = bundle.Manifest.BundleID
	return bundle, remember(r, content, made.cache)
}

func (made *rendered) publish(r Request, fingerprint string, started time.Time) (*preview.Bundle, error) {
	made.key["source_fingerprint"] = fingerprint
	if made.volatile {
		made.key["rendered_at"] = started.Format(time.RFC3339Nano) // equal keys would promise equal pictures
	}
	made.manifest.Source = preview.Source{
		ProjectPath: r.source(), ProjectName: projectName(r.Project), ProjectFingerprint: fingerprint,
	}
	w, err := newWorkbench(r)
	if err != nil {
		return nil, err
	}
	defer w.close()
	return made.draft.publish(w, r, made.key, started)
}
