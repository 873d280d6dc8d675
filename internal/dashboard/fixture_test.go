package dashboard_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/flow/flow/internal/dashboard"
	"github.com/flow/flow/internal/preview"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t testing.TB, path string, content []byte) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(path), 0o755))
	check(t, os.WriteFile(path+".new", content, 0o644))
	check(t, os.Rename(path+".new", path))
}

func encode[T any](t testing.TB, value T) []byte {
	t.Helper()
	text, err := json.Marshal(value)
	check(t, err)
	return text
}

// A file is an artifact and what it holds. One that holds nothing is not written.
type file struct {
	preview.Artifact
	content []byte
}

func newFile(role, mediaType, path string, content []byte) file {
	return file{preview.Artifact{Role: role, MediaType: mediaType, Path: path}, content}
}

// picture can be told from others, in a browser, by its width.
func picture(t testing.TB, role string, width int) file {
	var content bytes.Buffer
	check(t, png.Encode(&content, image.NewGray(image.Rect(0, 0, width, 9))))
	return newFile(role, "image/png", "artifacts/"+role+".png", content.Bytes())
}

// A session publishes as a producer would. Its next bundle has the manifest and summary that it holds.
type session struct {
	t        testing.TB
	dir      string
	head     preview.Session
	steps    []preview.Step
	manifest preview.Manifest
	summary  preview.Summary
}

func newSession(t testing.TB) *session {
	return &session{
		t: t, dir: filepath.Join(t.TempDir(), "paint #1?", preview.LiveDir, "demo"),
		head:     preview.Session{ProtocolVersion: preview.SessionProtocol, Recipe: "quick", Status: preview.Active},
		manifest: preview.Manifest{ProtocolVersion: preview.BundleProtocol, Status: preview.OK},
	}
}

// bundle writes a bundle, and returns its folder.
func (s *session) bundle(id string, files ...file) string {
	dir := filepath.Join(s.dir, "../..", preview.Slug(s.head.Recipe), id)
	manifest := s.manifest
	manifest.BundleID = id
	for _, f := range files {
		manifest.Artifacts = append(manifest.Artifacts, f.Artifact)
		if f.content != nil {
			write(s.t, filepath.Join(dir, f.Path), f.content)
		}
	}
	write(s.t, filepath.Join(dir, preview.SummaryFile), encode(s.t, s.summary))
	write(s.t, filepath.Join(dir, preview.ManifestFile), encode(s.t, manifest))
	return dir
}

func (s *session) push(steps ...preview.Step) {
	for _, step := range steps {
		step.StepIndex = len(s.steps) + 1
		step.StepID, step.BundleDir = fmt.Sprintf("step-%04d", step.StepIndex), "/moved/"+step.BundleID
		s.steps = append(s.steps, step)
		s.head.CurrentStepID, s.head.CurrentBundleID = step.StepID, step.BundleID
	}
	trajectory := preview.Trajectory{ProtocolVersion: preview.TrajectoryProtocol, Steps: s.steps}
	write(s.t, filepath.Join(s.dir, preview.TrajectoryFile), encode(s.t, trajectory))
	write(s.t, filepath.Join(s.dir, preview.SessionFile), encode(s.t, s.head))
}

func longSession(t testing.TB) *session {
	s := newSession(t)
	s.bundle("b", picture(t, "hero", 10))
	s.push(slices.Repeat([]preview.Step{{BundleID: "b", Command: "paint"}}, 10_000)...)
	return s
}

// A watched preview is served until the test ends, or stop is called.
type watched struct {
	t         testing.TB
	url, link string
	stop      func()
}

func watch(t testing.TB, ref string) watched {
	t.Helper()
	handler, err := dashboard.WatchPreview(ref)
	check(t, err)
	server, err := dashboard.Listen(0)
	check(t, err)
	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { ended <- server.Serve(ctx, handler) }()
	t.Cleanup(func() { check(t, <-ended) })
	return watched{t, server.URL(), handler.Link(server.URL()), stop}
}

// get asks for a path with the token.
func (w watched) get(path string, headers ...string) answer {
	w.t.Helper()
	_, token, _ := strings.Cut(w.link, "?token=")
	return get(w.t, w.url+path, append(headers, "Authorization", "Bearer "+token)...)
}

type answer struct {
	request string
	status  int
	header  http.Header
	body    string
}

// get sends a request with headers, which are names and values in turn.
func get(t testing.TB, url string, headers ...string) answer {
	t.Helper()
	return send(t, http.MethodGet, url, "", headers...)
}

func send(t testing.TB, method, url, form string, headers ...string) answer {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(form))
	check(t, err)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	request.Host = request.Header.Get("Host")
	response, err := http.DefaultClient.Do(request)
	check(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	check(t, err)
	return answer{fmt.Sprint(method, " ", url, " ", headers), response.StatusCode, response.Header, string(body)}
}
