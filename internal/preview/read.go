package preview

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// Resolve finds the folder that ref names: a bundle or a session, or the
// manifest.json or session.json in one. The result is absolute and has no links in it.
func Resolve(ref string) (dir string, isSession bool, err error) {
	const expected = "name the folder of a bundle or session, or the " + ManifestFile + " or " + SessionFile + " in it"
	info, err := os.Stat(ref)
	if errors.Is(err, fs.ErrNotExist) {
		return "", false, fmt.Errorf("%s does not exist: %s", ref, expected)
	} else if err != nil {
		return "", false, err
	}
	dir, name := ref, ""
	if !info.IsDir() {
		dir, name = filepath.Split(ref)
	}
	if dir, err = RealPath(dir); err != nil {
		return "", false, err
	}
	for _, marker := range []string{SessionFile, ManifestFile} {
		if _, err := os.Lstat(filepath.Join(dir, marker)); err == nil && (name == "" || name == marker) {
			return dir, marker == SessionFile, nil
		} else if errors.Is(err, fs.ErrPermission) {
			return "", false, err
		}
	}
	return "", false, fmt.Errorf("%s is not a preview: %s", ref, expected)
}

// RealPath makes a path absolute and follows its links, so that ".." means to us what it means to the system.
func RealPath(path string) (string, error) {
	if !filepath.IsAbs(path) {
		here, err := os.Getwd()
		if err != nil {
			return "", err
		}
		path = here + string(filepath.Separator) + path // Join would drop "link/.." unread
	}
	return filepath.EvalSymlinks(path)
}

// openIn opens a regular file that is inside dir, whatever its name says and wherever links lead.
func openIn(dir, name string) (*os.File, fs.FileInfo, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, nil, err
	}
	defer root.Close()
	// Without O_NONBLOCK, a named pipe would keep us waiting for ever.
	file, err := root.OpenFile(filepath.FromSlash(name), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, nil, fmt.Errorf("%s in %s: %w", name, dir, pathErr.Err)
	} else if err != nil {
		return nil, nil, err
	}
	info, err := file.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = fmt.Errorf("%s in %s is not a regular file", name, dir)
	}
	if err != nil {
		file.Close()
		return nil, nil, err
	}
	return file, info, nil
}

var errDamaged = errors.New("damaged")

// readJSON decodes a file in dir, and also returns its text. A field of an unexpected type stays zero.
//
// CLI-Anything rewrites its files in place, so one that is cut and has only just changed is read again.
func readJSON[T any](dir, name string) (value T, raw json.RawMessage, err error) {
	const pause, attempts, fresh = 20 * time.Millisecond, 25, time.Second
	for attempt := 1; ; attempt++ {
		file, info, err := openIn(dir, name)
		if err != nil {
			return value, nil, err
		}
		raw, err = io.ReadAll(file)
		file.Close()
		if err != nil {
			return value, nil, err
		}
		err = json.Unmarshal(raw, &value)
		mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err)
		switch {
		case err == nil, ok && mismatch.Field != "":
			return value, raw, nil
		case ok:
			return value, nil, fmt.Errorf("%s is not a JSON object", filepath.Join(dir, name))
		case attempt == attempts || time.Since(info.ModTime()) > fresh:
			return value, nil, fmt.Errorf("%s is %w: %w", filepath.Join(dir, name), errDamaged, err)
		}
		time.Sleep(pause)
	}
}

func checkProtocol(dir, name, got, want string) error {
	switch path := filepath.Join(dir, name); got {
	case want:
		return nil
	case "":
		return fmt.Errorf("%s is not part of a preview: it has no protocol_version, which would be %q", path, want)
	default:
		return fmt.Errorf("%s has protocol version %q, and this flow reads %q: upgrade flow, or use the tool that wrote it",
			path, got, want)
	}
}
