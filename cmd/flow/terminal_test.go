package main

import (
	"io"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/creack/pty"
	"github.com/rivo/uniseg"
)

// onTerminal returns all that a program writes to a terminal of 40 columns.
func onTerminal(t *testing.T, env []string, args ...string) string {
	t.Helper()
	cmd := exec.Command("flow", args...)
	cmd.Dir = t.TempDir()
	cmd.Env = append([]string{"HOME=" + t.TempDir(), "PATH=/usr/bin:/bin", "TERM=xterm"}, env...)
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 24, Cols: 40})
	if err != nil {
		t.Fatal(err)
	}
	defer terminal.Close()
	screen, _ := io.ReadAll(terminal) // Linux ends it with an error
	if err := cmd.Wait(); err != nil {
		t.Fatalf("%v\n%s", err, screen)
	}
	return string(screen)
}

func TestTerminalView(t *testing.T) {
	t.Parallel()
	tour, _ := filepath.Abs("../../workflows/tour.hcl")
	screen := onTerminal(t, nil, "run", tour)
	text := regexp.MustCompile(`\x1b\[[0-9;]*[A-Za-z]|\r`).ReplaceAllString(screen, "")
	for _, want := range []string{`[⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏] write  \d+s · correction 1 of 3`, `\d+s · Write 2/2`, `✓ tour succeeded`} {
		if !regexp.MustCompile(want).MatchString(text) {
			t.Errorf("nothing matches %s in\n%s", want, text)
		}
	}
	progress, _, _ := strings.Cut(text, "✓ tour succeeded")
	for line := range strings.SplitSeq(progress, "\n") {
		if uniseg.StringWidth(line) > 40 {
			t.Errorf("%q is wider than the terminal", line)
		}
	}
	if screen := onTerminal(t, []string{"NO_COLOR=1"}, "run", tour); strings.Contains(screen, "\x1b") {
		t.Errorf("with NO_COLOR there are escape sequences: %q", screen)
	}
}
