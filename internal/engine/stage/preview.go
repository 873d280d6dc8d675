package stage

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/flow/flow/internal/preview"
	"github.com/flow/flow/internal/preview/publish"
	"github.com/flow/flow/sdk"
)

func planPreview(site Site) (Job, error) {
	scope := site.Scope
	settings, settingsErr := scope.PreviewSettings()
	project, projectErr := scope.Text(site.Block.Preview.Project)
	note, noteErr := scope.Text(site.Block.Preview.Note)
	if err := errors.Join(settingsErr, projectErr, noteErr); err != nil {
		return nil, err
	}
	if sdk.Scheme(project) == "" {
		project = site.inDir(project)
	}
	push := publish.Push{Started: time.Now(), StageLabel: site.Path, Note: note, Request: publish.Request{
		Project:    project,
		Dir:        scope.Dir,
		Producer:   settings.Producer,
		Recipe:     settings.Recipe,
		Options:    settings.Options,
		OptionsDir: settings.OptionsDir,
		RootDir:    site.Tools.Files.PreviewsDir(),
		Command:    fmt.Sprintf("preview %q", site.Path),
	}}
	push.Series = site.Path // not the project, since a service comes back on another port after a resume
	calls := site.CallsSince
	for call := calls.First; call <= calls.Last; call++ {
		push.AgentCalls = append(push.AgentCalls, call)
	}
	if push.AgentCalls != nil {
		push.Command += fmt.Sprintf(" after agent %q (flow show %s --call %d)", calls.LastCaller, scope.RunID, calls.Last)
	}

	return func(ctx context.Context) (Result, error) {
		pushed, err := site.Tools.Publisher.PushHere(ctx, push)
		if err != nil {
			return Result{}, err
		}
		bundle, err := preview.OpenBundle(pushed.Step.BundleDir)
		if err != nil {
			return Result{}, err
		}
		return Result{Fields: Fields{
			"cached":     Field(pushed.Step.Cached),
			"images":     Field(publish.Pictures(bundle)),
			"status":     Field(bundle.Manifest.Status),
			"headline":   Field(bundle.Summary.Headline),
			"facts":      Field(bundle.Summary.Facts),
			"warnings":   Field(bundle.Summary.Warnings),
			"bundle_dir": Field(bundle.Dir),
		}}, nil
	}, nil
}
