package preview

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flow/flow/internal/filelock"
)

// A Live is a session whose head has been read. The rest is read on demand.
type Live struct {
	Dir  string // absolute, without links
	Head Session
	// Abandoned says that the session is active and should be polled, but that nothing polls it.
	Abandoned bool

	rawHead json.RawMessage
}

// OpenSession reads the session.json in dir.
func OpenSession(dir string) (*Live, error) {
	dir, err := RealPath(dir)
	if err != nil {
		return nil, err
	}
	l := &Live{Dir: dir}
	if l.Head, l.rawHead, err = readJSON[Session](dir, SessionFile); errors.Is(err, errDamaged) {
		return nil, fmt.Errorf("%w\nfix it, or move %s away and start the session afresh", err, dir)
	} else if err != nil {
		return nil, err
	}
	if err := checkProtocol(dir, SessionFile, l.Head.ProtocolVersion, SessionProtocol); err != nil {
		return nil, err
	}
	if l.Head.Poller.Running && monitorGone(dir) {
		l.Head.Poller.Running = false
		if l.rawHead, err = withoutPoller(l.rawHead); err != nil {
			return nil, err
		}
	}
	l.Abandoned = l.Head.Status == Active && l.Head.LiveMode == Poll && !l.Head.Poller.Running
	return l, nil
}

// monitorGone is false of the sessions of other tools, which have no lock to tell by.
func monitorGone(dir string) bool {
	lock, _, err := openIn(dir, MonitorLock)
	if err != nil {
		return false
	}
	lock.Close()
	return !filelock.Held(filepath.Join(dir, MonitorLock))
}

func withoutPoller(head json.RawMessage) (json.RawMessage, error) {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(head, &fields); err != nil {
		return nil, err
	}
	fields["poller"] = json.RawMessage(`{"running":false}`)
	return json.Marshal(fields)
}

// RawHead is session.json with the fields that [Session] does not have. An abandoned session's poller is corrected.
func (l *Live) RawHead() json.RawMessage { return l.rawHead }

// Trajectory reads the session's trajectory. The error is [fs.ErrNotExist] if it has none.
func (l *Live) Trajectory() (Trajectory, error) {
	trajectory, _, err := readJSON[Trajectory](l.Dir, l.trajectoryFile())
	if err == nil {
		err = checkProtocol(l.Dir, l.trajectoryFile(), trajectory.ProtocolVersion, TrajectoryProtocol)
	}
	if err != nil {
		return Trajectory{}, err
	}
	return trajectory, nil
}

// TrajectoryPath is where the trajectory is, if there is one.
func (l *Live) TrajectoryPath() string { return filepath.Join(l.Dir, l.trajectoryFile()) }

func (l *Live) trajectoryFile() string {
	if filepath.IsLocal(l.Head.TrajectoryPath) {
		return l.Head.TrajectoryPath
	}
	return TrajectoryFile
}

// A Timeline is as much of a session's past as can be read.
type Timeline struct {
	Steps []Step // oldest first
	// FromHistory says that the steps are the few that the head remembers, for want of a trajectory.
	FromHistory bool
	// Err is why a trajectory that the session should have could not be read.
	Err error
}

// Timeline returns the steps of the trajectory, or else those of the head's history.
func (l *Live) Timeline() Timeline {
	trajectory, err := l.Trajectory()
	if err == nil {
		return Timeline{Steps: trajectory.Steps}
	}
	if errors.Is(err, fs.ErrNotExist) && l.Head.TrajectoryPath == "" {
		err = nil
	}
	steps := slices.Clone(l.Head.History)
	slices.Reverse(steps)
	return Timeline{Steps: steps, FromHistory: true, Err: err}
}

// Current opens the bundle at the head.
func (l *Live) Current() (*Bundle, error) {
	// The id comes first: the link is briefly absent, or ahead of the head, while a step is published.
	bundle, err := l.Bundle(l.Head.CurrentBundleID)
	if !errors.Is(err, fs.ErrNotExist) {
		return bundle, err
	}
	linked, linkErr := l.open(filepath.Join(l.Dir, cmp.Or(l.Head.CurrentLink, CurrentLink)))
	if linkErr != nil || l.Head.CurrentBundleID != "" && linked.Manifest.BundleID != l.Head.CurrentBundleID {
		return nil, err
	}
	return linked, nil
}

// Bundle opens the bundle of a step, by its id. It is looked for relative to the session,
// because the paths that a step stores lead elsewhere once the previews have been moved.
func (l *Live) Bundle(id string) (*Bundle, error) {
	if dir, ok := l.bundleDir(id); ok {
		bundle, err := l.open(dir)
		if !errors.Is(err, fs.ErrNotExist) {
			return bundle, err
		}
	}
	return nil, missingBundle(id)
}

// bundleDir is where a bundle belongs. An id that is not a plain name belongs nowhere.
func (l *Live) bundleDir(id string) (dir string, ok bool) {
	if !filepath.IsLocal(id) || filepath.Base(id) != id {
		return "", false
	}
	return filepath.Join(l.softwareDir(), Slug(l.Head.Recipe), id), true
}

type missingBundle string

func (id missingBundle) Error() string {
	if id == "" {
		return "no bundle has been published"
	}
	return fmt.Sprintf("bundle %s is missing", string(id))
}

func (missingBundle) Unwrap() error { return fs.ErrNotExist }

// softwareDir holds all that a session may show. One that was taken out of its place has only itself.
func (l *Live) softwareDir() string {
	if parent := filepath.Dir(l.Dir); filepath.Base(parent) == LiveDir {
		return filepath.Dir(parent)
	}
	return l.Dir
}

func (l *Live) open(dir string) (*Bundle, error) {
	target, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return nil, err
	}
	if relative, err := filepath.Rel(l.softwareDir(), target); err != nil || !filepath.IsLocal(relative) {
		return nil, fmt.Errorf("%s leads out of %s", dir, l.softwareDir())
	}
	return OpenBundle(target)
}

// Slug is the name of the folder of a software or a recipe.
func Slug(name string) string {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9')
	})
	return cmp.Or(strings.Join(words, "-"), "preview")
}
