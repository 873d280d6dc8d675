package publish

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/flow/flow/internal/preview"
)

// InheritSessions gives the root of a run's fork the first run's sessions, as they stood at the fork. The
// bundles have been copied already, and ids has each once for every step that showed it. move returns
// the fork's path for one of the first run's. A fork can do without a history that cannot be read.
func InheritSessions(ctx context.Context, from, to string, ids []string, move func(string) string) error {
	left := map[string]int{}
	for _, id := range ids {
		left[id]++
	}
	dirs, _ := fs.Glob(os.DirFS(from), "[^.]*/"+preview.LiveDir+"/*")
	for _, dir := range dirs {
		theirs, err := readLive(filepath.Join(from, dir))
		if err != nil {
			continue
		}
		trajectory, _ := readJSON[preview.Trajectory](filepath.Join(theirs.Dir, preview.TrajectoryFile))
		var steps []preview.Step
		for _, step := range trajectory.Steps {
			if left[step.BundleID]--; left[step.BundleID] >= 0 {
				steps = append(steps, step)
			}
		}
		if len(steps) == 0 {
			continue
		}
		r := requestOf(theirs)
		r.Project, r.RootDir = move(r.Project), to
		if err := inheritSession(ctx, r, steps); err != nil {
			return err
		}
	}
	return nil
}

// inheritSession makes the session to which the fork's own steps for a request will be added.
func inheritSession(ctx context.Context, r Request, steps []preview.Step) error {
	dir := sessionDir(Push{Request: r, Series: steps[0].StageLabel}, r.Producer, r.Recipe)
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return err
	}
	_, err := change(ctx, r, dir, func(w workbench, live *Live) (bool, error) {
		live.describe(dir, r, preview.Manifest{
			Software: r.Producer, Recipe: r.Recipe,
			Source: preview.Source{ProjectPath: r.Project, ProjectName: projectName(r.Project)},
		})
		for _, step := range steps {
			step.BundleDir = bundleDir(r.RootDir, r.Producer, r.Recipe, step.BundleID)
			step.ManifestPath = filepath.Join(step.BundleDir, preview.ManifestFile)
			step.SummaryPath = filepath.Join(step.BundleDir, preview.SummaryFile)
			if err := live.append(w, step); err != nil {
				return false, err
			}
		}
		return true, nil
	})
	return err
}
