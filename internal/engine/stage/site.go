package stage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/authority"
	"github.com/flow/flow/internal/engine/agent"
	"github.com/flow/flow/internal/engine/checkpoint"
	"github.com/flow/flow/internal/engine/confine"
	"github.com/flow/flow/internal/engine/journal"
	"github.com/flow/flow/internal/engine/redact"
	"github.com/flow/flow/internal/fault"
	"github.com/flow/flow/internal/lang/config"
	"github.com/flow/flow/internal/lang/eval"
	"github.com/flow/flow/internal/lang/value"
	"github.com/flow/flow/internal/plugin/launch"
	"github.com/flow/flow/internal/preview/publish"
	"github.com/flow/flow/internal/proc"
	"github.com/flow/flow/sdk"
)

// Tools are what a run lends to the jobs of its stages.
type Tools struct {
	Files     Files
	Pool      *proc.Pool
	Agents    *agent.Caller
	Publisher *publish.Publisher
	Offers    map[string]publish.Offer // of the producers that were checked at launch, by name
	Confiner  *confine.Confiner
	// Checkpoints is nil if the workflow takes none.
	Checkpoints *checkpoint.Recorder
	// Secrets serves to refuse a secret where it cannot be redacted, and to add those that a job brings in.
	Secrets *redact.Redactor
	Env     []string // the variables that programs inherit
	// BranchSuffix, in a fork, tells its branches from those of the same name that the first run has.
	BranchSuffix string
}

// Files is the part of a [journal.Journal] that a job may use: the run's folder, without its events.
type Files interface {
	Join(names ...string) string
	PreviewsDir() string
	WorktreesDir() string
	Text(stored event.Value) (string, error)
	StoreText(text string) (event.Value, error)
	StoreFile(content []byte, extension string) (string, error)
	CaptureLog(stage string, endSize int) *journal.Capture
	CaptureValues(stage string, endSize int) *journal.Capture
	CapturePoll(stage, earlierLog string, endSize int) *journal.Capture
}

// A Site is where in a run a stage is attempted, and all that its job may know of the run.
type Site struct {
	Tools *Tools
	Block *config.Stage
	Scope *eval.Scope

	Path    string
	Subflow string // the path of the subflow that the stage is written in, if any
	// Items has a short digest of each item of a list that the stage is in. Unlike
	// a map's key, an index can stand for another item in the next visit.
	Items string

	// Agent says which of an agent stage's agents is to work. Its own is 0, and its fallbacks follow.
	Agent int
	// Repeated says that an earlier attempt at this visit has failed.
	Repeated bool
	// PollLog is the log of a wait's earlier poll, which the next one writes over.
	PollLog string
	// FeedbackImages are the pictures that wait for the next agent.
	FeedbackImages []event.Image
	// CallsSince are the agent calls that the run has made since the stage last ended.
	CallsSince CallSpan
	// Verdict is a person's answer to the stage, if one is on record already.
	Verdict *event.Verdict
	// Contributions returns what a merge stage is to merge.
	Contributions func() ([]checkpoint.Contribution, error)
	// Ask puts a question to a person.
	Ask func(ctx context.Context, text eval.Prose, images []event.Image) (*event.Verdict, error)
}

// A CallSpan is the agent calls with the numbers from First to Last. It is empty if First is the greater.
type CallSpan struct {
	First, Last int
	LastCaller  string // the path of the stage that made the last one
}

// Environment returns the variables with which the stage's programs and plugins start.
func (s Site) Environment() []string {
	return append(slices.Clip(s.Tools.Env),
		"FLOW_RUN_ID="+s.Scope.RunID, "FLOW_RUN_FILES="+s.Scope.FilesDir, "FLOW_STAGE="+s.Path)
}

// confine makes a program keep to a block's limits. It may also change the folders that it needs.
func (s Site) confine(program *proc.Command, limits config.Limits, needs ...string) error {
	access, accessErr := s.Scope.Text(limits.Access)
	writable, writableErr := s.Scope.Texts(limits.Writable)
	if err := errors.Join(accessErr, writableErr); err != nil {
		return err
	}
	return s.confineTo(program, sdk.Access(access), writable, needs)
}

func (s Site) confineTo(program *proc.Command, access sdk.Access, writable, needs []string) error {
	confinement, err := s.Tools.Confiner.Plan(confine.Request{
		Stage: s.Path, Access: access, Dir: s.Scope.Dir, Writable: writable,
		Needs: append(needs, s.Scope.FilesDir), Env: program.Env,
	})
	if confinement != nil {
		program.Confinement = confinement
		confinement.TempDir = s.Tools.Pool.TempPath(launch.SocketRoot())
		// These win over flow's own variables, and the block's env wins over them.
		program.Env = slices.Insert(program.Env, len(s.Tools.Env),
			"TMPDIR="+confinement.TempDir, authority.Variable+"="+s.Scope.RunID)
	}
	return err
}

// inDir resolves a path that starts at run.dir.
func (s Site) inDir(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(s.Scope.Dir, path)
}

// Images evaluates an attach, and copies its pictures into the run's folder, so
// that an agent sees what was meant even if a later stage overwrites the file.
func (s Site) Images(attach *config.Expr) ([]event.Image, error) {
	paths, err := s.Scope.Texts(attach)
	if err != nil {
		return nil, err
	}
	var images []event.Image
	for _, path := range paths {
		path = s.inDir(path)
		content, mediaType, err := readImage(path)
		if fault.Is(err) {
			return nil, err
		} else if err != nil {
			return nil, s.Scope.Invalid(attach, err)
		}
		file, err := s.Tools.Files.StoreFile(content, "."+strings.TrimPrefix(mediaType, "image/"))
		if err != nil {
			return nil, err
		}
		images = append(images, event.Image{Path: strings.ToValidUTF8(path, "\uFFFD"), File: file, MediaType: mediaType})
	}
	return images, nil
}

func readImage(path string) (content []byte, mediaType string, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, "", err
	}
	defer file.Close()
	if content, err = io.ReadAll(io.LimitReader(file, value.MaxBytes+1)); err != nil {
		return nil, "", err
	}
	if len(content) > value.MaxBytes {
		return nil, "", fmt.Errorf("the file %s is over the limit of %d MiB", path, value.MaxBytes>>20)
	}
	mediaType = http.DetectContentType(content)
	if !slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, mediaType) {
		return nil, "", fmt.Errorf("the file %s is not a PNG, JPEG, GIF or WebP image; text goes in context", path)
	}
	return content, mediaType, nil
}
