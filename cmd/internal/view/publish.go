package view

import (
	"fmt"
	"path/filepath"

	"github.com/flow/flow/internal/preview"
	"github.com/flow/flow/internal/preview/publish"
	"github.com/flow/flow/internal/words"
)

// Recipes prints producers' recipes and options.
func (o *Output) Recipes(recipes []publish.Recipe) error {
	if o.JSON {
		return Document(o, recipes)
	}
	var lines []line
	entry := func(name, about string) {
		lines = append(lines, line{{"  " + name, plain}})
		lines = append(lines, wrap(about, "      ", faint, o.stdout.width())...)
	}
	for i, r := range recipes {
		if i == 0 || recipes[i-1].Producer != r.Producer {
			lines = append(lines, line{{r.Producer, bold}})
		}
		entry("--recipe "+r.Name, r.Description)
		if i+1 == len(recipes) || recipes[i+1].Producer != r.Producer {
			for _, option := range r.Options {
				entry(fmt.Sprintf("--option %s=%s", option.Name, option.Type), option.Description)
			}
		}
	}
	return o.stdout.print(lines...)
}

// Extras are what a command says of a bundle, beside what is in it.
type Extras struct {
	Cached  *bool            `json:"cached,omitempty"`
	Changes *preview.Changes `json:"changes,omitempty"`
}

// Published prints a bundle. CLI-Anything documents its paths without the underscore, and prints them with it.
func (o *Output) Published(b *preview.Bundle, extras Extras, next string) error {
	manifest, summary := filepath.Join(b.Dir, preview.ManifestFile), filepath.Join(b.Dir, preview.SummaryFile)
	if o.JSON {
		return Document(o, struct {
			preview.Manifest
			Extras
			Summary       preview.Summary `json:"summary"`
			Images        []string        `json:"images"`
			ArtifactCount int             `json:"artifact_count"`
			BundleDir     string          `json:"bundle_dir"`
			ManifestPath  string          `json:"manifest_path"`
			TheirDir      string          `json:"_bundle_dir"`
			TheirManifest string          `json:"_manifest_path"`
			TheirSummary  string          `json:"_summary_path"`
		}{
			b.Manifest, extras, b.Summary, publish.Pictures(b), len(b.Manifest.Artifacts),
			b.Dir, manifest, b.Dir, manifest, summary,
		})
	}

	width, cached := o.stdout.width(), ""
	if extras.Cached != nil && *extras.Cached {
		cached = "cached"
	}
	lines := []line{{
		bundleMark(b.Manifest.Status), {b.Manifest.Source.ProjectName + "  ", bold},
		{dotted(b.Manifest.Status, b.Manifest.Software+" "+b.Manifest.Recipe, cached), faint},
	}}
	lines = append(lines, wrap(b.Summary.Headline, "  ", plain, width)...)
	for _, warning := range b.Summary.Warnings {
		lines = append(lines, notice(warning, width)...)
	}
	if extras.Changes != nil {
		lines = append(lines, changeLines(extras.Changes.Lines(), width)...)
	}
	for _, a := range b.Manifest.Artifacts {
		lines = append(lines, line{{fmt.Sprintf("  %-13s", a.Role), faint}, {filepath.Join(b.Dir, a.Path), plain}})
	}
	return o.stdout.print(append(lines, line{{"  " + next, bold}})...)
}

func bundleMark(status string) span {
	if status == preview.OK {
		return span{"✓ ", green}
	}
	return span{"! ", yellow}
}

func changeLines(changes []string, width int) (lines []line) {
	const mostShown = 30
	for _, text := range changes[:min(len(changes), mostShown)] {
		lines = append(lines, line{{"    " + text, plain}}.cut(min(width, longestLine)))
	}
	if more := len(changes) - mostShown; more > 0 {
		lines = append(lines, line{{fmt.Sprintf("    and %d more", more), faint}})
	}
	return lines
}

type stepsBundle struct {
	BundleID     string `json:"bundle_id"`
	BundleDir    string `json:"bundle_dir"`
	ManifestPath string `json:"manifest_path"`
	Cached       bool   `json:"cached"`
}

// Session prints a session's head, and the step that was just added, if one was.
func (o *Output) Session(live publish.Live, step *preview.Step) error {
	if !o.JSON {
		return o.stdout.print(sessionLines(live, o.stdout.width())...)
	}
	return o.sessionDocument(live, step, nil)
}

// StoppedSessions prints one or more. As JSON it is the first, with the folders of the others.
func (o *Output) StoppedSessions(stopped []publish.Live) error {
	if !o.JSON {
		var lines []line
		for _, live := range stopped {
			lines = append(lines, sessionLines(live, o.stdout.width())...)
		}
		return o.stdout.print(lines...)
	}
	var others []string
	for _, live := range stopped[1:] {
		others = append(others, live.Dir)
	}
	return o.sessionDocument(stopped[0], nil, others)
}

func (o *Output) sessionDocument(live publish.Live, step *preview.Step, alsoStopped []string) error {
	var bundle *stepsBundle
	if step != nil {
		bundle = &stepsBundle{step.BundleID, step.BundleDir, step.ManifestPath, step.Cached}
	} else {
		live.History = nil // an agent may ask for the status often
	}
	session := filepath.Join(live.Dir, preview.SessionFile)
	return Document(o, struct {
		preview.Session
		Active          bool         `json:"active"`
		Bundle          *stepsBundle `json:"bundle,omitempty"`
		SessionDir      string       `json:"session_dir"`
		SessionPath     string       `json:"session_path"`
		TheirDir        string       `json:"_session_dir"`
		TheirSession    string       `json:"_session_path"`
		TheirTrajectory string       `json:"_trajectory_path"`
		AlsoStopped     []string     `json:"also_stopped,omitempty"`
	}{
		live.Session, live.Status == preview.Active, bundle, live.Dir, session, live.Dir, session,
		filepath.Join(live.Dir, preview.TrajectoryFile), alsoStopped,
	})
}

const notPolling = "nothing is watching for saves; start the session again"

func sessionLines(live publish.Live, width int) []line {
	mode := live.LiveMode
	if live.Status != preview.Active {
		mode = ""
	} else if mode == publish.Poll && !live.Poller.Running {
		mode = notPolling
	}
	lines := []line{{
		{live.ProjectName + "  ", bold},
		{dotted(live.Status, mode, live.Software+" "+live.Recipe, words.Plural(live.TrajectoryStepCount, "step")), faint},
	}}
	for _, step := range live.TrajectorySummary.RecentSteps {
		about := dotted(step.PublishReason, step.StageLabel, step.Command)
		row := line{{"  ", plain}, bundleMark(step.Status), {step.StepID + "  ", plain}, {about, faint}}
		lines = append(lines, row.cut(width))
	}
	if stale := live.Stale(); stale != nil {
		lines = append(lines, notice(stale.Heading+": "+stale.Cause, width)...)
	}
	return append(lines, line{{"  " + live.CurrentBundleDir, faint}}, line{{"  " + live.WatchCommand, bold}})
}
