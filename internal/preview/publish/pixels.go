package publish

import (
	"bytes"
	"cmp"
	"fmt"
	"image"
	"image/color"
	"image/draw"
)

// Pixels says how much of a picture has changed.
type Pixels struct {
	Changed  int     `json:"changed"`
	Fraction float64 `json:"fraction"`
	Region   [4]int  `json:"region"` // left, top, right and bottom of all changes
}

// tolerance, out of 255, is more than dithering moves a channel, and less than an eye sees.
const tolerance = 3

// comparePictures draws the second picture faded, with the pixels that differ in magenta.
func comparePictures(beforeFile, afterFile []byte) (*image.NRGBA, Pixels, error) {
	before, beforeErr := decode(beforeFile)
	after, afterErr := decode(afterFile)
	if err := cmp.Or(beforeErr, afterErr); err != nil {
		return nil, Pixels{}, fmt.Errorf("cannot compare the hero pictures: %w", err)
	}
	difference := image.NewNRGBA(before.Rect.Union(after.Rect))
	var pixels Pixels
	var region image.Rectangle
	for y := range difference.Rect.Dy() {
		for x := range difference.Rect.Dx() {
			was, is := before.NRGBAAt(x, y), after.NRGBAAt(x, y)
			if max(distance(was.R, is.R), distance(was.G, is.G), distance(was.B, is.B), distance(was.A, is.A)) <= tolerance {
				faded := 170 + color.GrayModel.Convert(is).(color.Gray).Y/3
				difference.SetNRGBA(x, y, color.NRGBA{faded, faded, faded, 255})
				continue
			}
			difference.SetNRGBA(x, y, color.NRGBA{230, 0, 140, 255})
			pixels.Changed++
			region = region.Union(image.Rect(x, y, x+1, y+1))
		}
	}
	pixels.Fraction = float64(pixels.Changed) / float64(difference.Rect.Dx()*difference.Rect.Dy())
	pixels.Region = [4]int{region.Min.X, region.Min.Y, region.Max.X, region.Max.Y}
	return difference, pixels, nil
}

func distance(a, b uint8) uint8 { return max(a, b) - min(a, b) }

func decode(file []byte) (*image.NRGBA, error) {
	const longestSide = 8192
	config, _, err := image.DecodeConfig(bytes.NewReader(file))
	if err != nil {
		return nil, err
	}
	if max(config.Width, config.Height) > longestSide {
		return nil, fmt.Errorf("one is over the limit of %d pixels a side", longestSide)
	}
	picture, _, err := image.Decode(bytes.NewReader(file))
	if err != nil {
		return nil, err
	}
	flat := image.NewNRGBA(image.Rect(0, 0, config.Width, config.Height))
	draw.Draw(flat, flat.Rect, picture, picture.Bounds().Min, draw.Src)
	return flat, nil
}
