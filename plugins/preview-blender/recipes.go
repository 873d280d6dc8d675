package blender

import (
	"fmt"
	"slices"
	"strings"

	"github.com/flow/flow/sdk"
)

// A view says where the camera stands.
type view string

const (
	sceneCamera view = "camera"
	perspective view = "perspective"
	front       view = "front"
	right       view = "right"
	top         view = "top"
	orbit       view = "orbit" // a video
)

// A shot is one picture or video of a recipe.
type shot struct {
	ID   string `json:"id"`
	View view   `json:"view"`
	Lit  bool   `json:"lit"` // with the scene's lights and materials, rather than solid

	role, label string
}

type recipe struct {
	name, description string
	shots             []shot
}

func recipes() []recipe {
	return []recipe{
		{"quick", "A lit picture and a solid view, from the scene's camera.", []shot{
			{ID: "hero", View: sceneCamera, Lit: true, role: sdk.Hero, label: "Lit view"},
			{ID: "solid", View: sceneCamera, role: sdk.Gallery, label: "Solid view"},
		}},
		{"draft", "A solid view from the scene's camera. The fastest.", []shot{
			{ID: "hero", View: sceneCamera, role: sdk.Hero, label: "Solid view"},
		}},
		{"quad", "Four solid views: in perspective, and from the front, the right and the top.", []shot{
			{ID: "hero", View: perspective, role: sdk.Hero, label: "Perspective"},
			{ID: "front", View: front, role: sdk.Gallery, label: "Front, from -Y"},
			{ID: "right", View: right, role: sdk.Gallery, label: "Right, from +X"},
			{ID: "top", View: top, role: sdk.Gallery, label: "Top, from +Z"},
		}},
		{"turntable", "A solid video of one turn around the scene, and a still.", []shot{
			{ID: "hero", View: perspective, role: sdk.Hero, label: "Perspective"},
			{ID: "turntable", View: orbit, role: sdk.Clip, label: "Turntable"},
		}},
	}
}

// Recipes implements [sdk.Producer].
func (*Producer) Recipes() []sdk.Recipe {
	var list []sdk.Recipe
	for _, r := range recipes() {
		var roles []string
		for _, s := range r.shots {
			roles = append(roles, s.role)
		}
		roles = append(slices.Compact(roles), sdk.Metadata)
		list = append(list, sdk.Recipe{Name: r.name, Description: r.description, Roles: roles})
	}
	return list
}

func findRecipe(name string) (recipe, error) {
	var names []string
	for _, r := range recipes() {
		if r.name == name {
			return r, nil
		}
		names = append(names, r.name)
	}
	return recipe{}, fmt.Errorf("there is no recipe %q: choose from %s", name, strings.Join(names, ", "))
}
