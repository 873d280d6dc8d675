package agent

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"time"

	"github.com/flow/flow/internal/files"
	"github.com/flow/flow/internal/plugin/launch"
	"github.com/flow/flow/sdk"
)

// rememberFor bounds how long a change that no file shows, such as a provider's new default model, goes unnoticed.
const rememberFor = time.Hour

// A memory has the checks that one runtime has passed, since a check takes as long as a short call.
// It only saves time, so a failure to read or write it is no error.
type memory struct {
	dir    string // It is empty if nothing is to be remembered.
	plugin string // This is the plugin's file.
}

func newMemory(checksDir string, r *Runtime) memory {
	// Elsewhere, sign-ins are in the keychain, where flow cannot see them change.
	if checksDir == "" || runtime.GOOS != "linux" {
		return memory{}
	}
	return memory{dir: filepath.Join(checksDir, r.Name), plugin: r.File()}
}

// A passedCheck is what is stored of a check. It has no free text, which could
// hold a secret, and nothing that has a say in how an agent is confined.
type passedCheck struct {
	ToolVersion string
	Model       string
	Priced      bool
	Variables   []sdk.Variable
}

func (p passedCheck) health(survey sdk.Survey) sdk.Health {
	return sdk.Health{
		Status: sdk.Ready, ToolVersion: p.ToolVersion, Model: p.Model, Priced: p.Priced, Variables: p.Variables,
		Sandboxed: survey.Sandboxed, StatePaths: survey.StatePaths,
	}
}

// check is [launch.Plugin.Check], unless the same has passed lately.
func (m memory) check(ctx context.Context, running *launch.Plugin, settings sdk.Settings) (sdk.Health, error) {
	path, survey := m.locate(ctx, running, settings)
	if passed, ok := recall(path); ok {
		return passed.health(survey), nil
	}
	health, err := running.Check(ctx, settings)
	passed := passedCheck{health.ToolVersion, health.Model, health.Priced, health.Variables}
	if err == nil && path != "" && reflect.DeepEqual(passed.health(survey), health) {
		// If something has changed meanwhile, nobody knows which state the check has seen.
		if pathNow, _ := m.locate(ctx, running, settings); pathNow == path {
			m.store(path, passed)
		}
	}
	return health, err
}

// locate returns the file for a check, which is named after all that decides it, or "" if that cannot be known.
func (m memory) locate(ctx context.Context, running *launch.Plugin, settings sdk.Settings) (string, sdk.Survey) {
	if m.dir == "" {
		return "", sdk.Survey{}
	}
	survey := running.Survey(ctx, settings)
	key := sha256.New()
	fmt.Fprintf(key, "%#v %#v %q %d\n", settings, survey, slices.Sorted(slices.Values(os.Environ())), os.Geteuid())
	stamps := stamper{to: key, left: mostStamps}
	if len(survey.Files) == 0 || !stamps.add(m.plugin) || !stamps.add(survey.Files...) {
		return "", sdk.Survey{}
	}
	return filepath.Join(m.dir, fmt.Sprintf("%x", key.Sum(nil))), survey
}

func recall(path string) (passed passedCheck, ok bool) {
	content, err := os.ReadFile(path)
	ok = err == nil && isFresh(path) && json.Unmarshal(content, &passed) == nil
	return passed, ok
}

func isFresh(path string) bool {
	info, err := os.Stat(path)
	return err == nil && time.Since(info.ModTime()).Abs() < rememberFor
}

// store also removes what has expired. It does not make the folder of the runs, since the run may yet be refused.
func (m memory) store(path string, passed passedCheck) {
	_, _ = os.Mkdir(filepath.Dir(m.dir), 0o700), os.Mkdir(m.dir, 0o700)
	entries, _ := os.ReadDir(m.dir)
	for _, entry := range entries {
		if old := filepath.Join(m.dir, entry.Name()); !isFresh(old) {
			_ = os.Remove(old)
		}
	}
	content, _ := json.Marshal(passed) // it holds only texts and flags
	_ = files.Write(path, content, 0o600, files.Unsynced)
}

// forgetAfter empties the memory after the kinds of failure that a check might have foreseen.
func (m memory) forgetAfter(callErr error) {
	if kind := FailureKind(callErr); m.dir != "" && (kind == sdk.Auth || kind == sdk.Other) {
		_ = os.RemoveAll(m.dir)
	}
}

// mostStamps keeps a large folder, or a loop of links, from costing more than the check.
const mostStamps = 2000

// A stamper writes down the state of files.
type stamper struct {
	to   io.Writer
	left int
}

// add takes files and whole folders, and says whether it could see them all.
func (s *stamper) add(paths ...string) bool {
	for _, path := range paths {
		if s.left--; s.left < 0 || !filepath.IsAbs(path) {
			return false
		}
		if info, err := os.Stat(path); err != nil || !info.IsDir() {
			fmt.Fprintf(s.to, "%q %s\n", path, files.Stamp(path))
			continue
		}
		entries, err := os.ReadDir(path)
		isUnseen := func(entry os.DirEntry) bool { return !s.add(filepath.Join(path, entry.Name())) }
		if err != nil || slices.ContainsFunc(entries, isUnseen) {
			return false
		}
	}
	return true
}
