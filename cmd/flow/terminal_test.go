package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
	"github.com/rivo/uniseg"

	"github.com/flow/flow/internal/testing/flowtest"
)

// onTerminal returns all that flow writes to a terminal of 40 columns, and its exit code.
// The dialogue is by turns what to wait for and what to type.
func onTerminal(t *testing.T, env, dialogue []string, args ...string) (string, int) {
	t.Helper()
	return onTerminalIn(t, t.TempDir(), env, dialogue, args...)
}

func onTerminalIn(t *testing.T, dir string, env, dialogue []string, args ...string) (string, int) {
	t.Helper()
	cmd := exec.Command("flow", args...)
	cmd.Dir = dir
	cmd.Env = append([]string{"HOME=" + t.TempDir(), "PATH=/usr/bin:/bin", "TERM=xterm"}, env...)
	return converse(t, cmd, dialogue)
}

func converse(t *testing.T, cmd *exec.Cmd, dialogue []string) (string, int) {
	t.Helper()
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 24, Cols: 40})
	if err != nil {
		t.Fatal(err)
	}
	defer terminal.Close()
	defer time.AfterFunc(time.Minute, func() { _ = cmd.Process.Kill() }).Stop() // so that a test shows where it hung
	var screen string
	for buffer, seen := make([]byte, 4<<10), 0; ; {
		n, err := terminal.Read(buffer)
		if err != nil {
			return screen, codeOf(cmd.Wait())
		}
		if screen += string(buffer[:n]); len(dialogue) > 0 && strings.Contains(screen[seen:], dialogue[0]) {
			_, _ = terminal.WriteString(dialogue[1])
			seen, dialogue = len(screen), dialogue[2:]
		}
	}
}

func TestTerminalView(t *testing.T) {
	t.Parallel()
	tour, _ := filepath.Abs("../../workflows/tour.hcl")
	screen, _ := onTerminal(t, nil, nil, "run", tour)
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
	screen, code := onTerminal(t, []string{"NO_COLOR=1"}, nil, "run", tour)
	if code != 0 || strings.Contains(screen, "\x1b") {
		t.Errorf("with NO_COLOR there are escape sequences: %q", screen)
	}
}

func TestTypingDoesNotMoveTheRedrawnLines(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	err := os.WriteFile(filepath.Join(dir, "w.hcl"), []byte(`workflow "w" {}
code "work" { run = ["sleep", "1"] }
gate "person" { ask = "Good?" }
code "more" { run = ["sleep", "0.5"] }`), 0o644)
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command("sh", "-c", "flow run w.hcl && stty -a")
	cmd.Dir, cmd.Env = dir, []string{"HOME=" + t.TempDir(), "PATH=" + os.Getenv("PATH"), "TERM=xterm"}
	screen, code := converse(t, cmd, []string{"\x1b[1mwork", "typed\n\n", "[l]ater:", "yEs\n"})
	if strings.Contains(screen, "typed") {
		t.Errorf("what was typed during a stage has moved the cursor:\n%q", screen)
	}
	if code != 0 || !strings.Contains(screen, "yEs") || !regexp.MustCompile(`\secho\s`).MatchString(screen) {
		t.Errorf("the echo is not back for the question and the shell (exit code %d):\n%q", code, screen)
	}
}

func TestAGateAsksOnATerminal(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "ask.hcl")
	err := os.WriteFile(path, []byte(`workflow "ask" { present = "heard: ${data.heard}" }
data "heard" {}
code "draft" {
  run = ["sleep", "1"]
  set = { heard = self.feedback }
}
gate "person" {
  ask     = "Is draft ${self.visit} good?"
  back_to = "draft"
  max     = 1
}`), 0o644)
	if err != nil {
		t.Fatal(err)
	}
	const question = "[l]ater:"
	for name, test := range map[string]struct {
		dialogue []string
		code     int
		want     string
	}{
		"reject, then approve": {
			[]string{question, "what?\n", question, "n\n", "change?", "two\nlines\n", question, "y\n"},
			0, "heard: two\r\nlines",
		},
		"typed ahead": {[]string{"run ", "y\n", question, "l\n"}, 3, "flow approve"},
		"half typed":  {[]string{"run ", "y", question, "\n", question, "l\n"}, 3, "flow approve"},
		"later":       {[]string{question, "l\n"}, 3, "flow approve"},
		"Ctrl-D":      {[]string{question, "\x04"}, 3, "flow approve"},
		"Ctrl-C":      {[]string{question, "\x03"}, 130, "flow resume"},
	} {
		screen, code := onTerminal(t, nil, test.dialogue, "run", path)
		if code != test.code || !strings.Contains(screen, "Is draft 1 good?") || !strings.Contains(screen, test.want) {
			t.Errorf("%s: exit code %d\n%s", name, code, screen)
		}
	}
}

func TestARejectionThatFailsTheRunSaysSo(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "ask.hcl")
	if err := os.WriteFile(path, []byte("workflow \"ask\" {}\ngate \"person\" { ask = \"Good?\" }"), 0o644); err != nil {
		t.Fatal(err)
	}
	screen, code := onTerminal(t, nil, []string{"[l]ater:", "n\n", "?", "Not now.\n"}, "run", path)
	if code != 1 || !strings.Contains(screen, "This fails the run. Why?") {
		t.Errorf("exit code %d\n%s", code, screen)
	}
}

func TestAQuestionPagesTheDiff(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "ask.hcl")
	err := os.WriteFile(path, []byte(`workflow "ask" {}
code "draft" { script = "printf '\\tone\\r\\n\\033[31m\\033[2Jtwo\\n' > a.txt; seq 99 > b.txt" }
gate "person" { ask = "Good?" }`), 0o644)
	if err != nil {
		t.Fatal(err)
	}
	const question = "[d]iff, [l]ater:"
	const patch = "\x1b[32m+\tone\\r\x1b[0m\r\n\x1b[32m+\\x1b[31m\\x1b[2Jtwo\x1b[0m\r\n"
	const lingering = `sleep 600 >/dev/null 2>&1 & echo "child $!."; `
	const stuck = `sh -c 'echo ready; exec sleep 600'`
	for name, test := range map[string]struct {
		pager string
		keys  []string
		code  int
		want  string
	}{
		"less":             {"", []string{"two", "q", question, "y\n"}, 0, `one\r`},
		"the user's pager": {lingering + "cat", []string{question, "y\n"}, 0, patch},
		"a missing pager":  {"no-such-pager", []string{question, "y\n"}, 0, patch},
		"Ctrl-C":           {lingering + stuck, []string{"ready", "\x03", question, "y\n"}, 0, ""},
		"Ctrl-Z":           {"echo ready; sleep 1", []string{"ready", "\x1a", question, "y\n"}, 0, ""},
		"Ctrl-C after it":  {"cat", []string{question, "\x03"}, 130, patch},
		"flow is ended":    {lingering + "kill $PPID; sleep 600", nil, 143, "flow resume"},
	} {
		t.Run(name, func(t *testing.T) {
			if _, err := exec.LookPath("less"); err != nil && test.pager == "" {
				t.Skip("less is not installed")
			}
			dir, env := t.TempDir(), []string{"PAGER=" + test.pager, "FLOW_RUNS_DIR=" + t.TempDir()}
			if err := exec.Command("git", "init", "-q", dir).Run(); err != nil {
				t.Fatal(err)
			}
			screen, code := onTerminalIn(t, dir, env, append([]string{question, "d\n"}, test.keys...), "run", path)
			before, _, _ := strings.Cut(screen, question)
			if code != test.code || !strings.Contains(before, "2 files changed") || !strings.Contains(screen, test.want) {
				t.Errorf("exit code %d\n%q", code, screen)
			}
			if child := regexp.MustCompile(`child (\d+)\.`).FindStringSubmatch(screen); child != nil {
				ended := func() bool {
					state, _ := exec.Command("ps", "-o", "stat=", "-p", child[1]).Output()
					return len(state) == 0 || state[0] == 'Z'
				}
				if !flowtest.Eventually(ended) {
					t.Error("the pager has left a process behind")
				}
			}
			if screen, _ := onTerminalIn(t, dir, env, nil, "diff", "last"); !strings.Contains(screen, patch) {
				t.Errorf("flow diff shows %q", screen)
			}
		})
	}
}
