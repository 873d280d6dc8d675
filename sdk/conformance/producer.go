package conformance

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/flow/flow/internal/artifact"
	"github.com/flow/flow/internal/plugin/launch"
	"github.com/flow/flow/sdk"
)

var producerRules = []rule{
	{"recipes", (*subject).listsRecipes},
	{"artifacts", (*subject).makesHonestArtifacts},
	{"untouched project", (*subject).leavesTheProject},
	{"changed source", (*subject).followsChanges},
	{"bad project", (*subject).refusesBadProjects},
}

func (s *subject) listsRecipes(ctx context.Context) error {
	return s.with(ctx, func(plugin *launch.Plugin) error {
		recipes, err := plugin.Recipes(ctx)
		if err == nil && len(recipes) == 0 {
			err = errors.New("it has none")
		}
		named := map[string]bool{"": true}
		for _, recipe := range recipes {
			if named[recipe.Name] || len(recipe.Roles) == 0 {
				return fmt.Errorf("the recipe %q needs a name of its own, and the roles that it makes", recipe.Name)
			}
			named[recipe.Name] = true
		}
		return err
	})
}

// A studio is one process of a producer, with its sample project laid out.
type studio struct {
	plugin  *launch.Plugin
	sample  []sdk.SampleFile
	recipes []sdk.Recipe
	job     sdk.Job
}

func (s *subject) inStudio(ctx context.Context, use func(*studio) error) error {
	sample := s.description.Sample
	if len(sample) == 0 {
		return skip("its description has no sample project")
	}
	settings, err := s.settings(ctx)
	if err = cmp.Or(s.needsReady(), err); err != nil {
		return err
	}
	st := &studio{sample: sample, job: sdk.Job{Settings: settings, Project: filepath.Join(settings.Dir, sample[0].Name)}}
	for _, file := range sample {
		if err := st.write(file.Name, file.Content); err != nil {
			return err
		}
	}
	return s.with(ctx, func(plugin *launch.Plugin) (err error) {
		if st.recipes, err = plugin.Recipes(ctx); err != nil || len(st.recipes) == 0 {
			return cmp.Or[error](err, skip("it has no recipes"))
		}
		st.plugin, st.job.Recipe = plugin, st.recipes[0].Name
		return use(st)
	})
}

func (st *studio) write(name string, content []byte) error {
	root, err := os.OpenRoot(st.job.Dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return errors.Join(root.MkdirAll(filepath.Dir(name), 0o755), root.WriteFile(name, content, 0o644))
}

func (st *studio) render(ctx context.Context) (r sdk.Rendering, err error) {
	if st.job.OutDir, err = st.plugin.NewOutDir(); err != nil {
		return r, err
	}
	return st.plugin.Render(ctx, st.job)
}

func (s *subject) makesHonestArtifacts(ctx context.Context) error {
	return s.inStudio(ctx, func(st *studio) error {
		for _, recipe := range st.recipes {
			st.job.Recipe = recipe.Name
			if err := st.checkArtifacts(ctx, recipe); err != nil {
				return fmt.Errorf("%s: %w", recipe.Name, err)
			}
		}
		return nil
	})
}

func (st *studio) checkArtifacts(ctx context.Context, recipe sdk.Recipe) error {
	r, err := st.render(ctx)
	if err != nil {
		return err
	}
	named := map[string]bool{"": true}
	for _, a := range r.Artifacts {
		if _, err := artifact.Read(st.job.OutDir, a); err != nil {
			return err
		}
		if named[a.ID] {
			return fmt.Errorf("the artifact %s needs an id of its own", a.Path)
		}
		named[a.ID] = true
	}
	for _, role := range recipe.Roles {
		if !slices.ContainsFunc(r.Artifacts, func(a sdk.Artifact) bool { return a.Role == role }) {
			return fmt.Errorf("no artifact has the role %s", role)
		}
	}
	return nil
}

func (s *subject) leavesTheProject(ctx context.Context) error {
	return s.inStudio(ctx, func(st *studio) error {
		before := listing(st.job.Dir)
		if _, err := st.render(ctx); err != nil {
			return err
		}
		if after := listing(st.job.Dir); !maps.Equal(before, after) {
			return fmt.Errorf("a render wrote in the project's folder, which now has %q", slices.Sorted(maps.Keys(after)))
		}
		return nil
	})
}

// listing says of each file when it was written, and what it holds.
func listing(dir string) map[string]string {
	files := map[string]string{}
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, _ error) error {
		content, _ := os.ReadFile(filepath.Join(dir, name))
		if info, err := os.Lstat(filepath.Join(dir, name)); err == nil && name != "." {
			files[name] = fmt.Sprint(info.ModTime(), string(content))
		}
		return nil
	})
	return files
}

// followsChanges uses one process throughout, since a warm tool is what may show an old picture.
func (s *subject) followsChanges(ctx context.Context) error {
	return s.inStudio(ctx, func(st *studio) error {
		before, rendering, err := st.look(ctx)
		if err != nil {
			return err
		}
		var outcome error = skip("no file of its sample has changed content")
		for i, file := range st.sample {
			if file.Changed == nil {
				continue
			}
			if i > 0 && !slices.ContainsFunc(rendering.Dependencies, sameFile(filepath.Join(st.job.Dir, file.Name))) {
				return fmt.Errorf("%s is not among its dependencies, so flow would not see it change", file.Name)
			}
			if err := st.write(file.Name, file.Changed); err != nil {
				return err
			}
			after, _, err := st.look(ctx)
			if err == nil && reflect.DeepEqual(before, after) {
				err = fmt.Errorf("%s changed, and the preview did not", file.Name)
			}
			if outcome = errors.Join(err, st.write(file.Name, file.Content)); outcome != nil {
				break
			}
		}
		return outcome
	})
}

func sameFile(path string) func(string) bool {
	return func(other string) bool {
		a, errA := os.Stat(path)
		b, errB := os.Stat(other)
		return errA == nil && errB == nil && filepath.IsAbs(other) && os.SameFile(a, b)
	}
}

// A look is an artifact's pixels, or its bytes if it is no picture: equal pictures need not be equal files.
type look struct {
	picture image.Image
	content []byte
}

// look returns the hero of a new render, or else its first artifact.
func (st *studio) look(ctx context.Context) (look, sdk.Rendering, error) {
	r, err := st.render(ctx)
	if err != nil || len(r.Artifacts) == 0 {
		return look{}, r, cmp.Or(err, errors.New("it made nothing"))
	}
	hero := max(0, slices.IndexFunc(r.Artifacts, func(a sdk.Artifact) bool { return a.Role == sdk.Hero }))
	content, err := artifact.Read(st.job.OutDir, r.Artifacts[hero])
	if picture, _, decodeErr := image.Decode(bytes.NewReader(content)); decodeErr == nil {
		return look{picture: picture}, r, err
	}
	return look{content: content}, r, err
}

func (s *subject) refusesBadProjects(ctx context.Context) error {
	return s.inStudio(ctx, func(st *studio) error {
		project := st.sample[0]
		spoil := map[string]func() error{"an absent project": func() error { return os.Remove(st.job.Project) }}
		if project.Broken != nil {
			spoil["a broken project"] = func() error { return st.write(project.Name, project.Broken) }
		}
		for what, apply := range spoil {
			if err := apply(); err != nil {
				return err
			}
			if _, err := st.render(ctx); err == nil {
				return fmt.Errorf("%s gave no error", what)
			}
			if err := st.write(project.Name, project.Content); err != nil {
				return err
			}
			if _, err := st.render(ctx); err != nil {
				return fmt.Errorf("after %s, a good one fails too: %w", what, err)
			}
		}
		return nil
	})
}
