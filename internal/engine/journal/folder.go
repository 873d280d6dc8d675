package journal

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/fault"
	"github.com/flow/flow/internal/plainjson"
)

// A Folder is the absolute path of a run's folder. Unlike a [Journal], it needs no lock.
type Folder string

const (
	eventsFile  = "events.jsonl"
	summaryFile = "state.json"
	lockFile    = "run.lock"
	stopFile    = "stop.json"
	callsDir    = "calls"
	filesDir    = "files"
	logsDir     = "logs"
	valuesDir   = "values"

	verdictPrefix = "verdict-"
)

// Join returns the path of something in the folder.
func (f Folder) Join(names ...string) string {
	return filepath.Join(string(f), filepath.Join(names...))
}

// FilesDir is run.files.
func (f Folder) FilesDir() string { return f.Join(filesDir) }

// WorktreesDir holds the run's Git worktrees.
func (f Folder) WorktreesDir() string { return f.Join("worktrees") }

// CheckpointsDir holds what the run needs to take and compare checkpoints.
func (f Folder) CheckpointsDir() string { return f.Join("checkpoints") }

// GuardDir holds what a confined program must not change, as it was, and the copies of what flow has put back.
func (f Folder) GuardDir() string { return f.Join("guard") }

// PreviewsDir is the root of the run's previews.
func (f Folder) PreviewsDir() string { return f.Join("previews") }

// ErrTooLarge is output that is in the log but was not kept as a value.
var ErrTooLarge = errors.New("it is over the limit of 32 MiB; its log has it all")

// Read returns a stored value's content: JSON, or else the bytes of a text.
func (f Folder) Read(v event.Value) (content []byte, isJSON bool, err error) {
	switch {
	case v.TooLarge:
		return nil, false, ErrTooLarge
	case len(v.Parts) > 0:
		content, err = f.readParts(v.Parts)
		return content, true, err
	case v.File == "":
		content, err = v.MarshalJSON()
		return content, true, err
	case !filepath.IsLocal(v.File):
		return nil, false, fault.Mark(fmt.Errorf("the journal names a value outside its folder: %s", v.File))
	}
	content, err = os.ReadFile(f.Join(v.File))
	if err == nil && valueName(sha256.Sum256(content), filepath.Ext(v.File)) != v.File {
		err = fmt.Errorf("%s is damaged", f.Join(v.File))
	}
	return content, strings.HasSuffix(v.File, ".json"), fault.Mark(err)
}

// Text returns a stored string. Null is empty.
func (f Folder) Text(v event.Value) (string, error) {
	content, isJSON, err := f.Read(v)
	if err != nil || !isJSON {
		return string(content), err
	}
	var text string
	err = json.Unmarshal(content, &text)
	return text, err
}

// Inline returns a value with its content in it, as JSON.
func (f Folder) Inline(v event.Value) (event.Value, error) {
	if v.File == "" && v.Parts == nil {
		return v, nil
	}
	content, isJSON, err := f.Read(v)
	if err == nil && !isJSON {
		content, err = plainjson.Marshal(string(content))
	}
	return event.Value{JSON: content}, err
}
