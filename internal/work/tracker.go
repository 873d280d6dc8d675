package work

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/flow/flow/internal/files"
)

// A Tracker takes snapshots of one checkout for one run, compares them, and puts them back.
// It is not safe for concurrent use.
//
// It has a Git directory of its own in the run's folder, with its own index and settings, and
// shares only the objects with the user's repository. So a snapshot runs none of that
// repository's hooks or filters, whatever an agent has written there, and holds the files'
// exact bytes. Refs below refs/flow keep the snapshots from Git's garbage collection.
type Tracker struct {
	Checkout

	dir    string // its Git directory
	shadow repository
	record trackerRecord

	tree    string  // of the latest snapshot, while the index still matches that
	pinned  pathSet // the objects that this process has given a ref
	lost    pathSet // files that the index lacks, and that Git would not list if they came back
	leftOut pathSet // files that the latest snapshot could not take

	seenDirs pathSet // the folders whose permissions have been looked at

	// summed has the changes in the spans that [Tracker.Sum] has seen, since each visit to a stage sums up all before it.
	summed map[Span][]Change

	notedSecrets map[string]bool // the texts whose place this process has recorded
}

// A trackerRecord is what a tracker has learnt about its checkout. It outlives the process.
type trackerRecord struct {
	Top       string `json:"top"`
	CommonDir string `json:"git_dir"`
	Refs      string `json:"refs"` // the prefix of the refs that it has made
	// Own is set for a worktree that flow has made, in which nothing is the user's.
	Own bool `json:"own"`

	// Ignored is not part of the work: what Git ignored at the start, and what was copied or set up.
	Ignored pathSet `json:"ignored"`
	// IgnoredFiles has the identities of those files and folders, by which they are known after a move.
	IgnoredFiles map[string]bool `json:"ignored_files"`
	// Omitted is too large for a snapshot, and stays out for the rest of the run.
	Omitted pathSet `json:"omitted"`
	// Forced are the files that Git tracks although a rule ignores them.
	Forced pathSet `json:"forced"`
	// Large are the files over the limit that Git tracks already, and that a snapshot therefore takes.
	Large pathSet `json:"large"`
	// Dirty are the files that hold uncommitted changes of the user's.
	Dirty pathSet `json:"dirty"`
	// Mixed are the files that the user has changed between two changes of the run's.
	Mixed pathSet `json:"mixed"`
	// EmptyDirs are the empty folders at the start, and Modes the files and folders with unusual permissions.
	// Git keeps neither.
	EmptyDirs pathSet                 `json:"empty_dirs"`
	Modes     map[fs.FileMode]pathSet `json:"modes"`
	// Secrets has a place for each secret that a changed file has held.
	Secrets []secretPlace `json:"secrets,omitempty"`
}

const trackerFile = "flow.json"

// Track opens the tracker whose directory is dir, and makes it if there is none.
// made is the checkout's record if it is a worktree of flow's, and otherwise nil.
func Track(c Checkout, dir string, made *Worktree) (*Tracker, error) {
	t := &Tracker{Checkout: c, dir: dir, pinned: pathSet{}, lost: pathSet{}, leftOut: pathSet{}}
	t.notedSecrets, t.summed = map[string]bool{}, map[Span][]Change{}
	t.shadow = c.repo.with("GIT_DIR="+dir, "GIT_WORK_TREE="+c.Top, "GIT_OBJECT_DIRECTORY="+c.objects,
		"GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_COUNT=0", "GIT_CONFIG_PARAMETERS=",
		"GIT_ATTR_NOSYSTEM=1")
	t.shadow.warned = new(atomic.Bool)
	var err error
	if t.record, err = readTracker(dir); errors.Is(err, fs.ErrNotExist) {
		return t, t.begin(made)
	} else if err != nil {
		return nil, err
	}
	os.Remove(filepath.Join(dir, "index.lock")) // of a Git that was killed with flow
	for _, folder := range []string{".", "info", notesDir} {
		files.RemovePartials(filepath.Join(dir, folder))
	}
	t.lost.add(t.record.Forced.sorted()...)
	return t, nil
}

// TrackCopy opens a copy, in the empty folder scratch, of a tracker that another process may be using.
func TrackCopy(c Checkout, dir, scratch string) (*Tracker, error) {
	if _, err := readTracker(dir); err != nil {
		return nil, err
	}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		} else if entry.IsDir() {
			return os.MkdirAll(filepath.Join(scratch, name), 0o700)
		}
		return copyIndex(filepath.Join(dir, name), filepath.Join(scratch, name))
	})
	if err != nil {
		return nil, err
	}
	return Track(c, scratch, nil)
}

func readTracker(dir string) (record trackerRecord, err error) {
	path := filepath.Join(dir, trackerFile)
	content, err := os.ReadFile(path)
	if err != nil {
		return record, err
	}
	if err := json.Unmarshal(content, &record); err != nil {
		return record, fmt.Errorf("%s is damaged: %w", path, err)
	}
	return record, nil
}

// IsOwn says whether the checkout is a worktree that flow has made.
func (t *Tracker) IsOwn() bool { return t.record.Own }

// writeRules spares Git the walk through excluded folders. A .gitignore
// can override these rules, so whatever Git lists is checked again.
func (t *Tracker) writeRules() error {
	var rules strings.Builder
	escape := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`)
	for _, name := range append(t.record.Ignored.sorted(), t.record.Omitted.sorted()...) {
		if strings.HasSuffix(name, "/") && !strings.Contains(name, "\n") {
			rules.WriteString("/" + escape.Replace(name) + "\n")
		}
	}
	return files.Write(filepath.Join(t.dir, "info", "exclude"), []byte(rules.String()), 0o600, files.Unsynced)
}

// save writes the record, and the rules that follow from it.
func (t *Tracker) save() error {
	if err := t.writeRules(); err != nil {
		return err
	}
	content, err := json.Marshal(t.record)
	if err != nil {
		return err
	}
	return files.Write(filepath.Join(t.dir, trackerFile), content, 0o600, files.SyncContentAndName)
}

// pin keeps objects from the repository's garbage collection. A ref that names a
// tree is in no log, and no plain push takes it.
func (t *Tracker) pin(objects ...string) error {
	var commands strings.Builder
	for _, id := range objects {
		if id != "" && !t.pinned[id] {
			fmt.Fprintf(&commands, "update %s%s %[2]s\n", t.record.Refs, id)
		}
	}
	if commands.Len() == 0 {
		return nil
	}
	_, err := t.repo.feed(commands.String(), "-c", "core.fsync=reference", "update-ref", "--stdin")
	if err == nil {
		t.pinned.add(objects...)
	}
	return err
}

func newRefs() string { return "refs/flow/checkpoints/" + strings.ToLower(rand.Text()[:12]) + "/" }

// HasCheckpoints says whether the checkout at top still has the refs of the tracker in dir. No clone of it does.
func HasCheckpoints(dir, top string) bool {
	record, err := readTracker(dir)
	if err != nil {
		return true // what opens the tracker says what is wrong with it
	}
	ref, _ := repository{dir: top}.git("for-each-ref", "--count=1", record.Refs)
	return ref != ""
}

// Forget deletes the refs of the trackers below root, so that Git can collect their snapshots.
func Forget(root string) error {
	entries, _ := os.ReadDir(root)    // a run without checkpoints has no such folder
	prefixes := map[string][]string{} // by repository, since Git may rewrite its list of all refs at each deletion
	for _, entry := range entries {
		if record, err := readTracker(filepath.Join(root, entry.Name())); err == nil && exists(record.CommonDir) {
			prefixes[record.CommonDir] = append(prefixes[record.CommonDir], record.Refs)
		}
	}
	var errs []error
	for gitDir, all := range prefixes {
		repo := inGitDir(gitDir)
		for some := range slices.Chunk(all, mostArguments) {
			commands, err := repo.git(append([]string{"for-each-ref", "--format=delete %(refname)"}, some...)...)
			if err == nil && commands != "" {
				_, err = repo.feed(commands+"\n", "update-ref", "--stdin")
			}
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}
