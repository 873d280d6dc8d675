package main

import (
	"archive/zip"
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"image/png"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/sys/unix"

	"github.com/flow/flow/internal/testing/agenttest"
	"github.com/flow/flow/internal/testing/flowtest"
	"github.com/flow/flow/internal/testing/githubtest"
	"github.com/flow/flow/internal/testing/standin"
)

type sessionKey struct{}

type session struct {
	model          *standin.Server
	github         *githubtest.Server // nil until a scenario asks for it
	skip           func(...any)
	background     *exec.Cmd
	stdout, stderr bytes.Buffer
}

func sessionOf(ts *testscript.TestScript) *session { return ts.Value(sessionKey{}).(*session) }

func (s *session) close() {
	if s.background != nil {
		_ = s.background.Process.Kill()
		_ = s.background.Wait()
	}
	s.model.Close()
}

func codeOf(err error) int {
	exit, ok := errors.AsType[*exec.ExitError](err)
	switch {
	case err == nil:
		return 0
	case !ok:
		return -1
	case exit.Exited():
		return exit.ExitCode()
	}
	return 128 + int(exit.Sys().(syscall.WaitStatus).Signal())
}

func wantCode(ts *testscript.TestScript, want string, err error) {
	if got := strconv.Itoa(codeOf(err)); got != want {
		ts.Fatalf("exit code %s, want %s (%v)", got, want, err)
	}
}

func cmdExits(ts *testscript.TestScript, _ bool, args []string) {
	wantCode(ts, args[0], ts.Exec(args[1], args[2:]...))
}

// commandIn returns a program with the scenario's variables and directory.
func commandIn(ts *testscript.TestScript, args []string) *exec.Cmd {
	ts.Check(ts.Exec("env", "-0"))
	cmd := exec.Command("/usr/bin/env", args...)
	cmd.Dir, cmd.Env = ts.MkAbs("."), strings.Split(strings.TrimSuffix(ts.ReadFile("stdout"), "\x00"), "\x00")
	return cmd
}

func cmdStart(ts *testscript.TestScript, _ bool, args []string) {
	s, cmd := sessionOf(ts), commandIn(ts, args)
	s.stdout.Reset()
	s.stderr.Reset()
	cmd.Stdout, cmd.Stderr = &s.stdout, &s.stderr
	ts.Check(cmd.Start())
	s.background = cmd
}

func cmdSignal(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(sessionOf(ts).background.Process.Signal(unix.SignalNum(args[0])))
}

func cmdFinish(ts *testscript.TestScript, _ bool, args []string) {
	s := sessionOf(ts)
	process := s.background.Process
	defer time.AfterFunc(3*time.Minute, func() { _ = process.Signal(unix.SIGQUIT) }).Stop() // to show where it hangs
	err := s.background.Wait()
	s.background = nil
	fmt.Fprint(ts.Stdout(), &s.stdout)
	fmt.Fprint(ts.Stderr(), &s.stderr)
	wantCode(ts, args[0], err)
}

func cmdAwait(ts *testscript.TestScript, _ bool, args []string) {
	pattern := regexp.MustCompile(strings.Join(args[1:], ""))
	if !flowtest.Eventually(func() bool {
		content, err := os.ReadFile(ts.MkAbs(args[0]))
		return err == nil && pattern.Match(content)
	}) {
		ts.Fatalf("%s never came to match %q", args[0], pattern)
	}
}

func cmdFindRun(ts *testscript.TestScript, _ bool, _ []string) {
	runs := cmp.Or(ts.Getenv("FLOW_RUNS_DIR"), ts.Getenv("HOME")+"/.local/state/flow/runs")
	locks, _ := filepath.Glob(runs + "/*/run.lock")
	if len(locks) == 0 {
		ts.Fatalf("there is no run in %s", runs)
	}
	made := func(path string) time.Time {
		info, err := os.Stat(path)
		ts.Check(err)
		return info.ModTime()
	}
	folder := filepath.Dir(slices.MaxFunc(locks, func(a, b string) int { return made(a).Compare(made(b)) }))
	ts.Setenv("RUN", folder)
	ts.Setenv("ID", filepath.Base(folder))
}

func partOf(ts *testscript.TestScript, args []string) (got any) {
	ts.Check(json.Unmarshal([]byte(ts.ReadFile(args[0])), &got))
	for key := range strings.SplitSeq(args[1], ".") {
		key = strings.ReplaceAll(key, "/", ".") // for the dot in an edge's name
		found := false
		switch node := got.(type) {
		case map[string]any:
			got, found = node[key]
		case []any:
			if i, err := strconv.Atoi(key); err == nil && i < len(node) {
				got, found = node[i], true
			}
		}
		if !found {
			ts.Fatalf("there is no %s at %s", key, args[1])
		}
	}
	return got
}

func cmdKeep(ts *testscript.TestScript, _ bool, args []string) {
	ts.Setenv(args[0], fmt.Sprint(partOf(ts, args[1:])))
}

func cmdColour(ts *testscript.TestScript, _ bool, args []string) {
	picture, err := png.Decode(strings.NewReader(ts.ReadFile(args[0])))
	ts.Check(err)
	r, g, b, _ := picture.At(picture.Bounds().Dx()/2, picture.Bounds().Dy()/2).RGBA()
	if !map[string]bool{"red": r > 2*max(g, b), "green": g > 2*max(r, b), "blue": b > 2*max(r, g)}[args[1]] {
		ts.Fatalf("the middle of %s is %d %d %d", args[0], r>>8, g>>8, b>>8)
	}
}

func cmdJSON(ts *testscript.TestScript, negated bool, args []string) {
	var want any
	got := partOf(ts, args)
	if json.Unmarshal([]byte(args[2]), &want) != nil {
		want = args[2]
	}
	if reflect.DeepEqual(got, want) == negated {
		ts.Fatalf("%s is %#v, compared with %#v", args[1], got, want)
	}
}

func cmdNowhere(ts *testscript.TestScript, _ bool, args []string) {
	for _, root := range args[1:] {
		ts.Check(filepath.WalkDir(ts.MkAbs(root), func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() && strings.Contains(ts.ReadFile(path), args[0]) {
				ts.Fatalf("%s holds %q", path, args[0])
			}
			return err
		}))
	}
}

func cmdModel(ts *testscript.TestScript, _ bool, args []string) {
	if args[0] == "off" {
		sessionOf(ts).model.Close()
		return
	}
	var replies []standin.Reply
	script := strings.NewReplacer("$WORK", ts.Getenv("WORK"), "$KEY", agenttest.Key).Replace(ts.ReadFile(args[0]))
	decoder := json.NewDecoder(strings.NewReader(script))
	decoder.DisallowUnknownFields()
	ts.Check(decoder.Decode(&replies))
	sessionOf(ts).model.Add(replies...)
}

func cmdGitHub(ts *testscript.TestScript, _ bool, args []string) {
	s := sessionOf(ts)
	if s.github == nil {
		if err := githubtest.Installed(); err != nil && !agenttest.Required() {
			s.skip(err)
		}
		server, err := githubtest.Start(ts.Getenv("WORK"))
		ts.Check(err)
		ts.Defer(server.Close)
		for name, value := range server.Env(ts.Getenv("PATH")) {
			ts.Setenv(name, value)
		}
		ts.Setenv("REMOTE", githubtest.Remote)
		s.github = server
	}
	ts.Check(s.github.Set(ts.ReadFile(args[0])))
}

func cmdAsked(ts *testscript.TestScript, _ bool, args []string) {
	if len(args) == 0 {
		fmt.Fprintln(ts.Stdout(), len(sessionOf(ts).model.Requests()))
		return
	}
	fmt.Fprintln(ts.Stdout(), nthRequest(ts, args[0]).Text)
}

func nthRequest(ts *testscript.TestScript, number string) standin.Request {
	requests := sessionOf(ts).model.Requests()
	n, err := strconv.Atoi(strings.Replace(number, "last", strconv.Itoa(len(requests)), 1))
	if err != nil || n > len(requests) {
		ts.Fatalf("the model got %d requests", len(requests))
	}
	return requests[n-1]
}

// cmdPictures reads the image blocks of Anthropic's API, so base64 that arrives as text does not count.
func cmdPictures(ts *testscript.TestScript, _ bool, args []string) {
	encoded := regexp.MustCompile(`(?:"data":"|;base64,)([A-Za-z0-9+/=]+)"`)
	blocks := encoded.FindAllStringSubmatch(nthRequest(ts, args[0]).Body, -1)
	ts.Check(os.MkdirAll(ts.MkAbs(args[1]), 0o755))
	for i, block := range blocks {
		picture, err := base64.StdEncoding.DecodeString(block[1])
		ts.Check(err)
		ts.Check(os.WriteFile(ts.MkAbs(fmt.Sprintf("%s/%d.png", args[1], i+1)), picture, 0o644))
	}
	fmt.Fprintln(ts.Stdout(), len(blocks))
}

func cmdServe(ts *testscript.TestScript, _ bool, args []string) {
	server := httptest.NewTLSServer(http.FileServer(http.Dir(ts.MkAbs(args[0]))))
	ts.Defer(server.Close)
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	ts.Check(os.WriteFile(ts.MkAbs("certificate.pem"), certificate, 0o644))
	ts.Setenv("SSL_CERT_FILE", ts.MkAbs("certificate.pem"))
	ts.Setenv("URL", server.URL)
}

func cmdUseGo(ts *testscript.TestScript, _ bool, _ []string) {
	output, err := exec.Command("go", "env", "GOROOT", "GOCACHE", "GOMODCACHE", "GOFLAGS").Output()
	ts.Check(err)
	values := strings.Split(string(output), "\n")
	ts.Setenv("PATH", ts.Getenv("PATH")+":"+filepath.Join(values[0], "bin"))
	ts.Setenv("GOCACHE", values[1])
	ts.Setenv("GOMODCACHE", values[2])
	ts.Setenv("GOFLAGS", values[3])
	ts.Setenv("GOPROXY", "off")
	ts.Setenv("GOTOOLCHAIN", "local")
	ts.Setenv("GOTELEMETRY", "off")
}

// cmdZip takes NAME=FILE pairs, so that an archive can hold what no tool would put in one.
func cmdZip(ts *testscript.TestScript, _ bool, args []string) {
	var archive bytes.Buffer
	writer := zip.NewWriter(&archive)
	for _, pair := range args[1:] {
		name, file, _ := strings.Cut(pair, "=")
		entry, err := writer.CreateHeader(&zip.FileHeader{Name: name})
		ts.Check(err)
		_, err = io.WriteString(entry, ts.ReadFile(file))
		ts.Check(err)
	}
	ts.Check(errors.Join(writer.Close(), os.WriteFile(ts.MkAbs(args[0]), archive.Bytes(), 0o644)))
}
