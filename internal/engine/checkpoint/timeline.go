package checkpoint

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/engine/journal"
	"github.com/flow/flow/internal/engine/state"
	"github.com/flow/flow/internal/work"
)

// A Timeline says how a run's checkouts stood at the start of each visit to a stage, where that is known.
type Timeline struct {
	Launch *event.Launch // the run's latest

	points []event.ForkPoint
	dirs   map[int64]string // where each point's stage works, by its record's number

	folder journal.Folder
	lanes  map[string]*lane // by the top of the checkout
	byDir  map[string]*lane
}

// A lane is what has happened to one checkout.
type lane struct {
	top   string
	made  *work.Worktree    // nil for the user's own
	names map[string]string // the directories by which the run knows it, with the path of each from the top
	marks []mark            // in the order of the journal
}

// A mark is a checkpoint, or the end of a stage that may have changed files without one.
type mark struct {
	seq        int64
	checkpoint *event.Checkpoint // nil for such a stage
	commit     string            // the latest that HEAD is known to have been at
	merged     bool              // the checkout was merged and removed here
}

// ReadTimeline reads a run without its lock.
func ReadTimeline(folder journal.Folder) (*Timeline, error) {
	t := &Timeline{folder: folder, dirs: map[int64]string{}, lanes: map[string]*lane{}, byDir: map[string]*lane{}}
	worktrees, err := work.List(folder.WorktreesDir())
	if err != nil {
		return nil, err
	}
	root, _ := filepath.EvalSymlinks(folder.WorktreesDir()) // which exists if there is any
	for _, w := range worktrees {
		l := t.lane(filepath.Join(root, filepath.Base(w.Dir())))
		l.made, l.names[w.Dir()] = w, "."
	}
	reader, visits, open := journal.Reader{Folder: folder}, map[string]int{}, map[string]*openStage{}
	for e, err := range reader.Next() {
		if err != nil {
			return nil, err
		}
		switch body := e.Body.(type) {
		case *event.StageStart:
			s := reader.State()
			if body.Attempt == 1 && open[e.Stage] == nil { // and so not one that goes on after a wait
				visits[e.Stage]++
				t.addPoint(s, event.ForkPoint{Stage: e.Stage, Visit: visits[e.Stage], Seq: e.Seq})
			}
			open[e.Stage] = &openStage{kind: body.Kind, dir: s.FrameOf(e.Stage).Dir}
		case *event.Checkpoint:
			if t.addCheckpoint(e.Seq, body); len(visits) == 0 && body.When == event.Entering {
				// In a fork, the checkpoints are of its own worktree, and its first launch names the user's directory.
				l := t.lane(body.Checkout)
				l.names[reader.State().Dir] = l.names[body.Dir]
			}
			if stage := open[e.Stage]; stage != nil && body.When == event.AfterStage {
				stage.recorded = true
			}
		case *event.MergeEnd:
			for _, top := range reader.State().Checkouts[body.Checkout].Merge.Plan.Worktrees {
				l := t.lane(top)
				l.marks = append(l.marks, mark{seq: e.Seq, merged: true})
			}
		case *event.FanOut:
			if stage := open[e.Stage]; stage != nil {
				stage.recorded = true // only its items do any work
			}
		case *event.StageEnd:
			t.addEnd(e.Seq, open[e.Stage], body)
			delete(open, e.Stage)
		case *event.StageFail:
			t.addEnd(e.Seq, open[e.Stage], nil)
			delete(open, e.Stage)
		}
	}
	t.Launch = reader.State().Launch
	return t, nil
}

type openStage struct {
	kind, dir string
	recorded  bool // a checkpoint has what it did
}

func (t *Timeline) lane(top string) *lane {
	if t.lanes[top] == nil {
		t.lanes[top] = &lane{top: top, names: map[string]string{top: "."}}
		clear(t.byDir)
	}
	return t.lanes[top]
}

// laneOf returns the innermost checkout that holds a directory, or nil.
func (t *Timeline) laneOf(dir string) *lane {
	if l, known := t.byDir[dir]; known {
		return l
	}
	var found *lane
	longest := 0
	for _, l := range t.lanes {
		for name := range l.names {
			if len(name) > longest && strings.HasPrefix(dir+"/", name+"/") {
				found, longest = l, len(name)
			}
		}
	}
	t.byDir[dir] = found
	return found
}

// addPoint leaves out the finally stages, since the end is decided by then.
func (t *Timeline) addPoint(s *state.State, point event.ForkPoint) {
	if frame := s.FrameOf(point.Stage); s.Closing == nil && frame.Closing == nil {
		t.points, t.dirs[point.Seq] = append(t.points, point), frame.Dir
	}
}

func (t *Timeline) addCheckpoint(seq int64, c *event.Checkpoint) {
	l := t.lane(c.Checkout)
	if _, known := l.names[c.Dir]; !known && c.Dir != "" {
		l.names[c.Dir] = "."
		resolved, _ := filepath.EvalSymlinks(c.Dir) // one that is gone is taken to be where its name says
		if below, found := strings.CutPrefix(cmp.Or(resolved, c.Dir), l.top+"/"); found {
			l.names[c.Dir] = below
		}
		clear(t.byDir)
	}
	if c.When == event.Failing {
		c = nil
	}
	l.add(seq, c)
}

func (l *lane) add(seq int64, c *event.Checkpoint) {
	m := mark{seq: seq, checkpoint: c}
	if len(l.marks) > 0 {
		m.commit = l.marks[len(l.marks)-1].commit
	}
	if c != nil {
		m.commit = cmp.Or(c.Head, c.Snapshot.Commit, m.commit)
	}
	l.marks = append(l.marks, m)
}

// addEnd takes nil for an attempt that has failed.
func (t *Timeline) addEnd(seq int64, stage *openStage, end *event.StageEnd) {
	if stage == nil || stage.recorded || end != nil && end.Skipped {
		return
	}
	var changesFiles bool
	switch stage.kind {
	case "worktree":
		if end != nil {
			dir, _ := end.Result["dir"].Text()
			if l := t.laneOf(dir); l != nil && l.made != nil && len(l.marks) == 0 {
				l.add(seq, &event.Checkpoint{When: event.AfterStage, Head: l.made.Base})
			}
		}
	case "gate":
		changesFiles = end == nil || end.Result["exit_code"].JSON != nil && string(end.Result["exit_code"].JSON) != "null"
	case "code", "wait", "preview":
		changesFiles = true
	}
	if l := t.laneOf(stage.dir); changesFiles && l != nil {
		l.add(seq, nil)
	}
}

// at returns the mark that has the checkout's files as they were just before a record, or nil if none has.
// begun says whether the run had made or entered the checkout by then, and had not removed it.
func (l *lane) at(seq int64) (found *mark, begun bool) {
	i, _ := slices.BinarySearchFunc(l.marks, seq, func(m mark, seq int64) int { return cmp.Compare(m.seq, seq) })
	if i > 0 && l.marks[i-1].merged {
		return nil, false
	} else if i > 0 && l.marks[i-1].checkpoint != nil {
		found = &l.marks[i-1]
	}
	// A person may have changed files since the run left. The next checkpoint serves if no work leads up to it.
	if i < len(l.marks) && (found == nil || found.checkpoint.When == event.Leaving) {
		if next := l.marks[i].checkpoint; next != nil && next.When != event.AfterStage && !next.AfterCrash {
			found = &l.marks[i]
		}
	}
	return found, i > 0
}

// Points returns the starts of all the visits, in their order.
func (t *Timeline) Points() []event.ForkPoint { return slices.Clone(t.points) }

// Has says whether the checkpoints have all the run's checkouts as they were at a point.
func (t *Timeline) Has(point event.ForkPoint) bool {
	own := t.laneOf(t.dirs[point.Seq])
	if own == nil {
		return false
	}
	for _, l := range t.lanes {
		if found, begun := l.at(point.Seq); found == nil && (begun || l == own) {
			return false
		}
	}
	return true
}

// An Origin is a checkout at a point.
type Origin struct {
	work.Origin
	// Names has the directories by which the run knows it, with the path of each from the top.
	Names map[string]string
}

// Origins returns the run's checkouts at a point that the timeline has.
func (t *Timeline) Origins(point event.ForkPoint) (origins []Origin) {
	own := t.laneOf(t.dirs[point.Seq])
	var ofMerged []string
	for _, top := range slices.Sorted(maps.Keys(t.lanes)) {
		l := t.lanes[top]
		found, begun := l.at(point.Seq)
		if !begun && l != own {
			ofMerged = append(ofMerged, l.treesUntil(point.Seq)...)
			continue
		}
		origin := work.Origin{
			Top: top, Made: l.made, Tracker: TrackerDir(t.folder, top),
			Commit: found.commit, Tree: found.checkpoint.Snapshot.Tree,
		}
		origin.Trees = l.treesUntil(max(point.Seq, found.seq))
		origins = append(origins, Origin{origin, l.names})
	}
	if i := slices.IndexFunc(origins, func(o Origin) bool { return o.Top == own.top }); i >= 0 {
		origins[i].Merged = ofMerged
	}
	return origins
}

// treesUntil returns the trees of the checkpoints up to a record.
func (l *lane) treesUntil(seq int64) []string {
	trees := map[string]bool{}
	for _, m := range l.marks {
		if m.checkpoint != nil && m.seq <= seq {
			trees[m.checkpoint.Snapshot.Tree], trees[m.checkpoint.Base.Tree] = true, true
		}
	}
	return slices.Sorted(maps.Keys(trees))
}
