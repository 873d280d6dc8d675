package dashboard_test

import (
	"html"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/flow/flow/host/event"
)

const oneStage = `workflow "one" {}
code "a" { run = ["echo", "hello"] }`

func TestOnlyARunsOwnFilesAreServed(t *testing.T) {
	m := newMachine(t)
	m.run("r", oneStage, event.Succeeded)
	folder, secret := filepath.Join(m.runs, "r"), filepath.Join(m.runs, "secret")
	write(t, secret, []byte("classified"))
	write(t, folder+"/worktrees/a/.env", []byte("classified"))
	write(t, folder+"/files/deep/own #1?.txt", []byte("mine"))
	for link, target := range map[string]string{
		"files/absolute": secret, "files/relative": "../../secret", "files/folder": m.runs,
		"files/sideways": "../worktrees/a/.env", "previews": m.runs, "files/inside": "deep/own #1?.txt",
	} {
		check(t, os.Symlink(target, filepath.Join(folder, link)))
	}
	check(t, syscall.Mkfifo(folder+"/files/fifo", 0o600))

	d := m.dashboard()
	for _, view := range []string{"/runs/r/files/", "/runs/r/raw/"} {
		d.get(view+"files/deep/own%20%231%3F.txt").expect(t, http.StatusOK, "mine")
		d.get(view+"files/inside").expect(t, http.StatusOK, "mine")
		for _, path := range []string{
			"../../secret", "files/../../secret", "files/%2e%2e/%2E%2E/secret", "files/..%2f..%2fsecret",
			"files%2F.%2e%2Fworktrees/a/.env",
		} {
			d.get(view+path).expect(t, http.StatusBadRequest)
		}
		for _, path := range []string{
			"files/%252e%252e/%252e%252e/secret", "files/..%5c..%5csecret", "files/%c0%ae%c0%ae/secret", "files/a%00",
			url.PathEscape(secret), "files/" + url.PathEscape(secret),
			"files/absolute", "files/relative", "files/folder", "files/folder/secret", "files/sideways", "previews/secret",
			"worktrees", "worktrees/a/.env", "%2e/worktrees/a/.env", "files/fifo", "events.jsonl",
		} {
			d.get(view+path).expect(t, http.StatusNotFound)
		}
	}
	d.get("/runs/%2e%2e/files/").expect(t, http.StatusBadRequest)
	d.get("/runs/..%2F"+filepath.Base(m.runs)+"%2Fr").expect(t, http.StatusBadRequest)
	d.get("/runs/"+url.PathEscape(folder)).expect(t, http.StatusNotFound)
}

func TestPagesOfALogAddUpToIt(t *testing.T) {
	m := newMachine(t)
	m.run("r", oneStage, event.Succeeded)
	d := m.dashboard()
	const log, pageSize = "/runs/r/files/logs/a.log", 64 << 10

	// turn returns the pages from one on, by way of a link.
	turn := func(t *rapid.T, from, label string) (pages []string) {
		link := regexp.MustCompile(`href="\?from=(\d+)">[^<]*` + label)
		for {
			body := d.get(log + "?from=" + from).body
			pager, text, found := strings.Cut(body, `id="log"`)
			if !found {
				t.Fatalf("the page from %s shows nothing", from)
			}
			_, text, _ = strings.Cut(text, "<pre")
			_, text, _ = strings.Cut(text, ">")
			text, _, _ = strings.Cut(text, "</pre>")
			pages = append(pages, html.UnescapeString(strings.TrimPrefix(text, "\n"))) // as a browser reads a <pre>
			next := link.FindStringSubmatch(pager)
			if next == nil {
				return pages
			}
			from = next[1]
		}
	}
	units := rapid.SampledFrom([]string{"a", "é", "語", "🙂", "\n", "a <line>\n", "\x80"})
	lengths := rapid.SampledFrom([]int{1, 2, 100, 4<<10 - 1, 4 << 10, 5 << 10, pageSize - 1, pageSize})
	rapid.Check(t, func(t *rapid.T) {
		var content []byte
		for range rapid.IntRange(1, 6).Draw(t, "parts") {
			unit := units.Draw(t, "unit")
			content = append(content, strings.Repeat(unit, max(1, lengths.Draw(t, "bytes")/len(unit)))...)
		}
		if err := os.WriteFile(filepath.Join(m.runs, "r/logs/a.log"), content, 0o600); err != nil {
			t.Fatal(err)
		}
		want := string([]rune(string(content))) // a byte that is no text shows as U+FFFD
		forwards, backwards := turn(t, "0", "Later"), turn(t, "end", "Earlier")
		slices.Reverse(backwards)
		for _, pages := range [][]string{forwards, backwards} {
			if got := strings.Join(pages, ""); got != want {
				t.Fatalf("%d pages have %d bytes, want %d", len(pages), len(got), len(want))
			}
		}
		for _, page := range forwards {
			if n := utf8.RuneCountInString(page); n > pageSize+5<<10 {
				t.Fatalf("a page has %d characters", n)
			}
		}
	})
}
