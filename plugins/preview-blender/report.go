package blender

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/flow/flow/sdk"
)

// maxWarnings keeps a scene that has lost all of its textures from filling an agent's context.
const maxWarnings = 20

// report turns the worker's result into a rendering.
func report(job sdk.Job, r recipe, result result) (sdk.Rendering, error) {
	var facts struct{ Objects, Triangles int }
	if err := json.Unmarshal(result.Facts, &facts); err != nil {
		return sdk.Rendering{}, fmt.Errorf("reading the facts from Blender: %w", err)
	}
	rendering := sdk.Rendering{
		Headline: fmt.Sprintf("%s: %s, %s",
			filepath.Base(job.Project), count(facts.Objects, "object"), count(facts.Triangles, "triangle")),
		Facts:        result.Facts,
		Dependencies: result.Dependencies,
	}

	for _, s := range r.shots {
		p := result.Pictures[s.ID]
		// Blender can report success and write nothing.
		if info, err := os.Stat(filepath.Join(job.OutDir, p.File)); err != nil || info.IsDir() || info.Size() == 0 {
			return sdk.Rendering{}, fmt.Errorf("cannot render %s: Blender wrote no file for %s", job.Project, s.ID)
		}
		mediaType := "image/png"
		if s.View == orbit {
			mediaType = "video/mp4"
		}
		rendering.Artifacts = append(rendering.Artifacts, sdk.Artifact{
			ID: s.ID, Role: s.role, Label: s.label, MediaType: mediaType, Path: p.File,
			Width: p.Width, Height: p.Height, DurationSeconds: p.Seconds, Method: p.Engine,
		})
	}
	rendering.Artifacts = append(rendering.Artifacts, sdk.Artifact{
		ID: "scene", Role: sdk.Metadata, Label: "Objects", MediaType: "application/json", Path: result.Metadata,
	})

	for _, w := range result.Warnings {
		rendering.Warnings = append(rendering.Warnings, w.Text)
		if w.Remedy != "" && !slices.Contains(rendering.NextActions, w.Remedy) {
			rendering.NextActions = append(rendering.NextActions, w.Remedy)
		}
	}
	if more := len(rendering.Warnings) - maxWarnings; more > 0 {
		rendering.Warnings = append(rendering.Warnings[:maxWarnings], "And "+count(more, "more warning")+".")
	}
	return rendering, nil
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
