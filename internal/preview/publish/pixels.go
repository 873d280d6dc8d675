package publish

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/draw"

	"github.com/flow/flow/internal/preview"
)

const (
	// tolerance, out of 255, is more than dithering moves a channel, and less than an eye sees.
	tolerance = 3
	// longestSide bounds the memory that a decoded picture takes.
	longestSide = 8192
)

// A difference is the second of two pictures faded, with the pixels that differ in magenta.
type difference struct {
	picture     *image.NRGBA
	pixels      preview.Pixels
	changedRows []bool
}

// comparePixels lays the pictures' top left corners together. What only one of them covers has changed.
func comparePixels(before, after *image.NRGBA) difference {
	whole, shared := before.Rect.Union(after.Rect), before.Rect.Intersect(after.Rect)
	d := difference{picture: image.NewNRGBA(whole), changedRows: make([]bool, whole.Dy())}
	var region image.Rectangle
	for y := range whole.Dy() {
		for x := range whole.Dx() {
			if is := after.NRGBAAt(x, y); image.Pt(x, y).In(shared) && alike(before.NRGBAAt(x, y), is) {
				faded := uint8(170 + (int(is.R)+2*int(is.G)+int(is.B))/12)
				d.picture.SetNRGBA(x, y, color.NRGBA{faded, faded, faded, 255})
				continue
			}
			d.picture.SetNRGBA(x, y, color.NRGBA{230, 0, 140, 255})
			d.pixels.Changed++
			d.changedRows[y] = true
			region = region.Union(image.Rect(x, y, x+1, y+1))
		}
	}
	d.pixels.Fraction = float64(d.pixels.Changed) / float64(whole.Dx()*whole.Dy())
	d.pixels.Region = [4]int{region.Min.X, region.Min.Y, region.Max.X, region.Max.Y}
	return d
}

func alike(a, b color.NRGBA) bool {
	return max(distance(a.R, b.R), distance(a.G, b.G), distance(a.B, b.B), distance(a.A, b.A)) <= tolerance
}

func distance(a, b uint8) uint8 { return max(a, b) - min(a, b) }

func isDecodable(a preview.Artifact) bool {
	return a.MediaType == "image/png" || a.MediaType == "image/jpeg"
}

func decode(file []byte) (*image.NRGBA, error) {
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
