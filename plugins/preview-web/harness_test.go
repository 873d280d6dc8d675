package web

import (
	"encoding/json"
	"image"
	"image/png"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/flow/flow/internal/testing/agenttest"
	"github.com/flow/flow/sdk"
)

// The tests share one browser, which is quick, and also shows that no render affects the next.
var shared = New()

func TestMain(m *testing.M) {
	defer shared.Close()
	m.Run()
}

func requireBrowser(t testing.TB) {
	t.Helper()
	switch _, err := findBrowser(sdk.Settings{}); {
	case err != nil && agenttest.Required():
		t.Fatalf("%v: %s", err, install)
	case err != nil:
		t.Skipf("%v: %s", err, install)
	}
}

// folderOf writes files, by name, into a new folder.
func folderOf(t testing.TB, files map[string]string) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// serve returns the URL of a server that sends these pages, never answers /hang, and fails at /broken.
func serve(t *testing.T, pages map[string]string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch page, found := pages[r.URL.Path]; {
		case r.URL.Path == "/hang":
			<-r.Context().Done()
		case r.URL.Path == "/broken":
			w.WriteHeader(http.StatusInternalServerError)
		case !found:
			http.NotFound(w, r)
		default:
			http.ServeContent(w, r, r.URL.Path, time.Time{}, strings.NewReader(page))
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func deadServer() string {
	server := httptest.NewServer(nil)
	server.Close()
	return server.URL
}

type preview struct {
	sdk.Rendering
	t   testing.TB
	dir string
}

func try(t testing.TB, project, recipe, options string) (preview, error) {
	t.Helper()
	requireBrowser(t)
	job := sdk.Job{Project: project, Recipe: recipe, OutDir: t.TempDir()}
	job.Options = json.RawMessage(options)
	rendering, err := shared.Render(t.Context(), job)
	return preview{rendering, t, job.OutDir}, err
}

func render(t testing.TB, project, recipe, options string) preview {
	t.Helper()
	p, err := try(t, project, recipe, options)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// wantPicture checks a picture's size, and the colour of its bottom right corner.
func (p preview) wantPicture(id string, width, height int, colour string) {
	p.t.Helper()
	file, err := os.Open(filepath.Join(p.dir, id+".png"))
	if err != nil {
		p.t.Fatal(err)
	}
	defer file.Close()
	picture, err := png.Decode(file)
	if err != nil {
		p.t.Fatal(err)
	}
	if size := picture.Bounds().Size(); size != image.Pt(width, height) {
		p.t.Errorf("%s is %v, want %d by %d", id, size, width, height)
	}
	r, g, b, _ := picture.At(width-3, height-3).RGBA()
	want := map[string][3]uint32{"red": {255, 0, 0}, "lime": {0, 255, 0}, "blue": {0, 0, 255}}[colour]
	if got := [3]uint32{r >> 8, g >> 8, b >> 8}; got != want {
		p.t.Errorf("%s is %v, want %s", id, got, colour)
	}
}

func (p preview) wantWarnings(want ...string) {
	p.t.Helper()
	if !slices.Equal(p.Warnings, want) {
		p.t.Errorf("the warnings are\n%s\nwant\n%s", strings.Join(p.Warnings, "\n"), strings.Join(want, "\n"))
	}
}

func (p preview) facts() (f facts) {
	p.t.Helper()
	if err := json.Unmarshal(p.Facts, &f); err != nil {
		p.t.Fatal(err)
	}
	return f
}
