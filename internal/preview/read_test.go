package preview_test

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/flow/flow/internal/preview"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want one with %q", err, text)
	}
}

func tempDir(t *testing.T) string {
	dir, err := preview.RealPath(t.TempDir())
	check(t, err)
	return dir
}

// write makes a file that is too old to be still in the making.
func write(t *testing.T, path, text string) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(path), 0o755))
	check(t, os.WriteFile(path, []byte(text), 0o644))
	check(t, os.Chtimes(path, time.Time{}, time.Now().Add(-time.Hour)))
}

func writeJSON[T any](t *testing.T, path string, value T) {
	t.Helper()
	text, err := json.Marshal(value)
	check(t, err)
	write(t, path, string(text))
}

func writeBundle(t *testing.T, dir, id string) {
	writeJSON(t, dir+"/manifest.json", preview.Manifest{ProtocolVersion: preview.BundleProtocol, BundleID: id})
}

func openSession(t *testing.T, dir string, head preview.Session) *preview.Live {
	t.Helper()
	head.ProtocolVersion, head.Recipe = preview.SessionProtocol, "Quick Look"
	writeJSON(t, dir+"/session.json", head)
	live, err := preview.OpenSession(dir)
	check(t, err)
	return live
}

func TestResolve(t *testing.T) {
	root := tempDir(t)
	writeBundle(t, root+"/s/quick/b1", "b1")
	write(t, root+"/s/live/one/session.json", "{}")
	check(t, os.Symlink("../../quick/b1", root+"/s/live/one/current"))
	t.Chdir(root + "/s/live/one")
	for ref, want := range map[string]string{
		".": "live/one", "session.json": "live/one",
		"current": "quick/b1", "current/manifest.json": "quick/b1", "current/../b1/": "quick/b1",
	} {
		dir, isSession, err := preview.Resolve(ref)
		if err != nil || dir != root+"/s/"+want || isSession != (want == "live/one") {
			t.Errorf("Resolve(%q) = %q, %t, %v; want %s", ref, dir, isSession, err, want)
		}
	}
	write(t, "notes.txt", "")
	for ref, want := range map[string]string{
		"absent": "does not exist", "..": "not a preview", "notes.txt": "not a preview",
	} {
		_, _, err := preview.Resolve(ref)
		wantError(t, err, want)
	}
}

func TestBadManifests(t *testing.T) {
	for text, want := range map[string]string{
		``: "is damaged", `{"protocol_version": "prev`: "is damaged", `[]`: "not a JSON object",
		`{}`: "no protocol_version", `null`: "no protocol_version",
		`{"protocol_version": "preview-bundle/v2"}`: `"preview-bundle/v2", and this flow reads "preview-bundle/v1"`,
	} {
		dir := t.TempDir()
		write(t, dir+"/manifest.json", text)
		_, err := preview.OpenBundle(dir)
		wantError(t, err, want)
	}
}

func TestForeignBundle(t *testing.T) {
	const manifest = `{"protocol_version": "preview-bundle/v1", "artifacts": null, "generator": "by hand",
		"created_at": 7, "status": "ok", "labels": ["3d"], "warnings": ["a", "b"]}`
	dir := t.TempDir()
	write(t, dir+"/manifest.json", manifest)
	bundle, err := preview.OpenBundle(dir)
	check(t, err)
	if bundle.Manifest.Status != preview.OK || string(bundle.RawManifest()) != manifest || bundle.SummaryErr != nil {
		t.Errorf("without a summary, got %+v", bundle)
	}

	write(t, dir+"/summary.json", `{"facts": {"z": "text", "a": 1.50, "m": [1, 2], "n": null}, "warnings": ["b"]}`)
	bundle, err = preview.OpenBundle(dir)
	check(t, err)
	want := []preview.Fact{{"z", "text"}, {"a", "1.50"}, {"m", "[1,2]"}, {"n", "null"}}
	if !slices.Equal(bundle.Facts(), want) || !slices.Equal(bundle.Warnings(), []string{"b", "a"}) {
		t.Errorf("got facts %v and warnings %v", bundle.Facts(), bundle.Warnings())
	}

	write(t, dir+"/summary.json", `{"head`)
	bundle, err = preview.OpenBundle(dir)
	check(t, err)
	wantError(t, bundle.SummaryErr, "is damaged")
}

func TestFileBeingWrittenIsReadAgain(t *testing.T) {
	// A time to come keeps the file fresh, however slow the machine is.
	path := t.TempDir() + "/manifest.json"
	write(t, path, `{"protocol_`)
	check(t, os.Chtimes(path, time.Time{}, time.Now().Add(time.Hour)))
	written := make(chan error)
	time.AfterFunc(5*time.Millisecond, func() {
		written <- os.WriteFile(path, []byte(`{"protocol_version": "preview-bundle/v1"}`), 0o644)
	})
	_, err := preview.OpenBundle(filepath.Dir(path))
	check(t, errors.Join(err, <-written))
}

func TestNothingLeavesABundle(t *testing.T) {
	root := tempDir(t)
	dir := root + "/bundle"
	write(t, root+"/secret", `{"headline": "secret"}`)
	write(t, dir+"/artifacts/hero.png", "picture")
	writeJSON(t, dir+"/manifest.json", preview.Manifest{ProtocolVersion: preview.BundleProtocol, SummaryPath: "../secret"})
	check(t, errors.Join(os.Symlink("../secret", dir+"/link"), os.Symlink(root, dir+"/up")))
	check(t, syscall.Mkfifo(dir+"/pipe", 0o600))
	bundle, err := preview.OpenBundle(dir)
	check(t, err)
	wantError(t, bundle.SummaryErr, "escapes")
	check(t, bundle.Check(preview.Artifact{Path: "artifacts/hero.png"}))
	for _, path := range []string{"../secret", root + "/secret", "link", "up/secret", "artifacts", "pipe", ""} {
		if bundle.Check(preview.Artifact{Path: path}) == nil {
			t.Errorf("%q could be opened", path)
		}
	}
}

func TestSessionKeepsToItsSoftware(t *testing.T) {
	root := tempDir(t)
	writeBundle(t, root+"/s/quick-look/b1", "b1")
	writeBundle(t, root+"/s/other/b2", "b2")
	writeBundle(t, root+"/outside", "b3")
	check(t, os.Symlink("../../outside", root+"/s/quick-look/linked"))
	dir := root + "/s/live/one"

	live := openSession(t, dir, preview.Session{CurrentBundleID: "b1", CurrentBundleDir: root + "/outside"})
	if current, err := live.Current(); err != nil || current.Dir != root+"/s/quick-look/b1" {
		t.Errorf("by its id, got %+v, %v", current, err)
	}
	_, err := live.Bundle("linked")
	wantError(t, err, "leads out")
	for _, id := range []string{"../../outside", "../other/b2", root + "/outside", "..", "gone", ""} {
		if _, err := live.Bundle(id); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("bundle %q: got %v, want it missing", id, err)
		}
	}

	for _, c := range []struct {
		id, target string
		found      bool
	}{{"b2", "../../other/b2", true}, {"gone", "../../other/b2", false}, {"b3", "../../../outside", false}} {
		check(t, errors.Join(os.RemoveAll(dir+"/current"), os.Symlink(c.target, dir+"/current")))
		if _, err := openSession(t, dir, preview.Session{CurrentBundleID: c.id}).Current(); (err == nil) != c.found {
			t.Errorf("%s by a link to %s: got error %v", c.id, c.target, err)
		}
	}
}

func TestTimeline(t *testing.T) {
	dir := t.TempDir()
	steps := []preview.Step{{StepID: "a"}, {StepID: "b"}, {StepID: "c"}}
	live := openSession(t, dir, preview.Session{History: []preview.Step{steps[2], steps[1]}})
	want := func(ids, mode string, problem bool) {
		t.Helper()
		report, got := live.Report().Trajectory, ""
		for _, entry := range report.Entries {
			got += string(entry.StepID)
		}
		if err := live.Timeline().Err; got != ids || report.Mode != mode || (err != nil) != problem {
			t.Errorf("got steps %q in mode %s, and error %v; want %q in mode %s", got, report.Mode, err, ids, mode)
		}
	}
	want("bc", "legacy-history", false)
	write(t, dir+"/trajectory.json", "")
	want("bc", "legacy-history", true)
	writeJSON(t, dir+"/trajectory.json", preview.Trajectory{ProtocolVersion: "preview-trajectory/v2", Steps: steps})
	want("bc", "legacy-history", true)
	writeJSON(t, dir+"/trajectory.json", preview.Trajectory{ProtocolVersion: preview.TrajectoryProtocol, Steps: steps})
	want("abc", "trajectory", false)
}
