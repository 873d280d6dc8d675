package dashboard

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"html/template"
	"io"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/flow/flow/internal/preview"
	"github.com/flow/flow/internal/words"
)

// A linker says how a page reaches the files of bundles.
type linker interface {
	// folder is the relative URL of a bundle's folder.
	folder(b *preview.Bundle) string
	// canVisit says whether a browser that went to the file could be trusted not to run it.
	canVisit(a preview.Artifact) bool
}

// A media is an artifact that exists, and can be put on a page.
type media struct {
	preview.Artifact
	URL      string
	CanVisit bool
	Tiles    []media // which are shown in place of a long picture

	bundle *preview.Bundle
	data   template.URL // the file itself, on a page that holds its files
}

// Source is where a browser gets the file.
func (m media) Source() template.URL {
	return cmp.Or(m.data, template.URL(m.URL)) // a URL is always flow's own, with a file's name escaped
}

// Held says that the file is in the page.
func (m media) Held() bool { return m.data != "" }

// Top is what stands for a picture where there is little room: the first tile of a long one.
func (m media) Top() media {
	if len(m.Tiles) > 0 {
		return m.Tiles[0]
	}
	return m
}

// IsNarrow says that several tiles of this picture can be read side by side.
func (m media) IsNarrow() bool { return m.Width <= 500 }

func newMedia(b *preview.Bundle, a preview.Artifact, link linker) (media, error) {
	// A browser resolves ".." before links and the system after them, so they would mean different files.
	if slices.Contains(strings.Split(a.Path, "/"), "..") {
		return media{}, fmt.Errorf(`the path %s has ".." in it`, a.Path)
	}
	if err := b.Check(a); err != nil {
		return media{}, err
	}
	a.Label = cmp.Or(a.Label, a.ID, path.Base(a.Path))
	m := media{
		Artifact: a, URL: link.folder(b) + "/" + escapePath(path.Clean(a.Path)), CanVisit: link.canVisit(a), bundle: b,
	}
	if a.TileOf != "" {
		return m, nil
	}
	for _, part := range b.Tiles(a) {
		tile, err := newMedia(b, part, link)
		if err != nil {
			m.Tiles = nil // the whole picture is better than one with a hole
			break
		}
		m.Tiles = append(m.Tiles, tile)
	}
	return m, nil
}

func escapePath(slashed string) string { return (&url.URL{Path: slashed}).EscapedPath() }

// mediaType is the declared type without its parameters.
func (m media) mediaType() string {
	name, _, _ := strings.Cut(m.MediaType, ";")
	return strings.ToLower(strings.TrimSpace(name))
}

// IsImage says whether browsers can show the file as a picture. An EXR or a TIFF is only offered as a file.
func (m media) IsImage() bool {
	switch m.mediaType() {
	case "image/png", "image/jpeg", "image/gif", "image/webp", "image/avif", "image/bmp", "image/svg+xml":
		return true
	}
	return false
}

// IsVideo says whether browsers can play the file.
func (m media) IsVideo() bool {
	switch m.mediaType() {
	case "video/mp4", "video/webm", "video/ogg", "video/quicktime":
		return true
	}
	return false
}

// contentType is the type under which the file is served. No manifest can make it HTML or a script.
func (m media) contentType() string {
	switch declared := m.mediaType(); {
	case m.IsImage(), m.IsVideo(), declared == "application/json":
		return declared
	case strings.HasPrefix(declared, "text/"):
		return "text/plain; charset=utf-8"
	}
	return "application/octet-stream"
}

// Details is the small print of a caption.
func (m media) Details() string {
	var parts []string
	if m.Width > 0 && m.Height > 0 {
		parts = append(parts, fmt.Sprintf("%d × %d", m.Width, m.Height))
	}
	if m.Duration > 0 {
		parts = append(parts, fmt.Sprintf("%.1f s", m.Duration))
	}
	if m.RenderMethod != "" {
		parts = append(parts, m.RenderMethod)
	}
	if len(parts) == 0 && m.Bytes > 0 {
		parts = append(parts, words.Size(m.Bytes))
	}
	return strings.Join(parts, " · ")
}

// An excerpt is the start of a text file.
type excerpt struct {
	Label, Text string
	Cut         bool
}

func newExcerpt(b *preview.Bundle, m media) excerpt {
	const limit = 64 << 10
	file, err := b.Open(m.Artifact)
	if err != nil {
		return excerpt{Label: m.Label, Text: err.Error()}
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, limit+1))
	if err != nil {
		return excerpt{Label: m.Label, Text: err.Error()}
	}
	var indented bytes.Buffer
	if json.Indent(&indented, text, "", "  ") == nil {
		text = indented.Bytes()
	}
	start := strings.ToValidUTF8(string(text[:min(len(text), limit)]), "\uFFFD")
	return excerpt{Label: m.Label, Text: start, Cut: len(text) > limit}
}
