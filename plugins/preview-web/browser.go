package web

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/flow/flow/plugins/preview-web/internal/devtools"
	"github.com/flow/flow/sdk"
)

var (
	errNoBrowser = errors.New("neither Chromium nor Chrome is on PATH")
	errNoSandbox = errors.New("the browser cannot make its sandbox here")
)

const sandboxRemedy = "install its helper (apt-get install chromium-sandbox), or allow unprivileged user namespaces"

// A browser is a running Chromium or Chrome.
type browser struct {
	devtools.Session
	version string

	cmd               *exec.Cmd
	dir               string // for all that it writes
	commands, replies *os.File
}

func findBrowser(settings sdk.Settings) (string, error) {
	names := []string{"chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome"}
	if runtime.GOOS == "darwin" {
		for _, folder := range []string{"/", settings.Getenv("HOME")} {
			for _, app := range []string{"Chromium", "Google Chrome"} {
				names = append(names, filepath.Join(folder, "Applications", app+".app", "Contents", "MacOS", app))
			}
		}
	}
	if i := slices.IndexFunc(names, settings.Finds); i >= 0 {
		return names[i], nil
	}
	return "", errNoBrowser
}

// startBrowser returns a browser that answers commands.
func startBrowser(ctx context.Context, settings sdk.Settings) (*browser, error) {
	program, err := findBrowser(settings)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(settings.TempDir, "browser-")
	if err != nil {
		return nil, err
	}
	b := &browser{dir: dir, cmd: command(settings, program, dir)}
	if err = b.start(); err == nil {
		err = b.greet(ctx)
	}
	if err != nil {
		b.close()
		return nil, fmt.Errorf("%s did not start: %w", filepath.Base(program), err)
	}
	return b, nil
}

func command(settings sdk.Settings, program, dir string) *exec.Cmd {
	// The browser outlives the call that starts it.
	cmd := settings.Command(context.Background(), program,
		"--headless=new", "--remote-debugging-pipe", "--user-data-dir="+filepath.Join(dir, "profile"),
		"--no-startup-window", "--no-first-run", "--disable-extensions", "--disable-default-apps", "--mute-audio",
		// It asks nothing of the network or the keychain on its own account.
		"--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-breakpad",
		"--disable-domain-reliability", "--no-pings", "--password-store=basic", "--use-mock-keychain",
		"--disable-features=Translate,MediaRouter,OptimizationHints,AutofillServerCommunication,NetworkTimeServiceQuerying,"+
			"WebUIOmniboxPopup,WebUIOmniboxAimPopup", // for an address bar that nobody sees, these double the work
		// A request for a project's file that escapes interception must not reach whoever has port 80.
		"--host-resolver-rules=MAP "+fileHost+" ~NOTFOUND",
		// The pictures are alike on every machine. Without a mouse, a desktop would not match (hover: hover).
		"--hide-scrollbars", "--force-color-profile=srgb", "--disable-lcd-text",
		"--blink-settings=primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4",
	)
	if os.Geteuid() == 0 {
		cmd.Args = append(cmd.Args, "--no-sandbox") // it refuses to start as root with one
	}
	cmd.Dir = dir
	// TMPDIR is relative because the browser puts a socket there, whose path has to be short.
	cmd.Env = append(cmd.Env, "TMPDIR=.", "CHROME_CONFIG_HOME="+dir, "XDG_CACHE_HOME="+dir)
	return cmd
}

func (b *browser) logPath() string { return filepath.Join(b.dir, "log") }

func (b *browser) start() error {
	log, err := os.Create(b.logPath())
	if err != nil {
		return err
	}
	defer log.Close()
	var theirCommands, theirReplies *os.File
	if theirCommands, b.commands, err = os.Pipe(); err != nil {
		return err
	}
	defer theirCommands.Close()
	if b.replies, theirReplies, err = os.Pipe(); err != nil {
		return err
	}
	defer theirReplies.Close()

	b.cmd.Stdout, b.cmd.Stderr = log, log
	b.cmd.ExtraFiles = []*os.File{theirCommands, theirReplies}
	b.Session = devtools.Connect(b.commands, b.replies)
	return b.cmd.Start()
}

// greet learns the browser's version, and has it ask before each request of any page, frame or worker.
func (b *browser) greet(ctx context.Context) error {
	version, err := devtools.GetVersion.Call(ctx, b.Session, devtools.None{})
	if errors.Is(err, devtools.ErrClosed) {
		return b.lastWords()
	} else if err != nil {
		return err
	}
	b.version = regexp.MustCompile(`\d+\.\d+\.\d+`).FindString(version.Product)
	return devtools.EnableFetch.Do(ctx, b.Session, devtools.Interception{HandleAuthRequests: true})
}

// lastWords says why a browser has ended.
func (b *browser) lastWords() error {
	printed, _ := os.ReadFile(b.logPath())
	if strings.Contains(string(printed), "No usable sandbox") {
		return errNoSandbox
	}
	lines := strings.Split(strings.TrimSpace(string(printed)), "\n")
	return fmt.Errorf("it ended after printing: %.600s", strings.Join(lines[max(0, len(lines)-3):], " | "))
}

func (b *browser) running() bool {
	select {
	case <-b.Closed():
		return false
	default:
		return true
	}
}

// close also suits a browser that has only half started.
func (b *browser) close() {
	if b.cmd.Process != nil {
		// Asked like this, it ends its helpers first, which would otherwise go on writing to its folder.
		_ = b.cmd.Process.Signal(syscall.SIGTERM)
		stuck := time.AfterFunc(b.cmd.WaitDelay, func() { _ = b.cmd.Process.Kill() })
		_ = b.cmd.Wait()
		stuck.Stop()
	}
	_, _ = b.commands.Close(), b.replies.Close()
	_ = os.RemoveAll(b.dir)
}
