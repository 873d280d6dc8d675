package publish

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flow/flow/internal/filelock"
	"github.com/flow/flow/internal/preview"
	"github.com/flow/flow/internal/shell"
	"github.com/flow/flow/sdk"
)

// A Live is a session's head, and where it is.
type Live struct {
	preview.Session
	Dir string
}

func sessionPrefix(project string) string {
	const longest = 100
	name := strings.TrimSuffix(filepath.Base(project), filepath.Ext(project))
	if sdk.Scheme(project) != "" {
		name = projectName(withoutPort(project))
	}
	name = preview.Slug(name)
	return name[:min(len(name), longest)] + "-"
}

func sessionDir(push Push, software, recipe string) string {
	key := map[string]string{"project_path": push.source(), "recipe": recipe}
	if push.Series != "" && push.isURL() {
		key["project_path"], key["series"] = withoutPort(push.source()), push.Series
	}
	name := sessionPrefix(push.Project) + short(digest(key), 8) + "-" + preview.Slug(recipe)
	return filepath.Join(push.RootDir, preview.Slug(software), preview.LiveDir, name)
}

func readLive(dir string) (Live, error) {
	path := filepath.Join(dir, preview.SessionFile)
	session, err := readJSON[preview.Session](path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("cannot read %s; fix it, or move %s away to start afresh: %w", path, dir, err)
	}
	return Live{Session: session, Dir: dir}, err
}

// Status returns a project's session without rendering. Of several that the request fits, it takes an
// active one, and then the latest.
func Status(r Request) (Live, error) {
	found, err := sessions(r)
	if err != nil {
		return Live{}, err
	}
	live := found[0]
	live.Poller.Running = live.LiveMode == Poll && monitored(live.Dir)
	return live, nil
}

// sessions returns those that a request fits, of which there is at least one: active before stopped, then latest first.
func sessions(r Request) ([]Live, error) {
	r, err := r.resolve()
	if err != nil {
		return nil, err
	}
	found, unreadable := sessionsNamedAfter(r)
	found = slices.DeleteFunc(found, func(live Live) bool {
		return live.ProjectPath != r.source() || !r.fits(live.Software, live.Recipe)
	})
	if len(found) == 0 {
		return nil, cmp.Or(unreadable, fmt.Errorf("%w live session of %s", ErrNotFound, r.source()))
	}
	slices.SortFunc(found, func(a, b Live) int {
		return cmp.Or(strings.Compare(a.Status, b.Status), b.UpdatedAt.Compare(a.UpdatedAt.Time))
	})
	return found, nil
}

// sessionsNamedAfter returns the sessions that may be of a resolved request's project, and why one cannot be read.
func sessionsNamedAfter(r Request) (found []Live, unreadable error) {
	dirs, _ := fs.Glob(os.DirFS(r.RootDir), "[^.]*/"+preview.LiveDir+"/"+sessionPrefix(r.Project)+"*")
	for _, dir := range dirs {
		if live, err := readLive(filepath.Join(r.RootDir, dir)); err == nil {
			found = append(found, live)
		} else {
			unreadable = cmp.Or(unreadable, err)
		}
	}
	return found, unreadable
}

// change alters a session's head under the lock of its folder's parent. If edit returns false, nothing is written.
func change(ctx context.Context, r Request, dir string, edit func(workbench, *Live) (bool, error)) (Live, error) {
	lock, err := filelock.Wait(ctx, filepath.Dir(dir))
	if err != nil {
		return Live{}, err
	}
	defer lock.Release()
	w, err := newWorkbench(r)
	if err != nil {
		return Live{}, err
	}
	defer w.close()

	live, err := readLive(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return live, err
	}
	// A new session is put together on the workbench, so that it too appears whole.
	isNew := !exists(dir)
	if isNew {
		live.Dir = filepath.Join(w.dir, "session")
		if err := os.Mkdir(live.Dir, 0o755); err != nil {
			return live, err
		}
	}
	changed, err := edit(w, &live)
	if err == nil && changed {
		live.UpdatedAt = preview.Now()
		if err = replaceJSON(w, filepath.Join(live.Dir, preview.SessionFile), live.Session); err == nil && isNew {
			err = os.Rename(live.Dir, dir)
		}
	}
	live.Dir = dir
	return live, err
}

// requestOf returns the request that renders a session's next step.
func requestOf(live Live) Request {
	r := Request{
		Project:  live.ProjectPath,
		Dir:      live.Dir,
		Producer: live.Software,
		Recipe:   live.Recipe,
		Options:  live.Options,
		RootDir:  filepath.Join(live.Dir, "..", "..", ".."),
	}
	r.OptionsDir = r.folder()
	return r
}

// flags returns those that name a request's session on a command line.
func (r Request) flags() []string {
	flags := []string{"--project", r.source(), "--producer", r.Producer, "--recipe", r.Recipe}
	if !r.hasDefaultRoot() || r.isURL() { // a URL's default root moves with the working directory
		flags = append(flags, "--root-dir", r.RootDir)
	}
	return flags
}

// describe fills in what a head says of itself.
func (live *Live) describe(dir string, r Request, m preview.Manifest) {
	r.Producer, r.Recipe = m.Software, m.Recipe
	live.ProtocolVersion, live.TrajectoryProtocolVersion = preview.SessionProtocol, preview.TrajectoryProtocol
	live.Software, live.Recipe, live.SessionName, live.Options = m.Software, m.Recipe, filepath.Base(dir), r.Options
	live.ProjectPath, live.ProjectName = m.Source.ProjectPath, m.Source.ProjectName
	live.CurrentLink, live.TrajectoryPath, live.RefreshHintMS = preview.CurrentLink, preview.TrajectoryFile, 1500
	live.LiveMode, live.SourcePollMS = cmp.Or(live.LiveMode, Manual), cmp.Or(live.SourcePollMS, 500)
	if live.CreatedAt.IsZero() {
		live.CreatedAt = preview.Now()
	}
	live.PublishCommand = shell.Join(append([]string{"flow", "preview", "live", "push"}, r.flags()...)...)
	live.WatchCommand = shell.Join("flow", "previews", "watch", dir, "--open")
	live.InspectCommand = shell.Join("flow", "previews", "inspect", dir)
	live.HTMLCommand = shell.Join("flow", "previews", "html", dir)
}

// append adds a step to the trajectory, and then moves the head to it. The
// trajectory does the counting, so a kill between the two loses nothing.
func (live *Live) append(w workbench, step preview.Step) error {
	path := filepath.Join(live.Dir, preview.TrajectoryFile)
	steps, err := readSteps(path)
	if err != nil && (live.TrajectoryStepCount > 0 || !errors.Is(err, fs.ErrNotExist)) {
		return fmt.Errorf("cannot read the session's history; fix it, or move %s away to start afresh: %w", live.Dir, err)
	}
	step.StepIndex = len(steps) + 1
	step.StepID = fmt.Sprintf("step-%04d", step.StepIndex)
	encoded, err := encodeStep(step)
	if err != nil {
		return err
	}
	steps = append(steps, encoded)
	t := preview.Trajectory{
		ProtocolVersion: preview.TrajectoryProtocol, Software: live.Software, Recipe: live.Recipe,
		SessionName: live.SessionName, ProjectPath: live.ProjectPath, ProjectName: live.ProjectName,
		CreatedAt: live.CreatedAt, UpdatedAt: step.CommandFinishedAt, StepCount: step.StepIndex, CurrentStepID: step.StepID,
	}
	if err := w.replaceTrajectory(path, t, steps); err != nil {
		return err
	}
	live.advance(step, steps[max(0, len(steps)-3):])
	target := filepath.Join("..", "..", preview.Slug(live.Recipe), step.BundleID)
	return w.relink(filepath.Join(live.Dir, preview.CurrentLink), target)
}

func (live *Live) advance(step preview.Step, recent []json.RawMessage) {
	const mostInHistory = 12
	live.Status, live.StoppedAt = preview.Active, preview.Time{}
	live.CurrentBundleID, live.CurrentBundleDir, live.CurrentCached = step.BundleID, step.BundleDir, step.Cached
	live.CurrentManifestPath, live.CurrentSummaryPath = step.ManifestPath, step.SummaryPath
	live.CurrentStepID, live.TrajectoryStepCount = step.StepID, step.StepIndex
	live.LatestCommand, live.LatestPublishReason = step.Command, step.PublishReason
	live.Poller = preview.Poller{Running: live.Poller.Running}
	live.SourceState = preview.SourceState{
		LastRenderedFingerprint: step.SourceFingerprint,
		LastRenderedAt:          step.CreatedAt,
		LastPublishReason:       step.PublishReason,
	}
	older := slices.DeleteFunc(live.History, func(s preview.Step) bool { return s.BundleID == step.BundleID })
	live.History = slices.Insert(older[:min(len(older), mostInHistory-1)], 0, step)
	live.BundleCount = len(live.History)

	live.TrajectorySummary = preview.TrajectorySummary{
		ProtocolVersion: preview.TrajectoryProtocol, Software: live.Software, Recipe: live.Recipe,
		StepCount: step.StepIndex, CurrentStepID: step.StepID, LatestCommand: step.Command,
		LatestPublishReason: step.PublishReason, LatestBundleID: step.BundleID,
	}
	for _, encoded := range recent {
		var s preview.Step
		_ = json.Unmarshal(encoded, &s) // what cannot be read of an old step is left out of its summary
		live.TrajectorySummary.RecentSteps = append(live.TrajectorySummary.RecentSteps, preview.Step{
			StepID: s.StepID, StepIndex: s.StepIndex, BundleID: s.BundleID, PublishReason: s.PublishReason,
			Command: s.Command, CommandFinishedAt: s.CommandFinishedAt, Status: s.Status, Cached: s.Cached,
			StageLabel: s.StageLabel,
		})
	}
}
