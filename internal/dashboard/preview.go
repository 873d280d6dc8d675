package dashboard

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/flow/flow/internal/preview"
	"github.com/flow/flow/sdk"
)

// shownSteps bounds the bundles that one page reads, however long its session is.
const shownSteps = 50

// A previewView is what the page says about a bundle or a session.
type previewView struct {
	Title, Software, Recipe string
	Session                 *preview.Session // nil for a bundle alone
	Bundle                  *preview.Bundle  // nil if a session's current one cannot be read
	Abandoned               bool             // the session should be polled, and is not
	Problems                []string

	Hero                            *media
	Clips, Compared, Gallery, Files []media
	Changes                         []string  // of a diff of flow's, in lines
	Excerpts                        []excerpt // of another tool's diff

	Steps      []stepView // newest first
	StepCount  int
	OlderSteps int
}

type stepView struct {
	preview.Step
	Current  bool
	When     time.Time
	Duration time.Duration
	Picture  *media
	Missing  string // why there is no picture
}

func bundleView(b *preview.Bundle, link linker) previewView {
	source := b.Manifest.Source
	view := previewView{
		Title:    title(source.ProjectName, source.ProjectPath, source.CapturePath, b.Dir),
		Software: b.Manifest.Software, Recipe: b.Manifest.Recipe,
	}
	view.show(b, link)
	return view
}

func sessionView(live *preview.Live, timeline preview.Timeline, link linker) previewView {
	head, steps := live.Head, timeline.Steps
	view := previewView{
		Title:    title(head.ProjectName, head.ProjectPath, live.Dir),
		Software: head.Software, Recipe: head.Recipe, Session: &head,
		StepCount: max(len(steps), head.TrajectoryStepCount),
	}
	if live.Abandoned {
		head.Status, view.Abandoned = "not polling", true
	}
	if current, err := live.Current(); err == nil {
		view.show(current, link)
		view.compareWithPrevious(live, steps, link)
	} else {
		view.Problems = append(view.Problems, "There is no current picture: "+err.Error())
	}
	if timeline.Err != nil {
		view.Problems = append(view.Problems, "The timeline has only the latest steps: "+timeline.Err.Error())
	}
	for i := len(steps) - 1; i >= 0 && len(view.Steps) < shownSteps; i-- {
		step := steps[i]
		step.StepIndex = cmp.Or(step.StepIndex, i+1)
		shown := newStepView(live, step, link)
		if shown.Picture != nil {
			shown.Picture = new(shown.Picture.Top())
		}
		view.Steps = append(view.Steps, shown)
	}
	view.OlderSteps = view.StepCount - len(view.Steps)
	return view
}

func title(name string, paths ...string) string { return cmp.Or(name, filepath.Base(cmp.Or(paths...))) }

// show sorts a bundle's artifacts into the parts of the page.
func (v *previewView) show(b *preview.Bundle, link linker) {
	v.Bundle = b
	if b.SummaryErr != nil {
		v.Problems = append(v.Problems, "There is no summary: "+b.SummaryErr.Error())
	}
	if changes := b.Changes(); changes != nil {
		v.Changes = changes.Lines()
	}
	compared := []string{preview.Before, preview.After, preview.DiffImage}
	for _, artifact := range b.Manifest.Artifacts {
		m, err := newMedia(b, artifact, link)
		switch {
		case err != nil:
			v.Problems = append(v.Problems, "An artifact cannot be shown: "+err.Error())
		case m.TileOf != "": // it is shown with its picture
		case m.IsVideo():
			v.Clips = append(v.Clips, m)
		case !m.IsImage():
			v.Files = append(v.Files, m)
			isListing := m.Role == preview.DiffJSON || m.Role == preview.DiffImage && m.mediaType() == "application/json"
			if isListing && v.Changes == nil {
				v.Excerpts = append(v.Excerpts, newExcerpt(b, m))
			}
		case m.Role == sdk.Hero && v.Hero == nil:
			v.Hero = &m
		case slices.Contains(compared, m.Role):
			m.Label = comparedLabel(m)
			v.Compared = append(v.Compared, m)
		default:
			v.Gallery = append(v.Gallery, m)
		}
	}
	if v.Changes == nil { // flow's own diffs list each picture's sides together, and in this order
		slices.SortStableFunc(v.Compared, func(a, b media) int {
			return slices.Index(compared, a.Role) - slices.Index(compared, b.Role)
		})
	}
}

// comparedLabel makes sure that a caption says which side its picture is.
func comparedLabel(m media) string {
	if m.Role == preview.DiffImage || strings.Contains(strings.ToLower(m.Label), m.Role) {
		return m.Label
	}
	return m.Label + " (" + m.Role + ")"
}

// compareWithPrevious puts the last picture that came from another bundle beside the current one.
func (v *previewView) compareWithPrevious(live *preview.Live, steps []preview.Step, link linker) {
	// While a step is being published, the trajectory is ahead of the head.
	isHead := func(s preview.Step) bool { return s.StepID != "" && s.StepID == live.Head.CurrentStepID }
	var headIndex int
	if i := slices.IndexFunc(steps, isHead); i >= 0 {
		steps, headIndex = steps[:i], cmp.Or(steps[i].StepIndex, i+1)
	}
	after := pictureOf(v.Bundle, link)
	if after == nil || len(v.Compared) > 0 {
		return
	}
	for i, step := range slices.Backward(steps) {
		if step.BundleID == v.Bundle.Manifest.BundleID {
			continue
		}
		if before := newStepView(live, step, link).Picture; before != nil {
			before.Label = fmt.Sprintf("Before: step %d", cmp.Or(step.StepIndex, i+1))
			after.Label = fmt.Sprintf("After: step %d", cmp.Or(headIndex, v.StepCount))
			v.Compared = []media{*before, *after}
		}
		return
	}
}

func newStepView(live *preview.Live, step preview.Step, link linker) stepView {
	view := stepView{
		Step:    step,
		Current: step.StepID != "" && step.StepID == live.Head.CurrentStepID,
		When:    cmp.Or(step.CommandFinishedAt, step.CreatedAt).Time,
	}
	if !step.CommandStartedAt.IsZero() {
		view.Duration = max(0, step.CommandFinishedAt.Sub(step.CommandStartedAt.Time)).Round(100 * time.Millisecond)
	}
	if bundle, err := live.Bundle(step.BundleID); err != nil {
		view.Missing = err.Error()
	} else if view.Picture = pictureOf(bundle, link); view.Picture == nil {
		view.Missing = "no picture"
	}
	return view
}

// pictureOf returns the one picture, or else clip, that stands for a bundle.
func pictureOf(b *preview.Bundle, link linker) *media {
	rank := func(a preview.Artifact) int {
		switch m := (media{Artifact: a}); {
		case m.IsImage() && a.Role == sdk.Hero:
			return 0
		case m.IsImage() && a.Role == preview.After:
			return 1
		case m.IsImage():
			return 2
		case m.IsVideo():
			return 3
		}
		return 4
	}
	if len(b.Manifest.Artifacts) == 0 {
		return nil
	}
	best := slices.MinFunc(b.Manifest.Artifacts, func(a, b preview.Artifact) int { return rank(a) - rank(b) })
	m, err := newMedia(b, best, link)
	if err != nil || !m.IsImage() && !m.IsVideo() {
		return nil
	}
	return &m
}
