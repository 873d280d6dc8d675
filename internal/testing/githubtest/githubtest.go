// Package githubtest is a stand-in for GitHub on loopback, for tests that run the gh that scripts/install-gh pins.
//
// It holds the one repository o/r on github.localhost, a name for which gh speaks plain HTTP. It is also the proxy
// for all that gh sends, and refuses every other host.
// Each list comes two items at a time, so that paging is always needed.
package githubtest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"github.com/flow/flow/internal/testing/agenttest"
)

const (
	// Remote is the repository's address for Git. Its host is an alias in the user's ssh configuration.
	Remote = "git@work:o/r.git"

	host     = "github.localhost"
	webURL   = "http://" + host + "/o/r"
	token    = "flow-dummy-token-never-valid-anywhere"
	pageSize = 2
)

// ssh lets the real one resolve an alias, and otherwise serves Git from its own folder without any connection.
const ssh = `#!/bin/sh -e
cd "$(dirname "$0")/.."
[ "$1" != -G ] || exec /usr/bin/ssh -F ssh_config "$@"
for command; do :; done
exec sh -c "$command"
`

var pinned = filepath.Join(agenttest.Root, ".tools", "gh", "bin", "gh")

// Installed returns an error, with the remedy, unless the pinned gh is there.
func Installed() error {
	if _, err := exec.LookPath(pinned); err != nil {
		return fmt.Errorf("there is no %s: run scripts/install-gh", pinned)
	}
	return nil
}

// A Server is a running stand-in.
type Server struct {
	http *httptest.Server
	dir  string
	log  *os.File

	mu    sync.Mutex
	repo  Repository
	looks map[string]int // how often each commit's checks were asked for
}

// Start makes an empty Git repository in dir/github/o/r.git, and serves it.
// Whatever is posted, and each fault that is acted out, is noted in dir/github.log.
func Start(dir string) (*Server, error) {
	s := &Server{dir: filepath.Join(dir, "github"), looks: map[string]int{}}
	var err error
	s.log, err = os.Create(s.dir + ".log")
	if err := errors.Join(err, Installed(),
		os.MkdirAll(filepath.Join(s.dir, "bin"), 0o755),
		os.Symlink(pinned, filepath.Join(s.dir, "bin", "gh")),
		os.WriteFile(filepath.Join(s.dir, "bin", "ssh"), []byte(ssh), 0o755),
		os.WriteFile(filepath.Join(s.dir, "ssh_config"), []byte("Host work\n  HostName "+host+"\n"), 0o644),
		exec.Command("git", "init", "-q", "--bare", "-b", "main", filepath.Join(s.dir, "o", "r.git")).Run(),
	); err != nil {
		return nil, err
	}
	s.http = httptest.NewServer(s.handler())
	return s, nil
}

// Close ends the server.
func (s *Server) Close() {
	s.http.CloseClientConnections()
	s.http.Close()
	s.log.Close()
}

// Env returns the variables with which gh and Git reach the stand-in and nothing else, given the PATH so far.
func (s *Server) Env(path string) map[string]string {
	return map[string]string{
		"PATH": filepath.Join(s.dir, "bin") + ":" + path, "GH_HOST": host, "GH_TOKEN": token,
		"HTTP_PROXY": s.http.URL, "HTTPS_PROXY": s.http.URL, "NO_PROXY": "127.0.0.1",
		"GH_NO_UPDATE_NOTIFIER": "1", "GH_TELEMETRY": "false", "GH_CONFIG_DIR": filepath.Join(s.dir, "config"),
	}
}

// Set replaces those fields of the [Repository] that a JSON object names, and starts all checks anew.
func (s *Server) Set(fields string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	var all, given map[string]json.RawMessage
	if err := errors.Join(json.Unmarshal(encode(s.repo), &all), json.Unmarshal([]byte(fields), &given)); err != nil {
		return err
	}
	maps.Copy(all, given)
	decoder := json.NewDecoder(bytes.NewReader(encode(all)))
	decoder.DisallowUnknownFields()
	s.repo, s.looks = Repository{}, map[string]int{}
	return decoder.Decode(&s.repo)
}

func (s *Server) handler() http.Handler {
	api := s.routes()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Host != "api."+host || r.Header.Get("Authorization") != "token "+token {
			refuse(w, http.StatusUnauthorized, "Bad credentials")
			return
		}
		body, _ := io.ReadAll(r.Body) // a request that is cut short fails to decode
		r.Body = io.NopCloser(bytes.NewReader(body))

		s.mu.Lock()
		fault := s.takeFault(r.Method + " " + r.URL.Path + " " + string(body))
		switch {
		case fault == Limit && r.URL.Path == "/graphql":
			answer(w, object{"errors": []object{{"type": "RATE_LIMITED", "message": "API rate limit exceeded for user ID 1."}}})
		case fault == Limit:
			refuse(w, http.StatusForbidden, "API rate limit exceeded for user ID 1.")
		case fault == SecondaryLimit:
			refuse(w, http.StatusTooManyRequests, "You have exceeded a secondary rate limit.")
		case fault == "":
			api.ServeHTTP(w, r)
		default:
			api.ServeHTTP(httptest.NewRecorder(), r)
		}
		if fault != "" {
			fmt.Fprintln(s.log, "fault:", fault)
		}
		s.mu.Unlock()

		switch fault {
		case Hang:
			<-r.Context().Done()
		case BadGateway:
			w.WriteHeader(http.StatusBadGateway)
		}
	})
}

func (s *Server) takeFault(request string) string {
	for i := range s.repo.Faults {
		if fault := &s.repo.Faults[i]; !fault.Taken && strings.Contains(request, fault.On) {
			fault.Taken = true
			return fault.Kind
		}
	}
	return ""
}

// git runs a command in the repository, and returns what it prints and whether it succeeded.
func (s *Server) git(args ...string) (string, bool) {
	cmd := exec.Command("git", args...)
	cmd.Dir = filepath.Join(s.dir, "o", "r.git")
	output, err := cmd.Output()
	return strings.TrimSpace(string(output)), err == nil
}

// An object is part of an answer.
type object map[string]any

func encode[T any](value T) []byte {
	encoded, _ := json.Marshal(value) // all that the stand-in holds can be encoded
	return encoded
}

func answer[T any](w http.ResponseWriter, value T) {
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(encode(value))
}

func refuse(w http.ResponseWriter, status int, message string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	answer(w, object{"message": message})
}

// page returns the items that start at an index, and whether more follow.
func page(items []object, start int) (_ []object, more bool) {
	start = min(start, len(items))
	end := min(start+pageSize, len(items))
	return append([]object{}, items[start:end]...), end < len(items)
}
