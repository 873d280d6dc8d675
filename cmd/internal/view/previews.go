package view

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"time"

	"github.com/flow/flow/internal/preview"
	"github.com/flow/flow/internal/words"
)

const previewLabelWidth = 9

// A PreviewPage says where the page of a preview is.
type PreviewPage struct {
	Path  string `json:"path,omitempty"` // of one that was written
	URL   string `json:"url"`
	Error string `json:"error,omitempty"` // why no browser shows it
}

// PreviewPage prints the path of a page, or else its URL.
func (o *Output) PreviewPage(page PreviewPage) error {
	if o.JSON {
		return Document(o, page)
	}
	return o.stdout.print(line{{cmp.Or(page.Path, page.URL), plain}})
}

// InspectedBundle prints all that a bundle says.
func (o *Output) InspectedBundle(b *preview.Bundle) error {
	if o.JSON {
		return Document(o, b.Report())
	}
	text := sheet{labelWidth: previewLabelWidth}
	text.bundle(b)
	return o.stdout.print(text.lines...)
}

// InspectedSession prints a session's head, its current bundle and its latest steps.
func (o *Output) InspectedSession(live *preview.Live) error {
	if o.JSON {
		return Document(o, live.Report())
	}
	head := live.Head
	mode := head.LiveMode
	if live.Abandoned {
		mode = notPolling
	}
	text := sheet{labelWidth: previewLabelWidth}
	text.heading("session "+cmp.Or(head.SessionName, filepath.Base(live.Dir)), head.Status,
		dotted(head.Software, head.Recipe, mode))
	text.field("project", cmp.Or(head.ProjectPath, head.ProjectName))
	text.field("updated", localTime(head.UpdatedAt))
	text.field("folder", live.Dir)
	if stale := head.Stale(); stale != nil {
		text.section(stale.Heading, red, stale.Cause)
	}
	if current, err := live.Current(); err == nil {
		text.add(nil)
		text.bundle(current)
	} else {
		text.section("No current bundle", red, err.Error())
	}
	text.timeline(live.Timeline(), head.TrajectoryStepCount)
	return o.stdout.print(text.lines...)
}

func (t *sheet) heading(title, status, details string) {
	tone := map[string]style{preview.OK: green, preview.Active: green, preview.Partial: yellow, "error": red}[status]
	t.add(line{{title + "  ", bold}, {status, tone}, {"  " + details, faint}})
}

func (t *sheet) bundle(b *preview.Bundle) {
	m := b.Manifest
	t.heading("bundle "+m.BundleID, m.Status, dotted(m.Software, m.Recipe, m.BundleKind))
	t.field("shows", b.Summary.Headline)
	t.field("project", cmp.Or(m.Source.ProjectPath, m.Source.CapturePath, m.Source.ProjectName))
	t.field("made", dotted(localTime(m.CreatedAt), cmp.Or(m.Generator.Backend, m.Generator.EntryPoint)))
	t.field("folder", b.Dir)
	t.section("Problems", red, b.Report().Problems...)
	t.section("Warnings", yellow, b.Warnings()...)
	if changes := b.Changes(); changes != nil {
		t.section("What changed", cyan, changes.Lines()...)
	}

	var facts, artifacts []line
	for _, fact := range b.Facts() {
		facts = append(facts, line{{"  " + fact.Name, faint}, {fact.Value, plain}})
	}
	for _, a := range m.Artifacts {
		var size, length string
		if a.Width > 0 && a.Height > 0 {
			size = fmt.Sprintf("%dx%d", a.Width, a.Height)
		}
		if a.Duration > 0 {
			length = fmt.Sprintf("%.1fs", a.Duration)
		}
		artifacts = append(artifacts, line{{"  " + a.Role, faint}, {a.Path, plain}, {dotted(a.Label, size, length), faint}})
	}
	t.table("Facts", facts)
	t.table("Artifacts", artifacts)
	t.section("Next", cyan, b.Summary.NextActions...)
}

func (t *sheet) timeline(timeline preview.Timeline, published int) {
	const shown, indent = 10, "    "
	if timeline.Err != nil {
		t.section("The session's history cannot be read, so steps may be missing", red, timeline.Err.Error())
	}
	steps := timeline.Steps
	if len(steps) == 0 {
		return
	}
	latest, total := steps[max(0, len(steps)-shown):], max(published, len(steps))
	count := words.Plural(total, "step")
	if len(latest) < total {
		count = fmt.Sprintf("the last %d of %s", len(latest), count)
	}
	t.add(nil, line{{"Timeline", cyan}, {"  " + count, faint}})
	for _, step := range latest {
		when := localTime(cmp.Or(step.CommandFinishedAt, step.CreatedAt))
		t.add(line{
			{"  " + cmp.Or(dotted(step.StepID, step.StageLabel), "step"), bold},
			{"  " + dotted(when, step.PublishReason, step.Status, step.BundleID), faint},
		})
		if step.Note != "" {
			t.add(wrap(step.Note, indent, plain, math.MaxInt)...)
		}
		if step.Command != "" {
			t.add(wrap("$ "+step.Command, indent, plain, math.MaxInt)...)
		}
	}
}

func localTime(t preview.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Local().Format(time.DateTime)
}
