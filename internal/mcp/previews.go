package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flow/flow/internal/preview"
	"github.com/flow/flow/internal/preview/publish"
	"github.com/flow/flow/sdk"
)

// Previews makes the tools with which an agent sees its work. The producers run outside the agent's
// sandbox, so each request is held to the limits, and the agent has no say in where a bundle goes.
type Previews struct {
	Publisher *publish.Publisher
	Offers    []publish.Offer // of the producers that the agent may use
	Limits    publish.Limits  // The first of its folders is where a relative path starts.
	RootDir   string          // It must be out of the agent's reach.
}

// Loopback returns the names of this machine.
func Loopback() sdk.Hosts { return sdk.Hosts{"localhost", "127.0.0.1", "[::1]"} }

// A Look is what an agent asks to see.
type Look struct {
	Project  string                     `json:"project"`
	Producer string                     `json:"producer"`
	Recipe   string                     `json:"recipe"`
	Options  map[string]json.RawMessage `json:"options"`
	Note     string                     `json:"note"`
}

// Tool returns the tool preview, which answers with the bundle that look returns.
func (p *Previews) Tool(look func(context.Context, Look) (*preview.Bundle, error)) Tool {
	return NewTool(Tool{
		Name: "preview",
		Description: "Renders a project with its real tool, and returns the pictures, facts and warnings. " +
			"Use it to see your work after a change, and before you say that it is done. Save the project first.\n" +
			p.describeOffers(),
		Input: Object(p.arguments(), "project"),
		Hints: Hints{ReadOnly: true},
		Meta:  map[string]bool{"anthropic/alwaysLoad": true}, // Otherwise Claude Code's model must search for it.
	}, func(ctx context.Context, asked Look) ([]Content, error) {
		bundle, err := look(ctx, asked)
		if err != nil {
			return nil, fmt.Errorf("there is no picture: %w", err)
		}
		return show(bundle)
	})
}

// Capture publishes a look outside any session.
func (p *Previews) Capture(ctx context.Context, look Look) (*preview.Bundle, error) {
	request, err := p.Request(look)
	if err != nil {
		return nil, err
	}
	captured, err := p.Publisher.Capture(ctx, request)
	if err != nil {
		return nil, err
	}
	return captured.Bundle, nil
}

// A comparison is what an agent asks to have compared.
type comparison struct {
	Look
	Against string `json:"against"`
}

// DiffTool returns the tool preview_diff.
func (p *Previews) DiffTool() Tool {
	arguments := p.arguments()
	arguments["against"] = Schema{
		Type: "string", Description: "What it was before: the bundle that an earlier preview named, or another project.",
	}
	return NewTool(Tool{
		Name: "preview_diff",
		Description: "Renders a project as preview does, and returns how it differs from an earlier preview or another " +
			"project: the pictures before and after, their difference, and the facts that changed.",
		Input: Object(arguments, "project", "against"),
		Hints: Hints{ReadOnly: true},
	}, func(ctx context.Context, c comparison) ([]Content, error) {
		content, err := p.diff(ctx, c)
		if err != nil {
			return nil, fmt.Errorf("there is no comparison: %w", err)
		}
		return content, nil
	})
}

func (p *Previews) diff(ctx context.Context, c comparison) ([]Content, error) {
	request, err := p.Request(c.Look)
	if err != nil {
		return nil, err
	}
	against, err := p.baseline(c)
	if err != nil {
		return nil, fmt.Errorf("against: %w", err)
	}
	bundle, changes, err := p.Publisher.Diff(ctx, request, against)
	if err != nil {
		return nil, err
	}
	content, err := show(bundle)
	return append(content, Text("Changes:\n"+strings.Join(changes.Lines(), "\n"))), err
}

// show returns what an agent is told of a bundle. The pictures are those of a preview stage's images.
func show(bundle *preview.Bundle) ([]Content, error) {
	lines := []string{bundle.Summary.Headline}
	if warnings := bundle.Warnings(); len(warnings) > 0 {
		lines = append(lines, "Warnings:", "- "+strings.Join(warnings, "\n- "))
	}
	if remedies := bundle.Summary.NextActions; len(remedies) > 0 {
		lines = append(lines, "What to do:", "- "+strings.Join(remedies, "\n- "))
	}
	lines = append(lines, "Facts: "+string(encode(bundle.Summary.Facts)), "Bundle: "+bundle.Dir)
	content := []Content{Text(strings.Join(lines, "\n"))}
	for _, path := range publish.Pictures(bundle) {
		picture, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		for _, a := range bundle.Manifest.Artifacts {
			if filepath.Join(bundle.Dir, a.Path) == path {
				content = append(content, Text(a.Label+": "+path))
			}
		}
		// A model's API refuses the whole request for one picture of another type.
		mediaType := http.DetectContentType(picture)
		if slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, mediaType) {
			content = append(content, Content{Type: "image", Data: picture, MediaType: mediaType})
		}
	}
	return content, nil
}

func (p *Previews) arguments() map[string]Schema {
	var producers []string
	options := map[string]Schema{}
	for _, offer := range p.Offers {
		producers = append(producers, offer.Name)
		for _, option := range offer.Options {
			if jsonType := jsonTypeOf(option); jsonType != "" {
				about := strings.TrimSpace(options[option.Name].Description + " " + offer.Name + ": " + option.Description)
				options[option.Name] = Schema{Type: jsonType, Description: about}
			}
		}
	}
	project := "A file in " + strings.Join(p.Limits.Folders, " or ") + "."
	if hosts := p.Limits.Hosts; len(hosts) > 0 {
		project += " Or a URL on one of these hosts: " + strings.Join(hosts, ", ") + "."
	}
	return map[string]Schema{
		"project":  {Type: "string", Description: project},
		"producer": {Type: "string", Description: "By default, the one that takes the project.", Enum: producers},
		"recipe":   {Type: "string", Description: "By default, the producer's first."},
		"options":  Object(options),
		"note":     {Type: "string", Description: "What you have changed, in a few words for a person."},
	}
}

func (p *Previews) describeOffers() string {
	var text strings.Builder
	for _, offer := range p.Offers {
		fmt.Fprintf(&text, "\nThe producer %s. Its recipes:\n", offer)
		for _, recipe := range offer.Recipes {
			fmt.Fprintf(&text, "- %s: %s\n", recipe.Name, recipe.Description)
		}
	}
	return text.String()
}
