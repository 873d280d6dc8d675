package publish

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/flow/flow/sdk"
)

// An Offer is what a producer can do.
type Offer struct {
	Name                string // without the plugin's prefix
	Extensions, Schemes []string
	Recipes             []sdk.Recipe
	Options             []sdk.Option
}

func (p *producer) offer() Offer {
	d := p.Description
	return Offer{Name: p.name, Extensions: d.Extensions, Schemes: d.Schemes, Recipes: p.recipes, Options: d.Options}
}

// Offers returns those of all producers, and starts none of their tools.
// Beside the error for those that do not start, it returns the offers of the rest.
func (p *Publisher) Offers(ctx context.Context) (offers []Offer, err error) {
	for _, name := range p.ProducerNames() {
		producer, giveBack, startErr := p.borrow(ctx, name, "")
		if err = errors.Join(err, startErr); startErr == nil {
			offers = append(offers, producer.offer())
			giveBack()
		}
	}
	return offers, err
}

// String says which projects the producer claims.
func (o Offer) String() string {
	kinds := slices.Clone(o.Extensions)
	for _, scheme := range o.Schemes {
		kinds = append(kinds, scheme+"://")
	}
	return o.Name + " takes " + strings.Join(kinds, " ")
}

// Claims says whether the producer takes a file of that name, or a URL with that scheme.
func (o Offer) Claims(project string) bool {
	if scheme := sdk.Scheme(project); scheme != "" {
		return slices.Contains(o.Schemes, scheme)
	}
	return slices.ContainsFunc(o.Extensions, func(extension string) bool {
		return strings.HasSuffix(strings.ToLower(project), strings.ToLower(extension))
	})
}
