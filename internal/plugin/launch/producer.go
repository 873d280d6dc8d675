package launch

import (
	"context"
	"errors"
	"os"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/flow/flow/internal/proc"
	"github.com/flow/flow/sdk"
	"github.com/flow/flow/sdk/proto"
)

// Recipes asks a producer for its recipes.
func (p *Plugin) Recipes(ctx context.Context) ([]sdk.Recipe, error) {
	response, err := proto.NewProducerClient(p.conn).Recipes(ctx, &proto.RecipesRequest{})
	if err != nil {
		return nil, p.explain(ctx, err)
	}
	var recipes []sdk.Recipe
	for _, r := range response.GetRecipes() {
		recipes = append(recipes, sdk.Recipe{Name: r.GetName(), Description: r.GetDescription(), Roles: r.GetRoles()})
	}
	return recipes, nil
}

// NewOutDir makes a folder for a render. If nobody removes it, it goes when the plugin does.
func (p *Plugin) NewOutDir() (string, error) { return os.MkdirTemp(p.tempDir, "out-") }

// Render has a producer render a job. When ctx ends, the plugin is killed: it has nothing to save.
// A render that ended before the context's deadline counts, however late it is read.
func (p *Plugin) Render(ctx context.Context, job sdk.Job) (sdk.Rendering, error) {
	heard := make(chan struct{})
	defer close(heard)
	defer context.AfterFunc(ctx, func() {
		select {
		case <-heard:
		case <-time.After(readingTime(ctx)):
			p.process.kill()
		}
	})()
	r, err := proto.NewProducerClient(p.conn).Render(context.WithoutCancel(ctx), &proto.Job{
		Settings:  p.encodeSettings(job.Settings),
		Project:   []byte(job.Project),
		Recipe:    job.Recipe,
		OutDir:    []byte(job.OutDir),
		TimeoutNs: int64(proc.TimeLeft(ctx)),
		Confined:  job.Confined,
		Hosts:     job.Hosts,
	})
	switch {
	case proc.CauseUnlessInTime(ctx, r.GetInTime()) != nil:
		p.Close()
		return sdk.Rendering{}, errors.Join(context.Cause(ctx), p.Survivors())
	case status.Code(err) == codes.Unknown:
		return sdk.Rendering{}, errors.New(status.Convert(err).Message())
	case err != nil:
		return sdk.Rendering{}, p.explain(ctx, err)
	case r.GetError() != "":
		return sdk.Rendering{Dependencies: decodePaths(r.GetDependencies())}, errors.New(r.GetError())
	}
	rendering := sdk.Rendering{
		Dependencies: decodePaths(r.GetDependencies()),
		Volatile:     r.GetVolatile(),
		Headline:     r.GetHeadline(),
		Facts:        r.GetFacts(),
		Warnings:     r.GetWarnings(),
		NextActions:  r.GetNextActions(),
	}
	for _, a := range r.GetArtifacts() {
		rendering.Artifacts = append(rendering.Artifacts, sdk.Artifact{
			ID:              a.GetId(),
			Role:            a.GetRole(),
			Label:           a.GetLabel(),
			MediaType:       a.GetMediaType(),
			Path:            a.GetPath(),
			Width:           int(a.GetWidth()),
			Height:          int(a.GetHeight()),
			DurationSeconds: a.GetDurationSeconds(),
			Method:          a.GetMethod(),
		})
	}
	return rendering, nil
}

// readingTime is how long flow goes on reading once ctx has ended. The later it comes to a
// deadline, the likelier it is that it was suspended, and that a reply is waiting.
func readingTime(ctx context.Context) time.Duration {
	if !proc.Expired(ctx) {
		return 0
	}
	deadline, _ := ctx.Deadline()
	return min(time.Second+time.Since(deadline), proc.StopGrace)
}
