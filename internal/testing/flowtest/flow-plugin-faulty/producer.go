package main

import (
	"bytes"
	"context"
	"errors"
	"image"
	"image/png"
	"os"
	"path/filepath"

	"github.com/flow/flow/sdk/proto"
)

// A producer draws the bytes of a project, and of the file "part" beside it, as shades of grey.
type producer struct {
	proto.UnimplementedProducerServer
	part []byte
}

func (*producer) Recipes(context.Context, *proto.RecipesRequest) (*proto.RecipesResponse, error) {
	quick := &proto.Recipe{Name: "quick", Roles: []string{"hero"}}
	return &proto.RecipesResponse{Recipes: either("recipes", []*proto.Recipe{quick}, []*proto.Recipe{quick, quick})}, nil
}

func (p *producer) Render(_ context.Context, job *proto.Job) (*proto.Rendering, error) {
	project, out := string(job.GetProject()), string(job.GetOutDir())
	content, err := os.ReadFile(project)
	if (err != nil || string(content) == "broken") && !has("bad project") {
		return nil, errors.New("the project is no good")
	}
	part := filepath.Join(filepath.Dir(project), "part")
	if p.part == nil || !has("stale dependency") {
		p.part, _ = os.ReadFile(part)
	}
	if has("untouched project") {
		_ = os.WriteFile(project+".bak", content, 0o644)
	}

	picture := image.NewGray(image.Rect(0, 0, 4, 4))
	copy(picture.Pix, append(content, p.part...))
	var file bytes.Buffer
	name := either("artifact outside", "hero.png", "../hero.png")
	err = errors.Join(png.Encode(&file, picture), os.WriteFile(filepath.Join(out, name), file.Bytes(), 0o644))
	if err != nil {
		return nil, err
	}
	return &proto.Rendering{
		Dependencies: either("unreported dependency", [][]byte{[]byte(part)}, nil),
		Artifacts: []*proto.Artifact{{
			Id: "hero", Role: "hero", Path: either("artifact absent", name, "other.png"), Height: 4,
			MediaType: either("media type", "image/png", "image/jpeg"), Width: either[int32]("size", 4, 5),
		}},
	}, nil
}
