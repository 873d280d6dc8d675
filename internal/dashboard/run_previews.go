package dashboard

import (
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/flow/flow/internal/preview"
	"github.com/flow/flow/internal/runview"
)

// A frame is what one attempt at a preview stage saw.
type frame struct {
	*runview.Attempt
	Number  int // from 1, among the stage's
	Bundle  *preview.Bundle
	Picture *media
	Err     error
	// FailedSince is a later attempt that made no picture, if this frame is the stage's latest.
	FailedSince *runview.Attempt
}

// Clip returns the bundle's first clip, or nil.
func (f frame) Clip() *media {
	for _, a := range f.Bundle.Manifest.Artifacts {
		if m := (media{Artifact: a}); m.IsVideo() {
			return &m
		}
	}
	return nil
}

// A previewRow is a preview beside its stage. The stage's latest has a scrubber over all its frames.
type previewRow struct {
	frame
	Before *frame
	Count  int    // of frames; 0 for no scrubber
	Param  string // which holds the scrubber's place in the page's URL
}

// Share is how much of the wipe's width a picture takes, so that both of its pictures are drawn at one scale.
func (p previewRow) Share(m *media) string {
	before, after := p.Before.Picture.Width, p.Picture.Width
	if before <= 0 || after <= 0 {
		return "100%"
	}
	return fmt.Sprintf("%.3f%%", 100*float64(m.Width)/float64(max(before, after)))
}

func (r *run) newPreviewRow(a *runview.Attempt, request *http.Request) *previewRow {
	if a.BundleDir() == "" {
		return nil
	}
	attempts := r.model.Previews[a.Visit.Path]
	if i := slices.Index(attempts, a); i < len(attempts)-1 {
		return &previewRow{frame: r.frame(attempts, i)}
	}
	// The name is this attempt's own, so that the next round opens at its own picture.
	view := &previewRow{Count: len(attempts), Param: fmt.Sprint("at.", a.Seq)}
	i := min(max(1, int(number(request, view.Param, int64(len(attempts))))), len(attempts)) - 1
	if view.frame = r.frame(attempts, i); i > 0 {
		view.Before = new(r.frame(attempts, i-1))
	}
	return view
}

func (r *run) frame(attempts []*runview.Attempt, i int) frame {
	f := frame{Attempt: attempts[i], Number: i + 1}
	if f.Number == len(attempts) {
		f.FailedSince = r.model.FailedPreviews[f.Visit.Path]
	}
	// The journal has the path that the folder had then.
	_, name, _ := strings.Cut(f.BundleDir(), "/"+r.model.Launch.ID+"/previews/")
	if f.Bundle, f.Err = r.openBundle(filepath.Join("previews", name)); f.Err == nil {
		f.Picture = pictureOf(f.Bundle, r)
	}
	return f
}

// openBundle takes a path in the run's folder.
func (r *run) openBundle(name string) (*preview.Bundle, error) {
	bundle, err := preview.OpenBundle(filepath.Join(r.Folder, name))
	if err == nil && r.folder(bundle) == "" {
		return nil, notFoundError("The bundle is outside the run's folder.")
	}
	return bundle, err
}

// folder is empty for a bundle that is not the run's own.
func (r *run) folder(b *preview.Bundle) string {
	folder, err := preview.RealPath(r.Folder)
	name, inside := strings.CutPrefix(b.Dir, folder+"/")
	if err != nil || !inside {
		return ""
	}
	return r.RawURL(name)
}

// canVisit holds for every file, because of the headers that it is served with.
func (*run) canVisit(preview.Artifact) bool { return true }

func previewPage(r *run, request *http.Request) ([]byte, error) {
	seq, _ := strconv.ParseInt(request.PathValue("seq"), 10, 64) // there is no event 0
	for _, attempts := range r.model.Previews {
		i := slices.IndexFunc(attempts, func(a *runview.Attempt) bool { return a.Seq == seq })
		if i < 0 {
			continue
		}
		f := r.frame(attempts, i)
		if f.Err != nil {
			return nil, f.Err
		}
		return render(dashboardKit(), "run-preview", fmt.Sprintf("%s %d", f.Visit.Path, f.Number), struct {
			frame
			Run  *run
			View previewView
		}{f, r, bundleView(f.Bundle, r)})
	}
	return nil, notFoundError("The run has no such preview.")
}
