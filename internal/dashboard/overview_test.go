package dashboard_test

import (
	"net/http"
	"net/url"
	"path/filepath"
	"testing"

	"github.com/flow/flow/host"
	"github.com/flow/flow/host/event"
)

const runIDs = `id="run-([^"]*)"`

func TestWhatNeedsAPersonComesFirst(t *testing.T) {
	m := newMachine(t)
	m.run("asks", twoQuestions, event.Waiting)
	m.run("a", oneStage, event.Succeeded)
	m.run("b", oneStage, event.Succeeded)
	d := m.dashboard()
	for _, path := range []string{"/", "/board", "/board?workflow=two"} {
		want := map[bool]string{false: "asks b a", true: "asks"}[path == "/board?workflow=two"]
		d.get(path).expectAll(t, runIDs, want)
	}
}

func TestSearchAndProjects(t *testing.T) {
	m := newMachine(t)
	top := m.dir
	for id, dir := range map[string]string{"one": "work/shop", "two": "home/shop", "three": "blog"} {
		m.dir = filepath.Join(top, dir)
		_, err := m.start(id, oneStage, host.Options{Labels: map[string]string{"task": "Mend the " + dir}}).Wait()
		check(t, err)
	}
	d := m.dashboard()
	for search, want := range map[string]string{
		"blog  MEND": "three", `"the home" succeeded`: "two", `"blog mend"`: "", "home/shop blog": "",
	} {
		d.get("/?q="+url.QueryEscape(search)).expectAll(t, runIDs, want)
	}
	d.get("/").expect(t, http.StatusOK, ">work/shop</td>", ">home/shop</td>", ">blog</td>")
	d.get("/board").expect(t, http.StatusOK, ">work/shop</a>", ">home/shop</a>", ">blog</a>")
}
