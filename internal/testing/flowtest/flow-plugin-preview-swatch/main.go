// Flow-plugin-preview-swatch is a producer for tests of publishing, quick enough to be run hundreds of times.
// A project holds a colour such as ff0000, or @ and the name of a file that does. If SWATCH_DIR is
// set, each render is noted in the file "renders" there, and waits while the file "hold" exists.
package main

import (
	"bytes"
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/flow/flow/sdk"
)

type swatch struct{}

func (swatch) Describe() sdk.Description {
	return sdk.Description{
		Name:       "preview-swatch",
		Version:    "1.0.0",
		Extensions: []string{".swatch"},
		Sample: []sdk.SampleFile{
			{Name: "a.swatch", Content: []byte("@paint"), Changed: []byte("00ff00"), Broken: []byte("mauve")},
			{Name: "paint", Content: []byte("ff0000"), Changed: []byte("0000ff")},
		},
		Options: []sdk.Option{{Name: "size", Type: "number"}},
	}
}

func (swatch) Check(context.Context, sdk.Settings) (sdk.Health, error) {
	return sdk.Health{Status: sdk.Ready}, nil
}

func (swatch) Recipes() []sdk.Recipe {
	return []sdk.Recipe{{Name: "quick", Roles: []string{sdk.Hero}}, {Name: "other", Roles: []string{sdk.Hero}}}
}

func (swatch) Render(_ context.Context, job sdk.Job) (r sdk.Rendering, err error) {
	content, err := os.ReadFile(job.Project)
	if name, ok := strings.CutPrefix(strings.TrimSpace(string(content)), "@"); ok {
		r.Dependencies = []string{filepath.Join(job.Dir, name)}
		content, err = os.ReadFile(r.Dependencies[0])
	}
	if err = errors.Join(err, noteAndHold()); err != nil {
		return r, err
	}
	rgb, err := hex.DecodeString(strings.TrimSpace(string(content)))
	if err != nil || len(rgb) != 3 {
		return r, fmt.Errorf("%q is no colour", content)
	}
	options := struct{ Size int }{Size: 8}
	if err := json.Unmarshal(job.Options, &options); err != nil {
		return r, err
	}

	var picture bytes.Buffer
	palette := color.Palette{color.NRGBA{rgb[0], rgb[1], rgb[2], 255}}
	if err := png.Encode(&picture, image.NewPaletted(image.Rect(0, 0, options.Size, options.Size), palette)); err != nil {
		return r, err
	}
	r.Headline, r.Facts = fmt.Sprintf("A swatch of %x", rgb), fmt.Appendf(nil, `{"colour": "%x"}`, rgb)
	r.Artifacts = []sdk.Artifact{{
		ID: "hero", Role: sdk.Hero, MediaType: "image/png", Path: "hero.png", Width: options.Size, Height: options.Size,
	}}
	return r, os.WriteFile(filepath.Join(job.OutDir, "hero.png"), picture.Bytes(), 0o644)
}

func noteAndHold() error {
	dir := os.Getenv("SWATCH_DIR")
	if dir == "" {
		return nil
	}
	log, err := os.OpenFile(filepath.Join(dir, "renders"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	defer log.Close()
	_, err = fmt.Fprintln(log, os.Getpid())
	for ; ; time.Sleep(5 * time.Millisecond) {
		if _, held := os.Stat(filepath.Join(dir, "hold")); held != nil {
			return err
		}
	}
}

func main() { sdk.Serve(swatch{}) }
