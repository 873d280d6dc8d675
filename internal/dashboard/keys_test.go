package dashboard_test

import (
	"io/fs"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/testing/flowtest"
)

// signIn follows no redirect, and returns the answer to a link.
func signIn(t *testing.T, link string) (status int, cookies []*http.Cookie) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, link, nil)
	check(t, err)
	response, err := http.DefaultTransport.RoundTrip(request)
	check(t, err)
	defer response.Body.Close()
	return response.StatusCode, response.Cookies()
}

// contents has every file in a folder, by its path.
func contents(t *testing.T, dir string) map[string]string {
	files := map[string]string{}
	check(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(path)
		files[path] = string(content)
		return err
	}))
	return files
}

func TestOnlyTheTokenActs(t *testing.T) {
	m := newMachine(t)
	m.run("two", twoQuestions, event.Waiting)
	before, d := contents(t, m.runs), m.dashboard()
	if !strings.HasPrefix(d.url, "http://127.0.0.1:") || len(d.token) < 26 {
		t.Fatalf("the link is %s", d.link)
	}
	_, cookies := signIn(t, d.link)
	if len(cookies) != 1 || !cookies[0].HttpOnly || strings.Contains(cookies[0].Value, d.token) {
		t.Fatalf("the link gives the cookies %v", cookies)
	}
	cookie, bearer, another := cookies[0].Name+"="+cookies[0].Value, "Bearer "+d.token, m.dashboard()

	const ok, unknown, foreign = http.StatusOK, http.StatusUnauthorized, http.StatusForbidden
	const approve, form = "/runs/two/approve", "question=3"
	for _, c := range []struct {
		headers   []string
		get, post int
	}{
		{nil, unknown, unknown},
		{[]string{"Authorization", "Bearer "}, unknown, unknown},
		{[]string{"Authorization", "Bearer " + another.token}, unknown, unknown},
		{[]string{"Authorization", "Bearer " + cookies[0].Value}, unknown, unknown},
		{[]string{"Cookie", cookies[0].Name + "="}, unknown, unknown},
		{[]string{"Cookie", cookie}, ok, unknown},
		{[]string{"Cookie", cookie, "Origin", d.url}, ok, unknown},
		{[]string{"Authorization", bearer, "Host", "127.0.0.1.example"}, foreign, foreign},
		{[]string{"Authorization", bearer, "Host", "site.example", "Origin", "http://site.example"}, foreign, foreign},
		{[]string{"Authorization", bearer, "Origin", "http://site.example"}, foreign, foreign},
		{[]string{"Authorization", bearer, "Origin", another.url}, foreign, foreign},
		{[]string{"Authorization", bearer, "Origin", "null"}, foreign, foreign},
	} {
		for _, path := range []string{"/", "/board", "/runs/two", "/runs/two/files/"} {
			get(t, d.url+path, c.headers...).expect(t, c.get)
		}
		send(t, http.MethodPost, d.url+approve, form, c.headers...).expect(t, c.post)
	}
	for _, path := range []string{"/?token=", "/?token=" + another.token, "/runs/two/raw/logs/a.log"} {
		locked := get(t, d.url+path, "Sec-Fetch-Mode", "navigate")
		if locked.expect(t, unknown, "Open the link that flow ui printed"); strings.Contains(locked.body, cookies[0].Path) {
			t.Errorf("%s gives the cookie's path away", path)
		}
	}
	send(t, http.MethodPost, d.url+approve+"?token="+d.token, form).expect(t, unknown)
	for _, verb := range []string{"approve", "reject", "stop", "resume"} {
		d.get("/runs/two/"+verb+"?feedback=no&now=1&"+form).expect(t, http.StatusNotFound)
	}
	if !maps.Equal(before, contents(t, m.runs)) {
		t.Error("the history has changed")
	}

	send(t, http.MethodPost, d.url+approve, form, "Authorization", bearer, "Origin", d.url).expect(t, ok)
	m.await("two", event.Waiting, "second")
}

func TestTheBrowsersLinkWorksOnce(t *testing.T) {
	m := newMachine(t)
	browser := filepath.Join(m.dir, "browser")
	check(t, os.WriteFile(browser, []byte("#!/bin/sh\nprintf %s \"$1\" > new && mv new opened\n"), 0o755))
	m.env = append(m.env, "BROWSER="+browser)
	d := m.dashboard("--open")
	var opened []byte
	if !flowtest.Eventually(func() bool {
		opened, _ = os.ReadFile(filepath.Join(m.dir, "opened"))
		return opened != nil
	}) || strings.Contains(string(opened), d.token) {
		t.Fatalf("the browser was started with %q", opened)
	}
	for i, c := range []struct {
		link string
		want int
	}{
		{string(opened), http.StatusSeeOther}, {string(opened), http.StatusUnauthorized},
		{d.link, http.StatusSeeOther}, {d.link, http.StatusSeeOther},
	} {
		if got, _ := signIn(t, c.link); got != c.want {
			t.Errorf("use %d has status %d, want %d", i+1, got, c.want)
		}
	}
}
