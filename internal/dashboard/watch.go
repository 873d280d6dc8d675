package dashboard

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"path"
	"slices"
	"sync"

	"github.com/flow/flow/internal/preview"
)

// A Watch serves the page of a bundle or session, which keeps itself
// up to date, and the artifacts of the bundles that the page has shown.
type Watch struct {
	*keys
	http.Handler
}

// WatchPreview returns a handler with a new token, which [Watch.Link] gives out.
func WatchPreview(ref string) (*Watch, error) {
	source, err := resolve(ref)
	if err != nil {
		return nil, err
	}
	w := &watcher{source: source, shown: shownBundles{}}
	if _, err := w.page(); err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", w.servePage)
	mux.HandleFunc("GET /bundles/{key}/{path...}", w.serveArtifact)
	k := newKeys("flow previews")
	return &Watch{k, k.admit(mux)}, nil
}

type watcher struct {
	mu     sync.Mutex
	source *source
	shown  shownBundles
}

// shownBundles maps keys in URLs to folders. So a request never names a folder itself,
// and cannot reach the bundles of another project that lie beside ours.
type shownBundles map[string]string

func (shown shownBundles) folder(b *preview.Bundle) string {
	key := digest([]byte(b.Dir + "\x00" + b.Manifest.BundleID))
	shown[key] = b.Dir
	return "bundles/" + key
}

// canVisit holds for every file, because of the headers that it is served with.
func (shownBundles) canVisit(preview.Artifact) bool { return true }

func digest(content []byte) string {
	sum := sha256.Sum256(content)
	return fmt.Sprintf("%x", sum[:8])
}

func (w *watcher) page() ([]byte, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	view, err := w.source.view(w.shown)
	if err != nil {
		return nil, err
	}
	return render(liveKit(), "preview", view.Title, view)
}

func (w *watcher) servePage(rw http.ResponseWriter, r *http.Request) {
	page, err := w.page()
	if err != nil {
		http.Error(rw, err.Error(), http.StatusServiceUnavailable)
		return
	}
	liveKit().send(rw, r, http.StatusOK, page)
}

func (w *watcher) serveArtifact(rw http.ResponseWriter, r *http.Request) {
	w.mu.Lock()
	dir, shown := w.shown[r.PathValue("key")]
	w.mu.Unlock()
	if !shown || sendArtifact(rw, r, dir) != nil {
		http.NotFound(rw, r)
	}
}

// sendArtifact has written nothing if it fails.
func sendArtifact(rw http.ResponseWriter, r *http.Request, dir string) error {
	bundle, err := preview.OpenBundle(dir)
	if err != nil {
		return err
	}
	wanted := r.PathValue("path")
	i := slices.IndexFunc(bundle.Manifest.Artifacts, func(a preview.Artifact) bool { return path.Clean(a.Path) == wanted })
	if i < 0 {
		return fmt.Errorf("%s is not in the manifest", wanted)
	}
	artifact := bundle.Manifest.Artifacts[i]
	file, err := bundle.Open(artifact)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	rw.Header().Set("Content-Type", media{Artifact: artifact}.contentType())
	http.ServeContent(rw, r, "", info.ModTime(), file)
	return nil
}
