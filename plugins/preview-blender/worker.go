package blender

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/flow/flow/sdk"
)

//go:embed worker/*.py
var scripts embed.FS

// A worker is a running Blender. Requests and replies have pipes of their own,
// because Blender prints to its standard output at any moment.
type worker struct {
	greeting
	hasGL bool

	cmd      *exec.Cmd
	dir      string   // for all that Blender writes, but the artifacts
	log      *os.File // what it has printed since the last request
	requests *os.File
	replies  *os.File
	decoder  *json.Decoder
	exited   chan struct{}
}

// startWorker returns a worker that is ready for a request.
func startWorker(ctx context.Context, settings sdk.Settings) (*worker, error) {
	w, err := launch(ctx, settings, "--try-gl")
	if err != nil {
		return nil, err
	}
	// Without OpenGL, Blender aborts as soon as it draws. So the first worker tries, and may die of it.
	if err := w.receive(ctx, &w.hasGL); err == nil {
		return w, nil
	}
	w.close()
	return launch(ctx, settings)
}

// launch starts Blender and waits for its greeting.
func launch(ctx context.Context, settings sdk.Settings, args ...string) (*worker, error) {
	dir, err := os.MkdirTemp(settings.TempDir, "blender-")
	if err != nil {
		return nil, err
	}
	w := &worker{dir: dir, cmd: command(settings, dir, args), exited: make(chan struct{})}
	if err = w.start(); err == nil {
		err = w.receive(ctx, &w.greeting)
	}
	if err != nil {
		w.close()
		return nil, fmt.Errorf("blender did not start: %w", err)
	}
	return w, nil
}

// program returns the blender on PATH, or else the one in macOS's application, which puts nothing there.
func program(settings sdk.Settings) string {
	const app = "Applications/Blender.app/Contents/MacOS/Blender"
	for _, name := range []string{"blender", "/" + app, filepath.Join("/", settings.Getenv("HOME"), app)} {
		if settings.Finds(name) {
			return name
		}
	}
	return "blender"
}

func command(settings sdk.Settings, dir string, scriptArgs []string) *exec.Cmd {
	// The worker outlives the call that starts it.
	cmd := settings.Command(context.Background(), program(settings),
		"--background", "--factory-startup", "--disable-autoexec", "-noaudio",
		"--python-exit-code", "1", "--python", filepath.Join(dir, "worker", "main.py"), "--")
	cmd.Args = append(cmd.Args, scriptArgs...)
	cmd.Args[0] = cmd.Path // Blender looks itself up by this name
	cmd.Dir = dir
	cmd.Env = append(cmd.Env,
		"TMPDIR="+dir, "TMP="+dir, "TEMP="+dir, "BLENDER_USER_RESOURCES="+dir,
		// A distribution's Blender adopts the first Python on PATH, and needs the distribution's own.
		"PATH=/usr/bin:"+settings.Getenv("PATH"),
	)
	return cmd
}

func (w *worker) start() (err error) {
	if err := os.CopyFS(w.dir, scripts); err != nil {
		return err
	}
	if w.log, err = os.OpenFile(filepath.Join(w.dir, "log"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600); err != nil {
		return err
	}
	var theirRequests, theirReplies *os.File
	if theirRequests, w.requests, err = os.Pipe(); err != nil {
		return err
	}
	defer theirRequests.Close()
	if w.replies, theirReplies, err = os.Pipe(); err != nil {
		return err
	}
	defer theirReplies.Close()
	w.decoder = json.NewDecoder(w.replies)

	w.cmd.Stdout, w.cmd.Stderr = w.log, w.log
	w.cmd.ExtraFiles = []*os.File{theirRequests, theirReplies}
	if err := w.cmd.Start(); err != nil {
		return err
	}
	go func() {
		_ = w.cmd.Wait() // ProcessState has the outcome
		close(w.exited)
	}()
	return nil
}

func (w *worker) running() bool {
	select {
	case <-w.exited:
		return false
	default:
		return true
	}
}

// render sends a request and follows its replies.
func (w *worker) render(ctx context.Context, r request) (result, error) {
	var savedBy release
	fail := func(step string, err error) (result, error) {
		// A file from a newer Blender is not refused beforehand, because many of them do open.
		if savedBy > w.Release && ctx.Err() == nil {
			newer := fmt.Sprintf("it was saved by Blender %s, which is newer than this Blender %s: install %[1]s or later",
				savedBy, w.Version)
			if !w.running() {
				err = fmt.Errorf("%s (%w)", newer, err)
			} else if step == "open" {
				err = errors.New(newer) // Blender's own words would call it damaged
			}
		}
		return result{}, fmt.Errorf("cannot %s %s: %w", step, r.Project, err)
	}

	if err := w.log.Truncate(0); err != nil {
		return result{}, err
	}
	if err := json.NewEncoder(w.requests).Encode(r); err != nil {
		return fail("open", w.crashed())
	}
	if err := w.receive(ctx, &savedBy); err != nil {
		return fail("open", err)
	}
	if err := w.receive(ctx, &struct{}{}); err != nil {
		return fail("open", err)
	}
	var made result
	if err := w.receive(ctx, &made); err != nil {
		return fail("render", err)
	}
	return made, nil
}

// receive decodes the next reply into value. If ctx ends first, so does the worker.
func (w *worker) receive(ctx context.Context, value any) error {
	keep := context.AfterFunc(ctx, func() { _ = w.replies.Close() })
	var r reply
	err := w.decoder.Decode(&r)
	switch {
	case !keep():
		w.kill()
		return ctx.Err()
	case err != nil:
		return w.crashed()
	case r.Error != "":
		return &projectError{r.Error, r.Dependencies}
	}
	return json.Unmarshal(r.Value, value)
}

// crashed says how Blender ended, once one of its pipes has broken.
func (w *worker) crashed() error {
	w.kill()
	printed, _ := os.ReadFile(w.log.Name())
	var lines []string
	for line := range strings.Lines(string(printed)) {
		// Leave out progress, and the name of a crash report that is about to be removed.
		if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, "Fra:") &&
			!strings.HasSuffix(line, ".crash.txt") {
			lines = append(lines, line)
		}
	}
	if len(lines) == 0 {
		return fmt.Errorf("blender crashed with %s", w.cmd.ProcessState)
	}
	last := strings.Join(lines[max(0, len(lines)-3):], " | ")
	return fmt.Errorf("blender crashed with %s, after printing: %.600s", w.cmd.ProcessState, last)
}

// kill loses nothing, since Blender holds no work that is to be saved.
func (w *worker) kill() {
	if w.cmd.Process != nil {
		_ = w.cmd.Process.Kill()
		<-w.exited
	}
}

// close also suits a worker that has only half started.
func (w *worker) close() {
	w.kill()
	for _, file := range []*os.File{w.requests, w.replies, w.log} {
		_ = file.Close()
	}
	_ = os.RemoveAll(w.dir)
}
