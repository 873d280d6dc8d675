package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/flow/flow/internal/proc"
	"github.com/flow/flow/internal/tail"
)

const maxBytes = 1 << 30

// A Source is where a plugin comes from.
type Source struct {
	// Location is a binary or an archive, by its path or URL, or else a Go package at a version.
	Location string
	SHA256   string // This is the checksum of the file as it is fetched. A URL needs one.

	url       *url.URL
	goPackage bool
}

func (s Source) resolve() (_ Source, err error) {
	s.SHA256 = strings.ToLower(strings.TrimPrefix(strings.TrimSpace(s.SHA256), "sha256:"))
	if s.SHA256 != "" && (len(s.SHA256) != 64 || strings.Trim(s.SHA256, "0123456789abcdef") != "") {
		return s, errors.New("--sha256 takes 64 hexadecimal digits")
	}
	if strings.Contains(s.Location, "://") {
		return s.resolveURL()
	}
	info, statErr := os.Stat(s.Location)
	s.goPackage = statErr != nil && strings.Contains(s.Location, "@") && !strings.ContainsAny(s.Location[:1], "-./")
	switch {
	case s.goPackage && s.SHA256 != "":
		return s, errors.New("a Go package takes no --sha256: go verifies the module's checksum itself")
	case s.goPackage:
		return s, nil
	case statErr != nil:
		return s, fmt.Errorf("%w; a Go package needs its version, as in PACKAGE@latest", statErr)
	case !info.Mode().IsRegular():
		return s, fmt.Errorf("%s is not a file; build the plugin, and name its binary", s.Location)
	}
	s.Location, err = filepath.Abs(s.Location)
	return s, err
}

func (s Source) resolveURL() (_ Source, err error) {
	if s.url, err = url.Parse(s.Location); err != nil {
		return s, err
	}
	host := s.url.Hostname()
	local := host == "localhost" || net.ParseIP(host).IsLoopback()
	if s.url.Scheme != "https" && (s.url.Scheme != "http" || !local) {
		return s, fmt.Errorf("cannot install %s: a plugin's URL starts with https://", s.shown())
	}
	if s.SHA256 == "" {
		return s, fmt.Errorf("cannot install %s without --sha256; its publisher gives the checksum", s.shown())
	}
	return s, nil
}

// shown leaves out the parts of a URL that may hold a credential.
func (s Source) shown() string {
	if s.url == nil {
		return s.Location
	}
	return (&url.URL{Scheme: s.url.Scheme, Host: s.url.Host, Path: s.url.Path}).String()
}

// fetch puts the plugin's binary in an empty folder. It runs nothing that it has fetched.
func (s Source) fetch(ctx context.Context, pool *proc.Pool, dir string) (binary string, err error) {
	if s.goPackage {
		return s.build(ctx, pool, dir)
	}
	content, err := s.open(ctx)
	if err != nil {
		return "", err
	}
	defer content.Close()
	fetched := filepath.Join(dir, "fetched")
	if err := writeFile(fetched, content, 0o500); err != nil {
		return "", err
	}
	if sum, err := checksum(fetched); err != nil || s.SHA256 != "" && sum != s.SHA256 {
		return "", cmp.Or(err, fmt.Errorf("its checksum is %s, not %s; check both with its publisher", sum, s.SHA256))
	}
	return unpack(fetched, filepath.Join(dir, "unpacked"))
}

func (s Source) open(ctx context.Context) (io.ReadCloser, error) {
	if s.url == nil {
		return os.Open(s.Location)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.Location, nil)
	if err != nil {
		return nil, err
	}
	// The checksum is that of the file as it is published, not as a server's compression leaves it.
	request.Header.Set("Accept-Encoding", "identity")
	response, err := http.DefaultClient.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return nil, failure.Err // The outer error would show the whole URL.
	} else if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		response.Body.Close()
		return nil, fmt.Errorf("the server answers %s; check the URL", response.Status)
	}
	return response.Body, nil
}

func (s Source) build(ctx context.Context, pool *proc.Pool, dir string) (string, error) {
	output := &tail.Buffer{Size: 2 << 10}
	exit, err := pool.Run(ctx, proc.Command{
		Args: []string{"go", "install", s.Location}, Env: append(os.Environ(), "GOBIN="+dir), Dir: dir,
		Stdout: output, Stderr: output,
	})
	if err != nil || exit.Code != 0 {
		return "", cmp.Or(err, fmt.Errorf("go install failed:\n%s", output))
	}
	built, err := os.ReadDir(dir)
	if err != nil || len(built) != 1 {
		return "", cmp.Or(err, fmt.Errorf("it builds %d programs; name one main package", len(built)))
	}
	return filepath.Join(dir, built[0].Name()), nil
}

// writeFile syncs, and refuses content past the limit.
func writeFile(path string, content io.Reader, mode os.FileMode) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	n, err := io.Copy(file, io.LimitReader(content, maxBytes+1))
	if err == nil && n > maxBytes {
		err = errors.New("it is over the limit of 1 GiB")
	}
	return cmp.Or(err, file.Sync(), file.Close())
}
