package dashboard_test

import (
	"net/http"
	neturl "net/url"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/flow/flow/internal/dashboard"
	"github.com/flow/flow/internal/preview"
)

func TestOnlyListedFilesAreServed(t *testing.T) {
	s := newSession(t)
	secret := s.bundle("neighbour", newFile("hero", "image/png", "artifacts/hero.png", []byte("classified")))
	secret += "/artifacts/hero.png"
	dir := s.bundle("b1",
		newFile("hero", "image/png", "artifacts/hero.png", []byte("0123456789")),
		newFile("gallery", "image/png", "../neighbour/artifacts/hero.png", nil),
		newFile("gallery", "image/png", secret, nil),
		newFile("gallery", "image/png", "artifacts/link.png", nil))
	check(t, os.Symlink(secret, dir+"/artifacts/link.png"))
	write(t, dir+"/artifacts/unlisted.png", []byte("classified"))
	s.push(preview.Step{BundleID: "b1"})
	w := watch(t, s.dir)

	page := w.get("")
	if n := strings.Count(page.body, "An artifact cannot be shown"); n != 3 {
		t.Errorf("the page names %d bad artifacts, want 3", n)
	}
	bundle := regexp.MustCompile(`bundles/\w+/`).FindString(page.body)
	hero := bundle + "artifacts/hero.png"
	if got := w.get(hero, "Range", "bytes=2-4"); got.status != http.StatusPartialContent || got.body != "234" {
		t.Errorf("a range: got %+v", got)
	}
	for _, path := range []string{
		bundle + "artifacts/link.png", bundle + "artifacts/unlisted.png", bundle + "manifest.json",
		bundle + neturl.PathEscape(secret),
		bundle, bundle + "artifacts/", "bundles/", "bundles/neighbour/artifacts/hero.png", "session.json",
	} {
		w.get(path).expect(t, http.StatusNotFound)
	}
	for _, up := range []string{"../", "..%2F", "%2e%2e/"} {
		w.get(bundle+up+"neighbour/artifacts/hero.png").expect(t, http.StatusBadRequest)
	}
	for host, want := range map[string]int{
		"localhost:8000": http.StatusOK, "site.example": http.StatusForbidden, "127.0.0.1.example:80": http.StatusForbidden,
	} {
		for _, target := range []string{"", hero} {
			if got := w.get(target, "Host", host); got.status != want {
				t.Errorf("%s with Host %s: got status %d, want %d", target, host, got.status, want)
			}
		}
	}
}

func TestAWatchedPreviewNeedsItsLink(t *testing.T) {
	dir := newSession(t).bundle("b", picture(t, "hero", 10))
	w, another := watch(t, dir), watch(t, dir)
	_, cookies := signIn(t, w.link)
	if len(cookies) != 1 {
		t.Fatalf("the link gives the cookies %v", cookies)
	}
	hero := regexp.MustCompile(`bundles/\w+/artifacts/hero.png`).FindString(w.get("").body)
	for _, path := range []string{"", hero} {
		get(t, w.url+path, "Cookie", cookies[0].Name+"="+cookies[0].Value).expect(t, http.StatusOK)
		for _, query := range []string{"", "?token=", strings.TrimPrefix(another.link, another.url)} {
			get(t, w.url+path+query).expect(t, http.StatusUnauthorized, "Open the link that flow previews printed")
		}
		w.get(path, "Origin", "http://site.example").expect(t, http.StatusForbidden)
	}
}

func TestContentTypesAreSafe(t *testing.T) {
	for declared, want := range map[string]string{
		"Image/PNG; x=1": "image/png", "text/html": "text/plain; charset=utf-8",
		"text/javascript": "text/plain; charset=utf-8", "application/xhtml+xml": "application/octet-stream",
		"": "application/octet-stream",
	} {
		w := watch(t, newSession(t).bundle("b", newFile("other", declared, "a.html", []byte("<html>"))))
		header := w.get(regexp.MustCompile(`bundles/\w+/a.html`).FindString(w.get("").body)).header
		if header.Get("Content-Type") != want || header.Get("X-Content-Type-Options") != "nosniff" ||
			!strings.HasPrefix(header.Get("Content-Security-Policy"), "sandbox;") {
			t.Errorf("%q is served with %v, want the type %s", declared, header, want)
		}
	}
}

func TestLongSessionShowsItsEnd(t *testing.T) {
	w := watch(t, longSession(t).dir)
	page := w.get("")
	for text, want := range map[string]bool{
		"Step 10000<": true, "Step 9951<": true, "Step 9950<": false, "9950 earlier steps are not shown": true,
	} {
		if strings.Contains(page.body, text) != want {
			t.Errorf("is %q on the page? want %t", text, want)
		}
	}
	if got := w.get("", "If-None-Match", page.header.Get("ETag")); got.status != http.StatusNotModified {
		t.Errorf("an unchanged page has status %d", got.status)
	}
}

func BenchmarkLongSession(b *testing.B) {
	s := longSession(b)
	b.Run("open", func(b *testing.B) {
		for b.Loop() {
			_, err := dashboard.WatchPreview(s.dir)
			check(b, err)
		}
	})
	b.Run("poll", func(b *testing.B) {
		w := watch(b, s.dir)
		for b.Loop() {
			w.get("")
		}
	})
}
