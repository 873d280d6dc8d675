// Package checkpoint keeps track of what a run does to the Git checkouts that it
// works in. It takes the checkpoints and records them, puts back what a stage may
// not change, and tells the run's changes from those that the user makes meanwhile.
package checkpoint

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/engine/journal"
	"github.com/flow/flow/internal/engine/state"
	"github.com/flow/flow/internal/fault"
	"github.com/flow/flow/internal/work"
)

// maxListed bounds the lists of files in a record.
const maxListed = 100

// A Recorder takes the checkpoints of one launch of a run. It is safe for concurrent use, and must be closed.
type Recorder struct {
	journal *journal.Journal
	env     []string
	secrets work.SecretFinder
	// required says that the workflow depends on its checkpoints. Any other goes on without them if they fail.
	required bool
	lease    *lease
	// recovering is set during [Recorder.Recover], which runs before any stage does.
	recovering bool

	mu    sync.Mutex
	byDir map[string]*checkout
	byTop map[string]*checkout
}

// A checkout is one in which the run works.
type checkout struct {
	located work.Checkout
	users   int                 // the stages that are at work in it; guarded by the recorder's lock
	turns   *semaphore.Weighted // of which a stage that puts files back needs all

	mu      sync.Mutex
	tracker *work.Tracker // nil until the run first enters
	failure error         // why it has no more checkpoints
}

// NewRecorder returns a recorder for which Git gets env beside this process's own variables.
func NewRecorder(j *journal.Journal, env []string, secrets work.SecretFinder, required bool) *Recorder {
	return &Recorder{
		journal: j, env: env, secrets: secrets, required: required, lease: &lease{path: LeasePath(j.Folder)},
		byDir: map[string]*checkout{}, byTop: map[string]*checkout{},
	}
}

// find returns the checkout that holds a directory, or an error that is [work.ErrNoRepository].
func (r *Recorder) find(dir string) (*checkout, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if c := r.byDir[dir]; c != nil {
		return c, nil
	}
	located, err := work.Locate(dir, r.env)
	if err != nil {
		return nil, err
	}
	if r.byTop[located.Top] == nil {
		r.byTop[located.Top] = &checkout{located: located, turns: semaphore.NewWeighted(math.MaxInt32)}
	}
	r.byDir[dir] = r.byTop[located.Top]
	return r.byDir[dir], nil
}

// TrackerDir is where a run keeps the tracker of the checkout with this top directory.
func TrackerDir(folder journal.Folder, top string) string {
	return filepath.Join(folder.CheckpointsDir(), fmt.Sprintf("%.8x", sha256.Sum256([]byte(top))))
}

// with calls do with the checkout to itself. A failure of Git is a fault, and the last of that checkout's checkpoints.
func (r *Recorder) with(c *checkout, do func(*work.Tracker) error) (err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.failure != nil {
		return c.failure
	}
	if c.tracker == nil {
		c.tracker, err = r.track(c.located)
	}
	if err == nil {
		err = do(c.tracker)
	}
	if err == nil || errors.Is(err, journal.ErrWrite) {
		return err
	}
	c.failure = fault.Mark(fmt.Errorf("%w %s: %w", errCannotRecord, c.located.Top, err))
	failing := &event.Checkpoint{Checkout: c.located.Top, When: event.Failing, Error: err.Error()}
	return cmp.Or(r.journal.Record("", failing), c.failure)
}

var errCannotRecord = errors.New("cannot keep track of the files in")

// unlessOptional drops the error of a checkpoint that the workflow can do without.
func (r *Recorder) unlessOptional(err error) error {
	if !r.required && (errors.Is(err, errCannotRecord) || errors.Is(err, work.ErrNoRepository)) {
		return nil
	}
	return err
}

func (r *Recorder) track(located work.Checkout) (*work.Tracker, error) {
	made, err := work.Find(r.journal.WorktreesDir(), located)
	if err != nil {
		return nil, err
	}
	return work.Track(located, TrackerDir(r.journal.Folder, located.Top), made)
}

// known returns what the journal says of a checkout. found is false before the run has first entered it.
func (r *Recorder) known(top string) (known state.Checkout, found bool) {
	r.journal.View(func(s *state.State) {
		if found = s.Checkouts[top] != nil; found {
			known = *s.Checkouts[top]
		}
	})
	return known, found
}

func (r *Recorder) record(stage string, t *work.Tracker, c *event.Checkpoint) error {
	if known, _ := r.known(t.Top); known.Last.Tree != "" {
		if err := t.NoteSecrets(work.Span{From: known.Last.Tree, To: c.Snapshot.Tree}, r.secrets); err != nil {
			return err
		}
	}
	if c.Snapshot.Index == "" {
		_, c.Head, _ = t.Head() // Only a fork needs it, and that falls back on the last one known.
	}
	leftOut := t.LeftOut()
	c.Checkout, c.LeftOut, c.AfterCrash = t.Top, leftOut[:min(len(leftOut), maxListed)], r.recovering
	return r.journal.Record(stage, c)
}

// enter records that the run works in a checkout from now on, unless it does already.
func (r *Recorder) enter(t *work.Tracker, dir string) error {
	known, found := r.known(t.Top)
	if known.Entered {
		return nil
	}
	if err := r.lease.hold(); err != nil {
		return err
	}
	now, err := t.WholeSnapshot()
	if err != nil {
		return err
	}
	base := now
	if found && known.MergedInto == "" {
		if base, err = t.Rebase(work.Snapshot(known.Base), work.Snapshot(known.Last), now); err != nil {
			return err
		}
	}
	return r.record("", t, &event.Checkpoint{
		When: event.Entering, Dir: dir, Snapshot: event.Snapshot(now), Base: event.Snapshot(base), Worktree: t.IsOwn(),
	})
}

// leave records that the run no longer works in a checkout, unless that is on record already.
func (r *Recorder) leave(t *work.Tracker) error {
	if known, _ := r.known(t.Top); !known.Entered {
		return nil
	}
	now, err := t.WholeSnapshot()
	if err != nil {
		return err
	}
	return r.recordLeaving(t, now)
}

func (r *Recorder) recordLeaving(t *work.Tracker, left work.Snapshot) error {
	known, _ := r.known(t.Top)
	changes, err := t.CountedChanges(known.Base.Tree, left.Tree)
	if err != nil {
		return err
	}
	return r.record("", t, &event.Checkpoint{When: event.Leaving, Snapshot: event.Snapshot(left), Changes: sumUp(changes)})
}

// Enter records the checkout that holds a directory, as the run is launched there.
func (r *Recorder) Enter(dir string) error {
	c, err := r.find(dir)
	if errors.Is(err, work.ErrNoRepository) {
		return nil // a stage that needs one says so, and the run may yet move
	} else if err != nil {
		return err
	}
	return r.unlessOptional(r.with(c, func(t *work.Tracker) error { return r.enter(t, dir) }))
}

// leaveIdle leaves the checkouts that no stage is using, and that choose picks.
func (r *Recorder) leaveIdle(choose func(*checkout, state.Checkout) bool) (err error) {
	// The lock is held throughout, so that no stage begins in a checkout while the run is leaving it.
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, top := range slices.Sorted(maps.Keys(r.byTop)) {
		c := r.byTop[top]
		if known, _ := r.known(top); known.Entered && c.users == 0 && choose(c, known) {
			// The journal says why a checkpoint has failed, and no later stage depends on this one.
			if leaveErr := r.with(c, r.leave); !errors.Is(leaveErr, errCannotRecord) {
				err = cmp.Or(err, leaveErr)
			}
		}
	}
	return err
}

// Leave records every checkout as the run stops, or asks a person. What changes from now on is not the run's doing.
func (r *Recorder) Leave() error {
	return r.leaveIdle(func(*checkout, state.Checkout) bool { return true })
}

// Close lets go of the run's checkouts.
func (r *Recorder) Close() { r.lease.release() }
