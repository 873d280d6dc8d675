// Package artifact checks that a producer's file is what the producer says that it is.
package artifact

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	_ "image/jpeg" // for DecodeConfig
	_ "image/png"  // likewise
	"io"
	"net/http"
	"os"
	"strings"

	"github.com/flow/flow/sdk"
)

const maxBytes = 256 << 20

// Read returns the content of an artifact that is inside dir, and has its media type and size.
func Read(dir string, a sdk.Artifact) ([]byte, error) {
	file, err := os.OpenInRoot(dir, a.Path)
	if err != nil {
		return nil, fmt.Errorf("the artifact %q is not a file inside its folder: %w", a.ID, err)
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxBytes+1))
	if err == nil {
		err = check(content, a)
	}
	if err != nil {
		return nil, fmt.Errorf("the artifact %q: %w", a.ID, err)
	}
	return content, nil
}

func check(content []byte, a sdk.Artifact) error {
	found := http.DetectContentType(content)
	picture := a.MediaType == "image/png" || a.MediaType == "image/jpeg"
	switch {
	case len(content) == 0 || len(content) > maxBytes:
		return fmt.Errorf("it is empty, or over the limit of %d MiB", maxBytes>>20)
	case a.MediaType == "application/json" && !json.Valid(content):
		return errors.New("it is not JSON")
	case (picture || strings.HasPrefix(a.MediaType, "video/")) && found != a.MediaType:
		return fmt.Errorf("it is %s, not %s", found, a.MediaType)
	case !picture:
		return nil
	}
	config, _, err := image.DecodeConfig(bytes.NewReader(content))
	if err == nil && (config.Width != a.Width || config.Height != a.Height) {
		err = fmt.Errorf("it is %dx%d, not %dx%d", config.Width, config.Height, a.Width, a.Height)
	}
	return err
}
