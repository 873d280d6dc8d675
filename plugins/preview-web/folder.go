package web

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"mime"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"
)

// fileHost is where the browser believes that a project's files are. As a file: URL a page could use neither
// modules nor paths from the root, and could show any file on the machine. Under localhost it is a secure context.
const fileHost = "flow-preview.localhost"

// largestFile fits, as base64, in a message to the browser.
const largestFile = 64 << 20

var (
	errMissing  = errors.New("there is no such file")
	errHidden   = errors.New("hidden files are not served")
	errOutside  = errors.New("it links to a file that is hidden, or outside the folder that the option root names")
	errTooLarge = errors.New("it is over 64 MiB; preview the page from a server")
)

// A folder holds the files that a page may load.
type folder struct {
	root string // without links
	page string
}

// openFolder returns a project's folder, and the page's URL in it.
func openFolder(project, root string) (*folder, *url.URL, error) {
	if !filepath.IsAbs(project) || !slices.Contains(extensions(), strings.ToLower(filepath.Ext(project))) {
		return nil, nil, fmt.Errorf("give a URL, or a file that ends in %s", strings.Join(extensions(), " or "))
	}
	switch info, err := os.Stat(project); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil, fmt.Errorf("the project %s does not exist", project)
	case err != nil:
		return nil, nil, err
	case info.Size() == 0:
		return nil, nil, fmt.Errorf("the project %s is empty: save it again", project)
	}
	dir, err := filepath.EvalSymlinks(filepath.Dir(project))
	if err != nil {
		return nil, nil, err
	}
	if !filepath.IsAbs(root) {
		root = filepath.Join(dir, root)
	}
	f := &folder{page: filepath.Join(dir, filepath.Base(project))}
	f.root, err = filepath.EvalSymlinks(root)
	name, relErr := filepath.Rel(f.root, f.page)
	if cmp.Or(err, relErr) != nil || !filepath.IsLocal(name) || name == "." {
		return nil, nil, fmt.Errorf(`the option root must be a folder above the page, such as "..", and %s is not`, root)
	}
	return f, &url.URL{Scheme: "http", Host: fileHost, Path: "/" + name}, nil
}

// locate returns the file that a URL's path stands for, which need not exist.
func (f *folder) locate(urlPath string) string {
	file := filepath.Join(f.root, path.Clean("/"+urlPath))
	if info, err := os.Stat(file); strings.HasSuffix(urlPath, "/") || err == nil && info.IsDir() {
		return filepath.Join(file, "index.html")
	}
	return file
}

// read refuses what a page has no business with, for its scripts can send on whatever they read.
func (f *folder) read(file string) ([]byte, error) {
	if file != f.page && !f.shows(file) {
		return nil, errHidden
	}
	target, err := filepath.EvalSymlinks(file)
	if err != nil {
		return nil, f.missing(file)
	}
	switch info, err := os.Stat(target); {
	case file != f.page && !f.shows(target):
		return nil, errOutside
	case err != nil || !info.Mode().IsRegular():
		return nil, errMissing
	case info.Size() > largestFile:
		return nil, errTooLarge
	}
	return os.ReadFile(target)
}

// shows says whether a file is in the folder, with no dot at the start of any name on the way there.
func (f *folder) shows(file string) bool {
	name, err := filepath.Rel(f.root, file)
	return err == nil && !strings.Contains("/"+name, "/.")
}

// missing names the remedy if the page has meant a file above the root, where a URL cannot lead.
func (f *folder) missing(file string) error {
	name := strings.TrimPrefix(file, f.root)
	for _, up := range []string{"..", "../..", "../../.."} {
		above := filepath.Join(f.root, up)
		if _, err := os.Stat(filepath.Join(above, name)); err == nil {
			root, _ := filepath.Rel(filepath.Dir(f.page), above) // both are absolute
			return fmt.Errorf("%w in the page's root; to load the one above it, set the option root to %q", errMissing, root)
		}
	}
	return errMissing
}

func statusOf(err error) int {
	switch {
	case err == nil:
		return http.StatusOK
	case errors.Is(err, errMissing):
		return http.StatusNotFound
	}
	return http.StatusForbidden
}

// mediaType leaves text that is not UTF-8 to name its own encoding.
func mediaType(file string, content []byte) string {
	full := cmp.Or(mime.TypeByExtension(filepath.Ext(file)), http.DetectContentType(content))
	if bare, _, hasCharset := strings.Cut(full, ";"); hasCharset && !utf8.Valid(content) {
		return bare
	}
	return full
}
