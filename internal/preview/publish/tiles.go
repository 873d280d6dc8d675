package publish

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"path"
	"strings"

	"github.com/flow/flow/internal/preview"
)

const (
	// tallestWhole is the side to which the agents' CLIs shrink a picture.
	tallestWhole = 2000
	// tallestTile is about what the models themselves take without shrinking it.
	tallestTile = 1560
	// tileOverlap puts a line of text that one tile cuts through on the next one whole.
	tileOverlap = 60
)

// A band is the rows of a picture from top up to bottom.
type band struct{ top, bottom int }

// bandsOf divides a long picture evenly. It returns nil for one that can be read as it is.
func bandsOf(width, height int) []band {
	if height <= tallestWhole || height <= width {
		return nil
	}
	const stride = tallestTile - tileOverlap
	span := height - tileOverlap
	bands := make([]band, (span+stride-1)/stride)
	for i := range bands {
		bands[i] = band{i * span / len(bands), (i+1)*span/len(bands) + tileOverlap}
	}
	return bands
}

// addTiled adds an artifact, and its tiles if it is a long picture.
func (d *draft) addTiled(a preview.Artifact, content []byte) error {
	d.add(a, content)
	bands := bandsOf(a.Width, a.Height)
	if bands == nil || !isDecodable(a) || a.Height > longestSide {
		return nil
	}
	picture, err := decode(content)
	if err != nil {
		return fmt.Errorf("its picture %q cannot be read: %w", a.ID, err)
	}
	return d.addTiles(a, picture, bands)
}

// addTiles adds what a picture has of these bands.
func (d *draft) addTiles(whole preview.Artifact, picture *image.NRGBA, bands []band) error {
	for _, b := range bands {
		part := image.Rect(0, b.top, picture.Rect.Dx(), b.bottom).Intersect(picture.Rect)
		if part.Empty() {
			continue
		}
		content, err := encodePNG(picture.SubImage(part))
		if err != nil {
			return err
		}
		rows := fmt.Sprintf("rows-%d-%d", part.Min.Y, part.Max.Y)
		d.add(preview.Artifact{
			ID: whole.ID + "-" + rows, Role: preview.Tile, TileOf: whole.ID, MediaType: "image/png",
			Label: fmt.Sprintf("%s, rows %d to %d", whole.Label, part.Min.Y, part.Max.Y),
			Path:  strings.TrimSuffix(whole.Path, path.Ext(whole.Path)) + "-" + rows + ".png",
			Width: part.Dx(), Height: part.Dy(),
		}, content)
	}
	return nil
}

func encodePNG(picture image.Image) ([]byte, error) {
	var content bytes.Buffer
	err := (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&content, picture)
	return content.Bytes(), err
}
