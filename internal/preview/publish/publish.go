// Package publish makes previews with producer plugins, and publishes them as
// bundles and live sessions. It does all that producers have in common:
// fingerprints, the cache, manifests and histories.
package publish

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"golang.org/x/sync/semaphore"

	"github.com/flow/flow/internal/lang/config"
	"github.com/flow/flow/internal/plainjson"
	"github.com/flow/flow/internal/proc"
)

// Config says how a [Publisher] runs producers.
type Config struct {
	Executable string   // the flow program
	Bundled    []string // the names of the plugins in it
	Owner      string   // marks the producers' processes; by default this process does
	// Wanted has a workflow's constraints, by the plugin's name.
	Wanted map[string]config.Plugin
	// Redact, if set, takes secrets out of text before it is stored.
	Redact func(string) string
}

// A Publisher starts each producer when it first has to render, and keeps it warm
// until Close. It is safe for concurrent use: different pictures are rendered at the
// same time, each by a producer of its own, and every wait ends with its context.
type Publisher struct {
	config Config
	pool   *proc.Pool

	locks locks
	slots *semaphore.Weighted // one is held for as long as a producer is in use

	mu   sync.Mutex
	idle map[string][]*producer // by name, with the one to use next at the end
}

// mostAtOnce bounds the renders of one publisher, since each tool may need gigabytes.
const mostAtOnce = 4

// New returns a publisher, which must be closed. It starts nothing yet.
func New(config Config) *Publisher {
	if config.Redact == nil {
		config.Redact = func(text string) string { return text }
	}
	owner := cmp.Or(config.Owner, fmt.Sprint("preview ", os.Getpid()))
	return &Publisher{
		config: config, pool: proc.NewPool(config.Executable, owner),
		slots: semaphore.NewWeighted(mostAtOnce), idle: map[string][]*producer{},
		locks: locks{turns: map[string]chan struct{}{}, projects: map[string]*projectLock{}},
	}
}

// Close waits for the renders that are under way, and ends the producers and their tools.
// An error names the processes that could not be ended.
func (p *Publisher) Close() error {
	_ = p.slots.Acquire(context.Background(), mostAtOnce) // it fails only when its context ends
	defer p.slots.Release(mostAtOnce)
	var errs []error
	for _, producers := range p.idle {
		for _, producer := range producers {
			producer.Close()
			errs = append(errs, producer.Survivors())
		}
	}
	clear(p.idle)
	p.pool.Close()
	return errors.Join(errs...)
}

// Kill ends the producers and their tools at once, whatever they are doing, and lets none start.
// The publisher must still be closed.
func (p *Publisher) Kill() { p.pool.Kill() }

func (p *Publisher) redactAll(options map[string]string) map[string]string {
	clean := maps.Clone(options)
	for name, text := range clean {
		clean[name] = p.config.Redact(text)
	}
	return clean
}

// A Request names a project, and says how to preview it. Only Project is needed.
type Request struct {
	Project  string // a file or a URL
	Dir      string // stands for the project's folder if that is a URL; by default the working directory
	Producer string // by default the one that claims the project's extension or scheme
	Recipe   string // by default the producer's first
	// Options are as typed: a string as it stands, and any other type as JSON or an HCL literal.
	Options    map[string]string
	OptionsDir string // where relative paths in them start; by default the project's folder
	RootDir    string // by default .cli-anything/previews beside the project

	Limits *Limits // nil unless an agent has made the request

	Force   bool          // render even if the cache has the picture
	Timeout time.Duration // for waiting its turn, starting and checking the producer, and rendering; zero is none
	Command string        // that asks for it, for the record
}

// defaultRoot is the protocol's, relative to the project's folder.
const defaultRoot = ".cli-anything/previews"

// resolve makes the paths absolute, and the same by whatever links the project's folder is reached.
func (r Request) resolve() (Request, error) {
	if r.Project == "" {
		return r, errors.New("no project is named; give its file or URL with --project")
	}
	if r.isURL() {
		return r.resolveURL()
	}
	project, err := filepath.Abs(r.Project)
	if err != nil {
		return r, err
	}
	dir := filepath.Dir(project)
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	r.Project, r.OptionsDir = filepath.Join(dir, filepath.Base(project)), cmp.Or(r.OptionsDir, dir)
	if r.RootDir, err = filepath.Abs(cmp.Or(r.RootDir, filepath.Join(dir, defaultRoot))); err != nil {
		return r, err
	}
	if !utf8.ValidString(r.Project) || !utf8.ValidString(r.RootDir) {
		return r, fmt.Errorf("the path of %q or of its previews is not UTF-8, which the format needs; rename it", r.Project)
	}
	return r, nil
}

func (r Request) hasDefaultRoot() bool {
	return r.RootDir == filepath.Join(r.folder(), defaultRoot)
}

// folder is the project's.
func (r Request) folder() string {
	if r.isURL() {
		return r.Dir
	}
	return filepath.Dir(r.Project)
}

// ErrNotFound is wrapped by the error for a project, bundle or session that is not there.
var ErrNotFound = errors.New("there is no")

func checkProject(path string) error {
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist) && regexp.MustCompile(`:\d+(/|$)`).MatchString(path):
		return fmt.Errorf("%w project file %s; a URL needs its scheme, such as http://", ErrNotFound, path)
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%w project file %s", ErrNotFound, path)
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return fmt.Errorf("the project %s is not a file", path)
	}
	return nil
}

// A RenderError is a project that a producer took on, and could not render.
type RenderError struct {
	Err error

	dependencies []string // those that the producer had found when it failed
}

func (e *RenderError) Error() string { return e.Err.Error() }
func (e *RenderError) Unwrap() error { return e.Err }

// digest is the protocol's: that of compact JSON with sorted keys.
func digest(fields map[string]string) string {
	encoded, _ := plainjson.Document(fields, "") // strings always encode
	return fmt.Sprintf("sha256:%x", sha256.Sum256(encoded[:len(encoded)-len("\n")]))
}

// short returns the first hex digits of a digest.
func short(digest string, digits int) string { return strings.TrimPrefix(digest, "sha256:")[:digits] }
