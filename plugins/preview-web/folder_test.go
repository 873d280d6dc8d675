package web

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAPageReadsOnlyItsFolder(t *testing.T) {
	dir := folderOf(t, map[string]string{
		"above.css": "x", "site/index.html": "x", "site/docs/index.html": "x", "site/.git/config": "x",
	})
	for link, target := range map[string]string{"out": "../above.css", "git": ".git", "alias": "index.html"} {
		if err := os.Symlink(target, filepath.Join(dir, "site", link)); err != nil {
			t.Fatal(err)
		}
	}
	page := filepath.Join(dir, "site", "index.html")
	f, _, err := openFolder(page, "")
	if err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]error{
		"/": nil, "/docs": nil, "/alias": nil,
		"/.git/config": errHidden, "/git/config": errOutside, "/out": errOutside, "/../above.css": errMissing,
	} {
		if _, err := f.read(f.locate(path)); !errors.Is(err, want) {
			t.Errorf("%s gave %v, want %v", path, err, want)
		}
	}
	if _, err := f.read(f.locate("/above.css")); err == nil || !strings.HasSuffix(err.Error(), `root to ".."`) {
		t.Errorf("a file above the root gave %v", err)
	}
	if _, _, err := openFolder(page, "docs"); err == nil {
		t.Error("a root that does not hold the page was taken")
	}
}
