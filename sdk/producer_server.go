package sdk

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"github.com/flow/flow/sdk/proto"
)

// producerServer puts a Producer on the wire.
type producerServer struct {
	proto.UnimplementedProducerServer
	producer  Producer
	rendering sync.Mutex
}

func (s *producerServer) Recipes(context.Context, *proto.RecipesRequest) (*proto.RecipesResponse, error) {
	response := &proto.RecipesResponse{}
	for _, r := range s.producer.Recipes() {
		response.Recipes = append(response.Recipes, &proto.Recipe{Name: r.Name, Description: r.Description, Roles: r.Roles})
	}
	return response, nil
}

func (s *producerServer) Render(ctx context.Context, job *proto.Job) (*proto.Rendering, error) {
	forgetHandshake()
	ctx, cancel := withTimeout(ctx, job.GetTimeoutNs())
	defer cancel()
	s.rendering.Lock()
	defer s.rendering.Unlock()
	r, err := s.producer.Render(ctx, Job{
		Settings: decodeSettings(job.GetSettings()),
		Project:  string(job.GetProject()),
		Recipe:   job.GetRecipe(),
		OutDir:   string(job.GetOutDir()),
		Confined: job.GetConfined(),
		Hosts:    job.GetHosts(),
	})
	inTime := ctx.Err() == nil
	var dependencies [][]byte
	for _, path := range r.Dependencies {
		dependencies = append(dependencies, []byte(path))
	}
	if err != nil {
		// A gRPC error has no room for the dependencies.
		failure := cmp.Or(shortError(err).Error(), "its plugin gave no reason")
		return &proto.Rendering{Error: failure, Dependencies: dependencies, InTime: inTime}, nil
	}
	rendering := &proto.Rendering{
		Dependencies: dependencies,
		InTime:       inTime,
		Volatile:     r.Volatile,
		Headline:     validText(r.Headline),
		Facts:        r.Facts,
		Warnings:     validTexts(r.Warnings),
		NextActions:  validTexts(r.NextActions),
	}
	for _, a := range r.Artifacts {
		rendering.Artifacts = append(rendering.Artifacts, &proto.Artifact{
			Id:              a.ID,
			Role:            a.Role,
			Label:           validText(a.Label),
			MediaType:       a.MediaType,
			Path:            a.Path,
			Width:           int32(a.Width),
			Height:          int32(a.Height),
			DurationSeconds: a.DurationSeconds,
			Method:          a.Method,
		})
	}
	return rendering, nil
}

// shortError is needed because an error travels in a header, and a long one breaks the connection.
func shortError(err error) error {
	const longest = 2000
	text := err.Error()
	return errors.New(validText(text[:min(len(text), longest)]))
}
