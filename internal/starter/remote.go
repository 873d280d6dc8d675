package starter

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"
	"syscall"

	"github.com/flow/flow/internal/lang"
	"github.com/flow/flow/internal/work"
)

// An Address names a workflow in a Git repository.
type Address struct{ URL, Path, Ref string }

// ParseAddress reads GIT-URL//PATH[@REF]. Its errors do not repeat the URL, which may hold a password.
func ParseAddress(text string) (Address, error) {
	start := 0
	if i := strings.Index(text, "://"); i >= 0 {
		start = i + len("://")
	}
	url, rest, found := strings.Cut(text[start:], "//")
	name, ref, hasRef := strings.Cut(rest, ".hcl@") // a folder's name may have an @ too
	if hasRef {
		name += ".hcl"
	}
	name = path.Clean(name)
	if !found || url == "" || path.Ext(name) != ".hcl" || !fs.ValidPath(name) || hasRef && ref == "" {
		return Address{}, errors.New("name a repository, then // and the workflow's file in it, and if you like " +
			"@ and a branch, tag or commit\nfor example: https://example.com/team/flows.git//ci/triage.hcl@v1")
	}
	return Address{URL: text[:start] + url, Path: name, Ref: ref}, nil
}

// Fetch writes the workflow at an address into the current directory, and returns its kit and its commit.
// The kit's files are gone by then.
func Fetch(ctx context.Context, from Address) (_ Kit, commit string, err error) {
	scratch, err := os.MkdirTemp("", "flow-init-")
	if err != nil {
		return Kit{}, "", err
	}
	defer os.RemoveAll(scratch)
	dir, commit, err := work.Download(ctx, from.URL, from.Ref, scratch)
	if err != nil {
		return Kit{}, "", fmt.Errorf("the repository cannot be fetched: %w\n"+
			"give a URL that git clone takes, and after @ a branch, a tag or the whole id of a commit", err)
	}
	root, err := os.OpenRoot(dir) // through which no link leads to the user's own files
	if err != nil {
		return Kit{}, "", err
	}
	defer root.Close()
	kit, err := gather(root.FS(), from.Path)
	if err != nil {
		return Kit{}, "", err
	}
	return kit, commit, kit.Write()
}

// gather loads a workflow to learn which files it names. The kit starts at the folder that holds them all.
func gather(repository fs.FS, workflow string) (Kit, error) {
	if _, err := fs.Stat(repository, workflow); errors.Is(err, fs.ErrNotExist) {
		return Kit{}, fmt.Errorf("the repository has no file %s; give its path from the repository's top", workflow)
	}
	w, err := lang.Read(mount{repository}, mountPoint+workflow)
	if err != nil {
		return Kit{}, err
	}
	needed, top := w.NamedFiles(), path.Dir(workflow)
	for i := range needed {
		needed[i] = strings.TrimPrefix(needed[i], mountPoint)
		for top != "." && !strings.HasPrefix(needed[i], top+"/") {
			top = path.Dir(top)
		}
	}
	for i, name := range needed {
		needed[i] = strings.TrimPrefix(name, top+"/")
	}
	below, err := fs.Sub(repository, top)
	if err != nil {
		return Kit{}, err
	}
	return NewKit(below, strings.TrimPrefix(workflow, top+"/"), needed...), nil
}

// mountPoint is where the loader sees the repository. To it, nothing else exists.
const mountPoint = "/repository/"

// A mount shows a repository to the loader.
type mount struct{ repository fs.FS }

func (m mount) Open(name string) (fs.File, error) {
	below, inside := strings.CutPrefix(path.Clean(name)+"/", mountPoint)
	if !inside {
		return nil, &fs.PathError{Op: "open", Path: name, Err: syscall.ENOENT}
	}
	return m.repository.Open(path.Clean(below))
}

func (m mount) Stat(name string) (fs.FileInfo, error) { return fs.Stat(m.Folder(name), ".") }

func (m mount) Folder(name string) fs.FS { return folder{m, name} }

type folder struct {
	mount mount
	path  string
}

func (f folder) Open(name string) (fs.File, error) { return f.mount.Open(path.Join(f.path, name)) }
