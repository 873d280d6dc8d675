package checkpoint

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"reflect"
	"slices"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/engine/journal"
	"github.com/flow/flow/internal/engine/state"
	"github.com/flow/flow/internal/words"
	"github.com/flow/flow/internal/work"
)

// A Query says which of a run's changes to look at.
type Query struct {
	// Stage is the path of a stage, and includes the stages in it. Empty is the whole run, where it now works.
	Stage string
	Visit int // of that stage; zero is all
}

// A Comparison is two snapshots of a checkout. It must be closed.
type Comparison struct {
	Run      *state.State
	Checkout string
	LeftOut  []string // what the later snapshot lacks
	// Elsewhere has the stages that have changed other checkouts, which a comparison of the whole run does not show.
	Elsewhere []string

	protections []protection
	tracker     *work.Tracker
	span        work.Span
	scratch     string
}

// ErrNoCheckpoints means that nothing is known of what a run, or a stage, has changed.
var ErrNoCheckpoints = errors.New("has no checkpoints")

// Compare reads a run's checkpoints without its lock. If the run is at work, or
// has crashed, it looks at the files themselves for what has changed since the latest.
func Compare(folder journal.Folder, query Query) (_ *Comparison, err error) {
	h, err := readHistory(folder, query)
	if err != nil {
		return nil, err
	}
	known := h.state.Checkouts[h.top]
	if known == nil {
		return nil, ErrNoCheckpoints
	}
	holder := h.state.HolderOf(h.top) // It shares its objects with a worktree that is gone.
	located, err := locateTop(holder, nil)
	if err != nil {
		return nil, err
	}
	c := &Comparison{Run: h.state, Checkout: h.top, LeftOut: h.leftOut[h.top]}
	for _, guard := range h.guards[h.top] {
		protects, err := readProtection(folder, guard)
		if err != nil {
			return nil, err
		}
		c.protections = append(c.protections, protects)
	}
	if c.scratch, err = os.MkdirTemp("", "flow-diff-"); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			c.Close()
		}
	}()
	if c.tracker, err = work.TrackCopy(located, TrackerDir(folder, holder), c.scratch); err != nil {
		return nil, err
	}

	latest := work.Snapshot(known.Last)
	if known.Entered {
		if latest, err = c.tracker.WholeSnapshot(); err == nil && !folder.Locked() {
			latest, _, err = c.tracker.AsOf((&lease{path: LeasePath(folder)}).end(), work.Snapshot(known.Last), latest)
		}
		if c.LeftOut = c.tracker.LeftOut(); err != nil {
			return nil, err
		}
	}
	if query.Stage == "" {
		c.span, c.Elsewhere = work.Span{From: known.Base.Tree, To: latest.Tree}, h.stagesOutside(h.top)
		return c, nil
	}
	spans := treesIn(h.top, h.spans)
	for i := range spans {
		spans[i].To = cmp.Or(spans[i].To, latest.Tree)
	}
	c.span, err = c.tracker.Sum(spans)
	return c, err
}

// Patch writes a patch that git apply takes at the top of the checkout.
// If Git's encoding of a binary file would hide a secret from redaction, binary files are given as they are.
func (c *Comparison) Patch(to io.Writer, secrets work.SecretFinder) error {
	asText, err := c.tracker.EncodesSecret(c.span, secrets)
	if err != nil {
		return err
	}
	return c.tracker.Patch(to, c.span, asText)
}

// Changes sums the comparison up, and lists every file.
func (c *Comparison) Changes() (*event.Changes, error) {
	changes, err := c.tracker.CountedChanges(c.span.From, c.span.To)
	return sumUpAll(changes), err
}

// Protected returns those of the files that the run has protected from any of its agents in this checkout.
func (c *Comparison) Protected(files []event.FileChange) []string {
	paths := []string{}
	for _, file := range files {
		covers := func(protects protection) bool { return protects(file.Path, file.Kind != event.Created) }
		if slices.ContainsFunc(c.protections, covers) {
			paths = append(paths, file.Path)
		}
	}
	return paths
}

// Close removes the comparison's temporary files.
func (c *Comparison) Close() { os.RemoveAll(c.scratch) }

// A history is the checkpoints that a query asks about.
type history struct {
	state   *state.State
	top     string
	spans   []state.Span
	leftOut map[string][]string       // by checkout
	changed map[string][]string       // the stages that have changed files, by checkout
	guards  map[string][]*event.Guard // the different ones, by checkout
}

func (h *history) addGuard(top string, guard *event.Guard) {
	isSame := func(known *event.Guard) bool { return reflect.DeepEqual(known, guard) }
	if guard != nil && !guard.Discard && !slices.ContainsFunc(h.guards[top], isSame) {
		h.guards[top] = append(h.guards[top], guard)
	}
}

func readHistory(folder journal.Folder, query Query) (*history, error) {
	h := &history{leftOut: map[string][]string{}, changed: map[string][]string{}, guards: map[string][]*event.Guard{}}
	reader, open := journal.Reader{Folder: folder}, map[string]int{}
	// A stage is asked about if the query names it, or the stage that it is in is asked about.
	asked := map[string]bool{}
	for e, err := range reader.Next() {
		if err != nil {
			return nil, err
		}
		switch body := e.Body.(type) {
		case *event.StageStart:
			asked[e.Stage] = asked[body.Parent] || e.Stage == query.Stage && cmp.Or(query.Visit, body.Visit) == body.Visit
		case *event.Checkpoint:
			h.leftOut[body.Checkout] = body.LeftOut
			h.addGuard(body.Checkout, body.Guard)
			if body.When == event.AfterStage && body.Changes.Count > 0 && !slices.Contains(h.changed[body.Checkout], e.Stage) {
				h.changed[body.Checkout] = append(h.changed[body.Checkout], e.Stage)
			}
			if body.When == event.BeforeStage && asked[e.Stage] {
				open[e.Stage], h.spans = len(h.spans), append(h.spans, state.Span{Checkout: body.Checkout, From: body.Snapshot})
			} else if body.When == event.AfterStage && asked[e.Stage] {
				h.spans[open[e.Stage]].To = body.Snapshot
			}
		}
	}
	if h.state = reader.State(); query.Stage == "" {
		h.top = h.state.CurrentCheckout()
		return h, nil
	}
	for _, span := range h.spans {
		if h.top != "" && h.top != span.Checkout {
			return nil, fmt.Errorf("the stage %s has worked in several checkouts; name one of the stages in it: %s",
				query.Stage, words.Some(slices.DeleteFunc(h.stagesOutside(""), func(path string) bool { return !asked[path] })))
		}
		h.top = span.Checkout
	}
	return h, nil
}

func (h *history) stagesOutside(top string) (paths []string) {
	for _, other := range slices.Sorted(maps.Keys(h.changed)) {
		if h.state.HolderOf(other) != top {
			paths = append(paths, h.changed[other]...)
		}
	}
	slices.Sort(paths)
	return paths
}
