// Package dashboard shows runs and previews in a browser: from a server on loopback, or a preview as
// a file. Pages are rendered here, by html/template, and load nothing from the network.
package dashboard

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"html/template"
	"net/http"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/flow/flow/internal/dashboard/internal/diff"
	"github.com/flow/flow/internal/dashboard/internal/markdown"
	"github.com/flow/flow/internal/words"
)

//go:embed assets/*.tmpl assets/*.css assets/*.js
var assets embed.FS

// A kit is what one kind of page is made from. Styles and scripts are inlined, so that a page is one file.
type kit struct {
	Style   template.CSS
	Scripts []template.JS
	// Policy is the content security policy: the style and scripts by their hashes, and local media.
	Policy string
}

var (
	staticKit = sync.OnceValue(func() kit {
		return newKit("img-src 'self' data: file:; media-src 'self' data: file:; form-action 'none'",
			"base.css", "preview.css")
	})
	liveKit = sync.OnceValue(func() kit {
		return newKit(fromServer, "base.css", "preview.css", "token.js", "live.js")
	})
	dashboardKit = sync.OnceValue(func() kit {
		return newKit(fromServer, "base.css", "preview.css", "dashboard.css",
			"run.css", "values.css", "viewer.css", "graph.css", "review.css",
			"token.js", "live.js", "dashboard.js", "drafts.js", "review.js")
	})
)

const fromServer = "img-src 'self' data:; media-src 'self'; connect-src 'self'; form-action 'self'"

func newKit(sources string, names ...string) (k kit) {
	hash := func(text string) string {
		sum := sha256.Sum256([]byte(text))
		return " 'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
	}
	var scriptHashes string
	for _, name := range names {
		content, err := assets.ReadFile("assets/" + name)
		if err != nil {
			panic(err)
		}
		if strings.HasSuffix(name, ".css") {
			k.Style += template.CSS(content)
		} else {
			k.Scripts, scriptHashes = append(k.Scripts, template.JS(content)), scriptHashes+hash(string(content))
		}
	}
	k.Policy = "default-src 'none'; base-uri 'none'; " + sources + "; style-src" + hash(string(k.Style))
	if scriptHashes != "" {
		k.Policy += "; script-src" + scriptHashes
	}
	return k
}

var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"home":     home,
		"words":    func(name string) string { return strings.ReplaceAll(name, "_", " ") },
		"clock":    func(t time.Time) string { return t.Local().Format("2 Jan 2006, 15:04:05 MST") },
		"ago":      words.Ago,
		"clean":    words.Clean,
		"cost":     words.Cost,
		"dollars":  words.Dollars,
		"duration": words.Duration,
		"elapsed":  func(ms int64) string { return words.Clock(time.Duration(ms) * time.Millisecond) },
		"plural":   words.Plural,
		"size":     words.Size,
		"markdown": markdown.HTML,
		"hour":     func(t time.Time) string { return t.Local().Format(time.TimeOnly) },
		"some":     words.Some,
		"spell":    words.Spell,
		"output":   asOnTerminal,
		"failure":  newFailureView,
		"edit":     diff.Colour,
		"dir":      func(name string) string { dir, _ := path.Split(name); return dir },
		"base":     path.Base,
	}).ParseFS(assets, "assets/*.tmpl"))
})

// render makes a whole page around the named template.
func render[View any](k kit, name, title string, view View) ([]byte, error) {
	var body, page bytes.Buffer
	if err := templates().ExecuteTemplate(&body, name, view); err != nil {
		return nil, err
	}
	err := templates().ExecuteTemplate(&page, "page.tmpl", struct {
		kit
		Title string
		Body  template.HTML
	}{k, title, template.HTML(body.String())})
	return page.Bytes(), err
}

// send answers with a page, unless the browser has it already.
func (k kit) send(w http.ResponseWriter, r *http.Request, status int, page []byte) {
	w.Header().Set("Content-Security-Policy", k.Policy+"; frame-ancestors 'none'")
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	if status != http.StatusOK {
		w.WriteHeader(status)
		_, _ = w.Write(page) // a browser that has gone needs no answer
		return
	}
	w.Header().Set("ETag", `"`+digest(page)+`"`)
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(page))
}
