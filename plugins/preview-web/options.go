package web

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/flow/flow/sdk"
)

func declaredOptions() []sdk.Option {
	return []sdk.Option{
		{Name: "width", Type: "number", Description: "The desktop width in pixels, from 200 to 3840. By default, 1280."},
		{Name: "height", Type: "number", Description: "The desktop height in pixels, from 200 to 3840. By default, 800."},
		{Name: "full_page", Type: "bool", Description: "Show what is below the window too, up to 8000 pixels."},
		{Name: "color_scheme", Type: `enum("light", "dark")`, Description: "The colour scheme that the browser asks " +
			"for. By default, light."},
		{Name: "wait_ms", Type: "number", Description: "Milliseconds to wait after the page has loaded, up to 60000. " +
			"By default, 0."},
		{Name: "load_timeout_ms", Type: "number", Description: "From 100 to 600000. By default, 30000."},
		{
			Name:        "root",
			Type:        "string",
			Description: `For a file, the folder that "/" stands for, such as "..". By default, the page's own folder.`,
		},
	}
}

// options holds declaredOptions. The numbers are whole, but decoded as floats,
// so that a fraction gets the same error as one out of range.
type options struct {
	Width         float64 `json:"width"`
	Height        float64 `json:"height"`
	FullPage      bool    `json:"full_page"`
	ColorScheme   string  `json:"color_scheme"`
	WaitMS        float64 `json:"wait_ms"`
	LoadTimeoutMS float64 `json:"load_timeout_ms"`
	Root          string  `json:"root"`
}

func (o options) wait() time.Duration { return time.Duration(o.WaitMS) * time.Millisecond }

func (o options) loadTimeout() time.Duration {
	return time.Duration(o.LoadTimeoutMS) * time.Millisecond
}

func parseOptions(text json.RawMessage) (options, error) {
	o := options{Width: 1280, Height: 800, ColorScheme: "light", LoadTimeoutMS: 30_000}
	if err := sdk.DecodeOptions(text, &o); err != nil {
		return o, err
	}
	if o.ColorScheme != "light" && o.ColorScheme != "dark" {
		return o, fmt.Errorf("the option color_scheme must be light or dark, not %q", o.ColorScheme)
	}
	return o, errors.Join(
		checkWhole("width", o.Width, 200, 3840),
		checkWhole("height", o.Height, 200, 3840),
		checkWhole("wait_ms", o.WaitMS, 0, 60_000),
		checkWhole("load_timeout_ms", o.LoadTimeoutMS, 100, 600_000),
	)
}

func checkWhole(name string, value float64, least, most int) error {
	if value == math.Trunc(value) && value >= float64(least) && value <= float64(most) {
		return nil
	}
	return fmt.Errorf("the option %s must be a whole number from %d to %d, not %.10g", name, least, most, value)
}
