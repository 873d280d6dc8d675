package web

import (
	"fmt"
	"strings"

	"github.com/flow/flow/sdk"
)

// A device is what a page is seen on.
type device struct {
	name          string
	width, height int // in CSS pixels
	pixelRatio    int
	// mobile devices have a touch screen, and lay a page out by its viewport tag.
	mobile bool
	// token is what sets the device's user agent apart.
	token string
}

// A recipe's first device makes the hero.
type recipe struct {
	sdk.Recipe
	devices []device
}

func recipes(o options) []recipe {
	desktop := device{name: "desktop", width: int(o.Width), height: int(o.Height), pixelRatio: 1}
	tablet := device{name: "tablet", width: 820, height: 1180, pixelRatio: 2, mobile: true}
	phone := device{name: "phone", width: 390, height: 844, pixelRatio: 3, mobile: true, token: "Mobile "}
	return []recipe{
		{
			sdk.Recipe{Name: "quick", Description: "The page on a desktop.", Roles: []string{sdk.Hero}},
			[]device{desktop},
		},
		{
			sdk.Recipe{
				Name:        "responsive",
				Description: "The page on a desktop, a tablet and a phone.",
				Roles:       []string{sdk.Hero, sdk.Gallery},
			},
			[]device{desktop, tablet, phone},
		},
	}
}

// Recipes implements [sdk.Producer].
func (*Producer) Recipes() []sdk.Recipe {
	var list []sdk.Recipe
	for _, r := range recipes(options{}) {
		list = append(list, r.Recipe)
	}
	return list
}

func findRecipe(name string, o options) (recipe, error) {
	var names []string
	for _, r := range recipes(o) {
		if r.Name == name {
			return r, nil
		}
		names = append(names, r.Name)
	}
	return recipe{}, fmt.Errorf("there is no recipe %q: choose from %s", name, strings.Join(names, ", "))
}

// userAgent is that of Chrome on Android, for a server that chooses its page by it.
func (d device) userAgent(version string) string {
	return fmt.Sprintf("Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) "+
		"Chrome/%s.0 %sSafari/537.36", version, d.token)
}
