package stage

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/flow/flow/host/internal/journal"
	"github.com/flow/flow/host/internal/state"
	"github.com/flow/flow/host/preview"
	"github.com/flow/flow/host/preview/publish"
	"github.com/flow/flow/sdk"
)

func (v *Visit) preview(ctx context.Context, result *Result) error {
	settings, settingsErr := v.PreviewSettings()
	project, projectErr := v.Text(v.Stage.Preview.Project)
	note, noteErr := v.Text(v.Stage.Preview.Note)
	if err := errors.Join(settingsErr, projectErr, noteErr); err != nil {
		return err
	}
	if sdk.Scheme(project) == "" {
		project = v.inDir(project)
	}
	push := publish.Push{Started: time.Now(), StageLabel: v.Path, Note: note, Request: publish.Request{
		Project:    project,
		Dir:        v.Dir,
		Producer:   settings.Producer,
		Recipe:     settings.Recipe,
		Options:    settings.Options,
		OptionsDir: settings.OptionsDir,
		RootDir:    v.Journal.PreviewsDir(),
		Command:    fmt.Sprintf("preview %q", v.Path),
	}}
	push.Series = v.Path // a service comes back on another port after a resume
	v.Journal.View(func(s *state.State) {
		for call := s.Stage(state.Path(v.Subflow, v.Stage.Name)).CallsBefore + 1; call <= s.Ledger.Calls; call++ {
			push.AgentCalls = append(push.AgentCalls, call)
		}
		if push.AgentCalls != nil {
			push.Command += fmt.Sprintf(" after agent %q (flow show %s --call %d)", s.LastCaller, v.RunID, s.Ledger.Calls)
		}
	})
	pushed, err := v.Publisher.PushHere(ctx, push)
	if err != nil {
		return err
	}
	bundle, err := preview.OpenBundle(pushed.Step.BundleDir)
	if err != nil {
		return err
	}

	result.Fields["cached"] = journal.Small(pushed.Step.Cached)
	return errors.Join(
		storeField(v, result, "images", publish.Pictures(bundle)),
		storeField(v, result, "status", bundle.Manifest.Status),
		storeField(v, result, "headline", bundle.Summary.Headline),
		storeField(v, result, "facts", bundle.Summary.Facts),
		storeField(v, result, "warnings", bundle.Summary.Warnings),
		storeField(v, result, "bundle_dir", bundle.Dir),
	)
}

func storeField[T any](v *Visit, result *Result, name string, field T) error {
	encoded, err := json.Marshal(field)
	if err == nil {
		result.Fields[name], err = v.Journal.StoreJSON(encoded)
	}
	return err
}
