package stage

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/host/workflow"
	"github.com/flow/flow/host/workflow/value"
)

// Images evaluates an attach, and copies its pictures into the run's folder, so
// that an agent sees what was meant even if a later stage overwrites the file.
func (v *Visit) Images(attach *workflow.Expr) ([]event.Image, error) {
	paths, err := v.Texts(attach)
	if err != nil {
		return nil, err
	}
	var images []event.Image
	for _, path := range paths {
		path = v.inDir(path)
		content, mediaType, err := readImage(path)
		if err != nil {
			return nil, v.Invalid(attach, err)
		}
		file, err := v.Journal.StoreFile(content, "."+strings.TrimPrefix(mediaType, "image/"))
		if err != nil {
			return nil, err
		}
		images = append(images, event.Image{Path: strings.ToValidUTF8(path, "\uFFFD"), File: file, MediaType: mediaType})
	}
	return images, nil
}

func readImage(path string) (content []byte, mediaType string, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, "", err
	}
	defer file.Close()
	if content, err = io.ReadAll(io.LimitReader(file, value.MaxBytes+1)); err != nil {
		return nil, "", err
	}
	if len(content) > value.MaxBytes {
		return nil, "", fmt.Errorf("the file %s is over the limit of %d MiB", path, value.MaxBytes>>20)
	}
	mediaType = http.DetectContentType(content)
	if !slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, mediaType) {
		return nil, "", fmt.Errorf("the file %s is no PNG, JPEG, GIF or WebP image; text goes in context", path)
	}
	return content, mediaType, nil
}
