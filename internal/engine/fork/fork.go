// Package fork gives a new run the past of another, up to some point: its records, its stored files, and a
// worktree for each of its checkouts. The new run shares nothing with the other but Git's objects.
package fork

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/engine/checkpoint"
	"github.com/flow/flow/internal/engine/journal"
	"github.com/flow/flow/internal/engine/state"
	"github.com/flow/flow/internal/preview/publish"
	"github.com/flow/flow/internal/work"
)

// A Fork is a new run on its way to its first launch.
type Fork struct {
	// Record is for that launch.
	Record *event.Fork
	// SetData has the names of the data that a stage or a person had set by then.
	SetData map[string]bool

	journal *journal.Journal
	maker   work.Maker
	copies  []worktree
	mover   *mover
}

type worktree struct {
	origin  work.Origin
	planned *work.Worktree
}

// Begin gives a journal that has just been created the past of another run, and plans its worktrees.
func Begin(
	ctx context.Context, j *journal.Journal, maker work.Maker,
	from journal.Folder, point event.ForkPoint, origins []checkpoint.Origin,
) (*Fork, error) {
	f := &Fork{
		Record:  &event.Fork{ID: from.ID(), ForkPoint: point, Dirs: map[string]string{}},
		SetData: map[string]bool{}, journal: j, maker: maker, mover: newMover(j, from),
	}
	resolved, err := filepath.EvalSymlinks(string(j.Folder))
	if err != nil {
		return nil, err
	}
	if err := j.InheritFiles(from); err != nil {
		return nil, err
	}
	theirFiles, _ := filepath.EvalSymlinks(from.FilesDir()) // which holds no checkout if it is gone
	if theirs, err := filepath.EvalSymlinks(from.WorktreesDir()); err == nil {
		f.mover.tops[theirs+"/"] = journal.Folder(resolved).WorktreesDir()
	}
	for _, origin := range origins {
		if below, inside := strings.CutPrefix(origin.Top, theirFiles+"/"); inside && theirFiles != "" {
			origin.Repository = filepath.Join(j.FilesDir(), below) // The first run's goes with its folder.
		}
		planned, err := maker.PlanFork(ctx, origin.Origin, f.names(origin.Made))
		if err != nil {
			return nil, err
		}
		f.copies = append(f.copies, worktree{origin.Origin, planned})
		f.mover.add(origin, planned, filepath.Join(journal.Folder(resolved).WorktreesDir(), filepath.Base(planned.Dir())))
	}
	var bundles []string
	err = j.Inherit(from, point.Seq, func(e event.Event) error {
		if bundle := bundleOf(e); bundle != "" {
			bundles = append(bundles, filepath.Base(bundle))
		}
		f.noteData(e)
		return f.mover.adapt(e)
	})
	if err != nil {
		return nil, err
	}
	if err := publish.InheritSessions(ctx, from.PreviewsDir(), j.PreviewsDir(), bundles, f.mover.paths); err != nil {
		return nil, err
	}
	j.View(func(s *state.State) {
		f.Record.Dirs[""] = s.Dir
		for path, frame := range s.Subflows {
			f.Record.Dirs[path] = frame.Dir
		}
	})
	for subflow, dir := range maps.Clone(f.Record.Dirs) {
		f.Record.Dirs[subflow] = f.mover.paths(dir)
	}
	return f, nil
}

// bundleOf returns the folder of the preview that an event tells of, if any.
func bundleOf(e event.Event) (dir string) {
	switch body := e.Body.(type) {
	case *event.Activity:
		dir = body.Bundle
	case *event.StageEnd:
		if body.Kind == "preview" {
			dir, _ = body.Result["bundle_dir"].Text()
		}
	}
	return dir
}

// Suffix is what a fork adds to the name of a branch that its workflow has chosen, since the first run has that.
func Suffix(id string) string { return "-" + journal.FileName(id) }

// names gives a worktree the names that its stage would give it in the fork, so that a later visit finds it.
func (f *Fork) names(made *work.Worktree) work.Request {
	r := work.Request{Root: f.journal.WorktreesDir(), Generated: made == nil || made.Generated}
	if made == nil {
		r.Name = fmt.Sprintf("fork-of%s", Suffix(f.Record.ID))
		if len(f.copies) > 0 {
			r.Name += fmt.Sprintf("-%d", len(f.copies)+1)
		}
	} else {
		r.Name = filepath.Base(made.Dir())
	}
	if r.Generated {
		r.Branch = "flow/" + journal.FileName(f.journal.ID()) + "/" + r.Name
		return r
	}
	theirs, own := Suffix(f.Record.ID), Suffix(f.journal.ID())
	r.Name, r.Branch = strings.TrimSuffix(r.Name, theirs)+own, strings.TrimSuffix(made.Branch, theirs)+own
	return r
}

func (f *Fork) noteData(e event.Event) {
	switch body := e.Body.(type) {
	case *event.Launch:
		if body.Resume != nil {
			for _, name := range body.Resume.Data {
				f.SetData[name] = true
			}
		}
	case *event.StageEnd:
		var inRoot bool
		f.journal.View(func(s *state.State) { inRoot = s.Stage(e.Stage).InRoot() })
		for _, changed := range []map[string]event.Value{body.Set, body.Append} {
			for name := range changed {
				f.SetData[name] = f.SetData[name] || inRoot
			}
		}
	}
}

// MakeWorktrees makes those that were planned, each with the files of its checkpoint.
func (f *Fork) MakeWorktrees(ctx context.Context) error {
	folder := f.journal.Folder
	runs, err := filepath.EvalSymlinks(filepath.Dir(string(folder)))
	if err != nil {
		return err
	}
	trackerOf := func(top string) string { return checkpoint.TrackerDir(folder, top) }
	for _, c := range f.copies {
		if err := f.maker.Fork(ctx, c.origin, c.planned, trackerOf, runs); err != nil {
			return err
		}
	}
	for _, dir := range f.Record.Dirs {
		if strings.HasPrefix(dir, folder.WorktreesDir()+"/") { // Git has no record of an empty directory
			err = errors.Join(err, os.MkdirAll(dir, 0o755))
		}
	}
	return err
}
