package dashboard

import (
	"encoding/base64"
	"errors"
	"fmt"
	"html/template"
	"io"
	"strings"
)

// largestPage, in bytes, is the size that the preview format advises for a bundle.
const largestPage = 25_000_000

// ErrTooLarge is wrapped by the error for a preview whose current pictures do not fit in one page.
var ErrTooLarge = fmt.Errorf("the page would be over its limit of %d MB", largestPage/1_000_000)

// renderWhole makes a page that needs no other file. The current bundle's pictures
// must fit. Its other files, and then the earlier steps' pictures, take what room is left.
func renderWhole(view previewView) ([]byte, error) {
	linked, err := renderStatic(view)
	if err != nil {
		return nil, err
	}
	// A file's data replaces its link, so the linked page has more than all the text will need.
	const notes = 16 << 10 // for saying what is left out
	p := &packer{room: largestPage - len(linked) - notes}

	var errs []error
	if view.Hero != nil {
		errs = append(errs, p.pack(view.Hero))
	}
	errs = append(errs, p.packAll(view.Clips), p.packAll(view.Gallery))
	// In a session, these only repeat the pictures of two steps.
	if err := p.packAll(view.Compared); err != nil && view.Session != nil {
		view.Compared = nil
	} else {
		errs = append(errs, err)
	}
	if err := errors.Join(errs...); errors.Is(err, ErrTooLarge) {
		return nil, fmt.Errorf("%w; make a smaller preview, or link to the pictures with --link", ErrTooLarge)
	} else if err != nil {
		return nil, err
	}

	for i := range view.Files {
		if file := &view.Files[i]; file.CanVisit {
			_ = p.pack(file) // one that is left out is still named
		}
	}
	for i := range view.Steps {
		step := &view.Steps[i]
		if step.Picture == nil {
			continue
		}
		if err := p.pack(step.Picture); errors.Is(err, ErrTooLarge) {
			step.Picture, step.Missing = nil, "left out to keep this file small"
		} else if err != nil {
			step.Picture, step.Missing = nil, "the picture cannot be read"
		}
	}
	return renderStatic(view)
}

// A packer puts files into a page for as long as there is room.
type packer struct{ room int }

func (p *packer) packAll(list []media) error {
	for i := range list {
		if err := p.pack(&list[i]); err != nil {
			return err
		}
	}
	return nil
}

func (p *packer) pack(m *media) error {
	m.CanVisit = false // the link would lead nowhere once the page is moved
	if len(m.Tiles) > 0 {
		return p.packAll(m.Tiles)
	}
	file, err := m.bundle.Open(m.Artifact)
	if err != nil {
		return err
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil {
		return err
	} else if info.Size()*4/3 > int64(p.room) {
		return ErrTooLarge
	}
	content, err := io.ReadAll(file)
	if err != nil {
		return err
	}
	mediaType := strings.ReplaceAll(m.contentType(), " ", "")
	data := "data:" + mediaType + ";base64," + base64.StdEncoding.EncodeToString(content)
	size := len(data) + strings.Count(data, "+")*(len("&#43;")-1) // as the template writes it
	if size > p.room {
		return ErrTooLarge
	}
	p.room, m.data = p.room-size, template.URL(data)
	return nil
}
