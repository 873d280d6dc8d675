// Package launch starts a plugin through go-plugin, under a keeper, and talks to it.
package launch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"github.com/hashicorp/go-plugin/runner"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/flow/flow/internal/fault"
	"github.com/flow/flow/internal/proc"
	"github.com/flow/flow/internal/proc/sandbox"
	"github.com/flow/flow/internal/proc/wrapper"
	"github.com/flow/flow/sdk/proto"
)

// The flow executable serves its bundled plugin NAME when its arguments are
// BundledCommand and NAME. If it has none of that name, it says on stderr which
// it has, and exits with NotBundledCode.
const (
	BundledCommand = "__plugin"
	NotBundledCode = 64
)

const startTimeout = 15 * time.Second

// A Program is how a plugin is started.
type Program struct {
	Name string
	Args []string
	// Confinement, unless nil, holds the plugin and all that it starts. Its TempDir is not used.
	Confinement *proc.Confinement
}

// A Plugin is a running plugin process. It must be closed.
type Plugin struct {
	name    string
	client  *plugin.Client
	process *keptProcess
	conn    *grpc.ClientConn
	tempDir string
}

// An ExitError is a plugin that exited before its handshake.
type ExitError struct {
	Name   string
	Code   int
	Stderr string
}

func (e *ExitError) Error() string {
	return fmt.Sprintf("plugin %s exited with code %d as it started; check that it is a flow plugin%s",
		e.Name, e.Code, detail(e.Stderr))
}

// Start launches a plugin with the environment env and waits for its handshake.
func Start(ctx context.Context, pool *proc.Pool, program Program, env []string) (*Plugin, error) {
	tempDir, err := pool.MkdirTemp(SocketRoot())
	if err != nil && socketsForbidden() { // Its keeper needs one too.
		return nil, fault.Mark(fmt.Errorf("plugin %s cannot start: %w", program.Name, ErrSandboxed))
	} else if err != nil {
		return nil, fault.Mark(fmt.Errorf("plugin %s needs a temporary folder: %w", program.Name, err))
	}
	p := &Plugin{name: program.Name, tempDir: tempDir}
	err = os.Mkdir(p.scratchDir(), 0o700)
	if program.Confinement != nil && err == nil {
		env, err = append(slices.Clip(env), "TMPDIR="+p.CommandsTempDir()), os.Mkdir(p.CommandsTempDir(), 0o700)
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(tempDir))
	}
	command := proc.Command{Args: program.Args, Dir: "/", TempDir: tempDir, Confinement: program.Confinement}
	p.process = newKeptProcess(pool, command)
	p.client = plugin.NewClient(&plugin.ClientConfig{
		HandshakeConfig: plugin.HandshakeConfig{
			ProtocolVersion:  proto.Version,
			MagicCookieKey:   proto.CookieKey,
			MagicCookieValue: proto.CookieValue,
		},
		Plugins:          plugin.PluginSet{},
		AllowedProtocols: []plugin.Protocol{plugin.ProtocolGRPC},
		SkipHostEnv:      true,
		StartTimeout:     math.MaxInt64, // Its timer would run on during a suspension.
		UnixSocketConfig: &plugin.UnixSocketConfig{TempDir: tempDir},
		Logger:           hclog.NewNullLogger(),
		SyncStdout:       &p.process.stderr,
		SyncStderr:       &p.process.stderr,
		RunnerFunc: func(_ hclog.Logger, handshake *exec.Cmd, _ string) (runner.Runner, error) {
			p.process.command.Env = append(withoutHandshake(env), handshake.Env...)
			return p.process, nil
		},
	})

	greeting, cancel := proc.WithAwakeTimeout(ctx, startTimeout, fmt.Errorf("timeout after %v", startTimeout))
	defer cancel()
	inTime := context.AfterFunc(greeting, p.process.kill)
	client, err := p.client.Client()
	if !inTime() {
		err = context.Cause(greeting)
	}
	if err != nil {
		p.Close()
		return nil, cmp.Or(context.Cause(ctx), fault.Mark(p.startError(err)))
	}
	p.conn = client.(*plugin.GRPCClient).Conn
	return p, nil
}

// scratchDir is the plugin's own part of its temporary folder.
func (p *Plugin) scratchDir() string { return filepath.Join(p.tempDir, "tmp") }

// CommandsTempDir is the TMPDIR of a confined plugin. It is the only part of
// the plugin's temporary folder that an agent's commands need, and its name is short since they make sockets there.
func (p *Plugin) CommandsTempDir() string { return filepath.Join(p.tempDir, "t") }

// WriteWrapper returns a program that runs commands under a policy. It lasts as long as the plugin.
func (p *Plugin) WriteWrapper(policy *sandbox.Policy, executable string) (string, error) {
	return wrapper.Write(policy, p.tempDir, executable)
}

// ProvideFlow returns a path by which the plugin's tool can start flow, and which nobody
// can replace from inside the writable folders. It lasts as long as the plugin.
func (p *Plugin) ProvideFlow(writable []string, executable string) (string, error) {
	link := filepath.Join(p.tempDir, "flow")
	return link, wrapper.Provide(writable, executable, link)
}

// Exited says whether the plugin's process has ended.
func (p *Plugin) Exited() bool { return p.client.Exited() }

// SocketRoot is TMPDIR, unless that would make the socket's path too long to bind.
func SocketRoot() string {
	const longest = 40 // This leaves room for three random names in the 104 bytes of sun_path.
	if dir := os.TempDir(); len(dir) <= longest && filepath.IsAbs(dir) {
		return dir
	}
	return "/tmp"
}

func withoutHandshake(env []string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(proto.HandshakeVariables(), name)
	})
}

// Close ends the plugin and all that it started, and returns how many processes it had left.
func (p *Plugin) Close() int {
	// go-plugin's Kill can block for as long as the plugin is stuck.
	stuck := time.AfterFunc(proc.StopGrace, p.process.kill)
	defer stuck.Stop()
	p.client.Kill()
	_ = os.RemoveAll(p.tempDir) // The keeper has done this already, unless the plugin never started.
	return p.process.exit.Leftovers
}

// Survivors returns an error if Close could not end all of the plugin's processes, or put back what they changed.
func (p *Plugin) Survivors() error { return proc.SurvivorsIn(p.process.err) }

// ErrSandboxed says that no plugin can start where this process runs.
var ErrSandboxed = errors.New("flow is running in a sandbox that forbids the Unix socket by which it talks to a plugin")

// socketsForbidden tries what a plugin and flow do to meet. The agents' CLIs forbid it to their commands.
func socketsForbidden() bool {
	dir, err := os.MkdirTemp(SocketRoot(), "flow-")
	if err != nil { // A sandbox closes /tmp, and the TMPDIR that it gives instead can be too long for a socket.
		return SocketRoot() == "/tmp" && (errors.Is(err, syscall.EROFS) || errors.Is(err, os.ErrPermission))
	}
	defer os.RemoveAll(dir)
	listener, err := net.Listen("unix", filepath.Join(dir, "probe"))
	if err != nil {
		return errors.Is(err, os.ErrPermission)
	}
	defer listener.Close()
	conn, err := net.Dial("unix", listener.Addr().String())
	if err == nil {
		conn.Close()
	}
	return errors.Is(err, os.ErrPermission)
}

func (p *Plugin) startError(err error) error {
	const killed = 128 + int(syscall.SIGKILL)
	switch process := p.process; {
	case socketsForbidden():
		return fmt.Errorf("plugin %s cannot start: %w", p.name, ErrSandboxed)
	case process.err != nil:
		return fmt.Errorf("plugin %s: %w", p.name, process.err)
	case process.exit.Code != killed && process.exit.Code != 0:
		return &ExitError{Name: p.name, Code: process.exit.Code, Stderr: process.stderr.String()}
	}
	reason, _, _ := strings.Cut(err.Error(), "\n")
	return fmt.Errorf("plugin %s did not complete the handshake for plugin protocol %d; check that it is a flow plugin, "+
		"that it was built for this version of flow, and that it prints nothing as it starts: %.300s%s",
		p.name, proto.Version, reason, detail(p.process.stderr.String()))
}

// explain turns a transport error into a sentence that names the plugin.
func (p *Plugin) explain(ctx context.Context, err error) error {
	switch s := status.Convert(err); {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case s.Code() == codes.Unavailable:
		p.Close() // A panic's trace arrives after the connection has broken.
		return fmt.Errorf("%w%s", p.fault(fmt.Sprint("died with exit code ", p.process.exit.Code)), detail(p.Log()))
	default:
		return fmt.Errorf("plugin %s: %.2000s", p.name, s.Message())
	}
}

// fault blames the plugin itself, rather than its tool.
func (p *Plugin) fault(what string) error {
	return fault.Mark(fmt.Errorf("plugin %s %s; if that happens again, upgrade it or tell its author", p.name, what))
}

// Log returns the end of what the plugin has printed.
func (p *Plugin) Log() string { return p.process.stderr.String() }

// detail returns the lines of a plugin's log that tell most: the start of a Go panic, or else the last.
func detail(log string) string {
	const most, longest = 12, 300
	lines := strings.Split(log, "\n")
	start := slices.IndexFunc(lines, func(line string) bool {
		return strings.HasPrefix(line, "panic: ") || strings.HasPrefix(line, "fatal error: ")
	})
	if start < 0 {
		start = max(0, len(lines)-most)
	}
	var text strings.Builder
	for _, line := range lines[start:min(len(lines), start+most)] {
		if len(line) > longest {
			line = line[:strings.LastIndexByte(line[:longest], ' ')+1] + "…" // A secret must not be cut in two.
		}
		text.WriteString("\n" + line)
	}
	return strings.TrimRight(text.String(), "\n")
}
