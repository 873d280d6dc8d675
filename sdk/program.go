package sdk

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"
	"time"
)

// A Program says how to start a tool, and how to end it. Only Name is required.
type Program struct {
	Name string
	Args []string

	// Unset lists the variables that the tool must not get from flow or from [Settings.Env], such as those
	// that describe an agent which has started flow. Env holds entries NAME=VALUE, which are added after that.
	Unset NamePatterns
	Env   []string

	// ExitLimit is how long the tool has to exit once its input is closed, by default a second. It then
	// gets StopSignal, by default SIGTERM, and is killed after StopLimit, by default three seconds.
	ExitLimit  time.Duration
	StopSignal os.Signal
	StopLimit  time.Duration
}

// Command is [Settings.Command] for this program. It suits a run that only prints; otherwise see [Settings.Start].
func (p Program) Command(ctx context.Context, settings Settings) *exec.Cmd {
	cmd := settings.Command(ctx, p.Name, p.Args...)
	cmd.Env = append(slices.DeleteFunc(cmd.Env, p.Unset.Match), p.Env...)
	cmd.WaitDelay = cmp.Or(p.StopLimit, cmd.WaitDelay)
	if p.StopSignal != nil {
		cmd.Cancel = func() error { return cmd.Process.Signal(p.StopSignal) }
	}
	return cmd
}

// NamePatterns are names of environment variables, in which "*" stands for any text.
type NamePatterns []string

// Match reports whether a variable is among them. It takes a name, or NAME=VALUE.
func (patterns NamePatterns) Match(variable string) bool {
	name, _, _ := strings.Cut(variable, "=")
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matches, _ := path.Match(pattern, name)
		return matches
	})
}
