package publish

import (
	"context"
	"errors"

	"github.com/flow/flow/internal/preview"
)

// A Recipe is one of a producer's ways of previewing.
type Recipe struct {
	Producer    string   `json:"producer"`
	Name        string   `json:"name"`
	Description string   `json:"description"`
	BundleKind  string   `json:"bundle_kind"`
	Artifacts   []string `json:"artifacts"` // their roles
	Options     []Option `json:"options"`   // the producer's
}

// An Option is one that a producer takes.
type Option struct {
	Name        string `json:"name"`
	Type        string `json:"type"`
	Required    bool   `json:"required"`
	Description string `json:"description"`
}

// Recipes returns those of the named producer, or of the project's, or with neither, of all.
// Beside the error for those that do not start, it returns the recipes of the rest.
func (p *Publisher) Recipes(ctx context.Context, name, project string) ([]Recipe, error) {
	names := []string{name}
	if name == "" && project == "" {
		names = p.ProducerNames()
	}
	recipes := []Recipe{}
	var broken []error
	for _, name := range names {
		producer, giveBack, err := p.borrow(ctx, name, project)
		if err != nil && ctx.Err() != nil {
			return nil, context.Cause(ctx)
		} else if err != nil {
			broken = append(broken, err)
			continue
		}
		options := []Option{}
		for _, option := range producer.Description.Options {
			options = append(options, Option(option))
		}
		for _, r := range producer.recipes {
			recipes = append(recipes, Recipe{producer.name, r.Name, r.Description, preview.Capture, r.Roles, options})
		}
		giveBack()
	}
	return recipes, errors.Join(broken...)
}
