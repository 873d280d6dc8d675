// Package ui shows previews in a browser, as a file or from a server on loopback.
// Pages are rendered here, by html/template, and load nothing from the network.
package ui

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"html/template"
	"strings"
	"sync"
	"time"
)

//go:embed assets/*.tmpl assets/*.css assets/*.js
var assets embed.FS

// A kit is what all pages are made from. Styles and script are inlined, so that a page is one file.
type kit struct {
	templates     *template.Template
	style, script string
}

var loadKit = sync.OnceValue(func() kit {
	read := func(name string) string {
		content, err := assets.ReadFile("assets/" + name)
		if err != nil {
			panic(err)
		}
		return string(content)
	}
	functions := template.FuncMap{
		"words": func(name string) string { return strings.ReplaceAll(name, "_", " ") },
		"clock": func(t time.Time) string { return t.Local().Format("2 Jan 2006, 15:04:05 MST") },
	}
	return kit{
		templates: template.Must(template.New("").Funcs(functions).ParseFS(assets, "assets/*.tmpl")),
		style:     read("base.css") + read("preview.css"),
		script:    read("live.js"),
	}
})

// policy is the content security policy of a page: its own style and script, by their hashes, and local media.
func (k kit) policy(live bool) string {
	hash := func(text string) string {
		sum := sha256.Sum256([]byte(text))
		return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
	}
	policy := "default-src 'none'; base-uri 'none'; form-action 'none'; style-src " + hash(k.style)
	if live {
		return policy + "; img-src 'self' data:; media-src 'self'; connect-src 'self'; script-src " + hash(k.script)
	}
	return policy + "; img-src 'self' data: file:; media-src 'self' file:"
}

// render makes a whole page. A live one keeps itself up to date; any other has no script.
func render(view previewView, live bool) ([]byte, error) {
	k := loadKit()
	page := struct {
		View   previewView
		Policy string
		Style  template.CSS
		Script template.JS
	}{View: view, Policy: k.policy(live), Style: template.CSS(k.style)}
	if live {
		page.Script = template.JS(k.script)
	}
	var out bytes.Buffer
	err := k.templates.ExecuteTemplate(&out, "page.tmpl", page)
	return out.Bytes(), err
}
