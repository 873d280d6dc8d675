package dashboard

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"strings"

	"github.com/flow/flow/internal/files"
	"github.com/flow/flow/internal/preview"
)

// WritePreview writes the page of a bundle or session as one file that holds its pictures, and returns its
// absolute path. Without a file's name, it is live.html in a session and BUNDLE.html beside a bundle.
// The error is [ErrTooLarge] if the current pictures do not fit.
func WritePreview(ref, file string) (string, error) { return writePreview(ref, file, renderWhole) }

// WriteLinkedPreview is [WritePreview] for a page of any size, whose pictures are relative links.
func WriteLinkedPreview(ref, file string) (string, error) {
	return writePreview(ref, file, renderStatic)
}

func renderStatic(view previewView) ([]byte, error) {
	return render(staticKit(), "preview", view.Title, view)
}

func writePreview(ref, file string, render func(previewView) ([]byte, error)) (string, error) {
	source, err := resolve(ref)
	if err != nil {
		return "", err
	}
	switch {
	case file != "":
	case source.isSession:
		file = filepath.Join(source.dir, "live.html")
	default:
		file = source.dir + ".html"
	}
	if file, err = placePage(file); err != nil {
		return "", err
	}
	view, err := source.view(pageFolder(filepath.Dir(file)))
	if err != nil {
		return "", err
	}
	page, err := render(view)
	if err != nil {
		return "", err
	}
	// This replaces a link of that name, where a plain write would change the file that it leads to.
	if err := files.Write(file, page, 0o666, files.Unsynced); err != nil {
		return "", fmt.Errorf("cannot write %s: %w; choose another place for the page", file, errors.Unwrap(err))
	}
	return file, nil
}

// placePage returns the real path of a page, if one may be written there.
func placePage(file string) (string, error) {
	folder, name := filepath.Split(file)
	// This also keeps a slip from replacing a session's own files.
	if extension := strings.ToLower(filepath.Ext(name)); extension != ".html" && extension != ".htm" {
		return "", fmt.Errorf("%s is not a valid name for a page: end it in .html", file)
	}
	dir, err := preview.RealPath(folder)
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("the folder %s does not exist: make it first", folder)
	} else if err != nil {
		return "", err
	}
	if bundle, inside := preview.EnclosingBundle(dir); inside {
		return "", fmt.Errorf("%s is inside the bundle %s, which must not change: choose a place outside it", file, bundle)
	}
	return filepath.Join(dir, name), nil
}

// A pageFolder links a page in that folder to bundles on disk.
type pageFolder string

func (dir pageFolder) folder(b *preview.Bundle) string {
	relative, _ := filepath.Rel(string(dir), b.Dir) // both are absolute
	return "./" + escapePath(filepath.ToSlash(relative))
}

// canVisit goes by the extension, as a browser does with a file on disk, where no policy restrains it.
func (pageFolder) canVisit(a preview.Artifact) bool {
	switch strings.ToLower(path.Ext(a.Path)) {
	case ".png", ".jpg", ".jpeg", ".gif", ".webp", ".avif", ".bmp", ".mp4", ".webm", ".json", ".txt":
		return true
	}
	return false
}
