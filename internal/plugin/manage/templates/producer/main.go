// This is the preview producer my-plugin for flow. A workflow uses it with producer = "my-plugin".
//
// It draws the shape of a text file, with a dot for each character. Put your own tool in its place.
package main

import (
	"context"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/flow/flow/sdk"
)

const width, height = 160, 200

type producer struct{}

// Describe names the files that this producer takes, and gives flow plugin check one to try.
func (producer) Describe() sdk.Description {
	return sdk.Description{
		Name:       "preview-my-plugin",
		Version:    "0.1.0",
		Extensions: []string{".txt"},
		Sample: []sdk.SampleFile{
			{Name: "sample.txt", Content: []byte("one\n"), Changed: []byte("one\ntwo\n"), Broken: []byte("\xff")},
		},
	}
}

// Check says whether the tool works. For one with --version, use settings.CheckTool.
func (producer) Check(context.Context, sdk.Settings) (sdk.Health, error) {
	return sdk.Health{Status: sdk.Ready}, nil
}

// Recipes lists the ways of previewing. The first is the default.
func (producer) Recipes() []sdk.Recipe {
	return []sdk.Recipe{{Name: "quick", Description: "The shape of the text.", Roles: []string{sdk.Hero}}}
}

// Render writes into job.OutDir and nowhere else. flow caches the result, and publishes it.
// If it reads other files too, list them in Dependencies.
func (producer) Render(_ context.Context, job sdk.Job) (sdk.Rendering, error) {
	text, err := os.ReadFile(job.Project)
	if err != nil {
		return sdk.Rendering{}, err
	}
	if !utf8.Valid(text) {
		return sdk.Rendering{}, errors.New("it is not UTF-8 text")
	}
	lines := strings.Split(strings.TrimSuffix(string(text), "\n"), "\n")
	picture, whole := draw(lines)

	rendering := sdk.Rendering{
		Headline:  "The shape of " + filepath.Base(job.Project),
		Facts:     fmt.Appendf(nil, `{"lines": %d}`, len(lines)),
		Artifacts: []sdk.Artifact{{ID: "hero", Role: sdk.Hero, MediaType: "image/png", Path: "hero.png"}},
	}
	rendering.Artifacts[0].Width, rendering.Artifacts[0].Height = width, height
	if !whole {
		rendering.Warnings = []string{"The text goes on past the edge of the picture."}
	}
	file, err := os.Create(filepath.Join(job.OutDir, "hero.png"))
	if err != nil {
		return sdk.Rendering{}, err
	}
	return rendering, errors.Join(png.Encode(file, picture), file.Close())
}

func draw(lines []string) (picture *image.Paletted, whole bool) {
	picture, whole = image.NewPaletted(image.Rect(0, 0, width, height), color.Palette{color.White, color.Black}), true
	for y, line := range lines {
		for x, r := range []rune(line) {
			if !unicode.IsSpace(r) {
				picture.SetColorIndex(x, 2*y, 1)
				whole = whole && x < width && 2*y < height
			}
		}
	}
	return picture, whole
}

func main() { sdk.Serve(producer{}) }
