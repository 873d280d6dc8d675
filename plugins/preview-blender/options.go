package blender

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"

	"github.com/flow/flow/sdk"
)

func declaredOptions() []sdk.Option {
	return []sdk.Option{
		{Name: "width", Type: "number", Description: "In pixels, from 16 to 1280. By default the long side is 640."},
		{Name: "height", Type: "number", Description: "In pixels, from 16 to 1280. By default, in the scene's aspect."},
		{Name: "frame", Type: "number", Description: "The frame of the animation. By default, the scene's current one."},
		{Name: "camera", Type: "string", Description: "The camera of quick and draft. By default, the active one."},
		{
			Name:        "engine",
			Type:        `enum("eevee", "cycles")`,
			Description: "What renders the lit picture. By default, Cycles if the scene uses it, and otherwise Eevee.",
		},
		{Name: "samples", Type: "number", Description: "Samples for the lit picture, from 1 to 256. By default, 16."},
		{Name: "steps", Type: "number", Description: "The turntable's frames, 12 a second, from 4 to 96. By default, 36."},
	}
}

// options holds declaredOptions. Nil leaves the choice to the worker. The numbers
// are whole, but decoded as floats, so that a fraction gets the same error as one out of range.
type options struct {
	Width   *float64 `json:"width"`
	Height  *float64 `json:"height"`
	Frame   *float64 `json:"frame"`
	Camera  *string  `json:"camera"`
	Engine  *string  `json:"engine"`
	Samples *float64 `json:"samples"`
	Steps   *float64 `json:"steps"`
}

func parseOptions(text json.RawMessage) (options, error) {
	const lastFrame = 1048574 // Blender's limit
	var o options
	if err := sdk.DecodeOptions(text, &o); err != nil {
		return o, err
	}
	if o.Engine != nil && *o.Engine != "eevee" && *o.Engine != "cycles" {
		return o, fmt.Errorf("the option engine must be eevee or cycles, not %q", *o.Engine)
	}
	return o, errors.Join(
		checkWhole("width", o.Width, 16, 1280),
		checkWhole("height", o.Height, 16, 1280),
		checkWhole("frame", o.Frame, -lastFrame, lastFrame),
		checkWhole("samples", o.Samples, 1, 256),
		checkWhole("steps", o.Steps, 4, 96),
	)
}

func checkWhole(name string, value *float64, least, most int) error {
	if value == nil || *value == math.Trunc(*value) && *value >= float64(least) && *value <= float64(most) {
		return nil
	}
	return fmt.Errorf("the option %s must be a whole number from %d to %d, not %.10g", name, least, most, *value)
}
