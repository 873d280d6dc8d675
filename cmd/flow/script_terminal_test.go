package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/creack/pty"
	"github.com/rogpeppe/go-internal/testscript"
)

// undrawn matches escape sequences, frames and spaces. A full-screen program moves the cursor in place of a space.
var undrawn = regexp.MustCompile(`\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\a\x1b]*(\a|\x1b\\)|[^!-~]`)

// cmdConverse is a person at an agent's own program. It prints what was drawn, without spaces.
func cmdConverse(ts *testscript.TestScript, _ bool, args []string) {
	var dialogue []string
	ts.Check(json.Unmarshal([]byte(ts.ReadFile(args[1])), &dialogue))
	cmd := commandIn(ts, args[2:])
	cmd.Env = append(cmd.Env, "TERM=xterm-256color")
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 50, Cols: 200})
	ts.Check(err)
	defer terminal.Close()
	defer time.AfterFunc(2*time.Minute, func() { _ = cmd.Process.Kill() }).Stop() // so that a test shows where it hung
	var screen []byte
	for buffer, seen := make([]byte, 64<<10), 0; ; {
		n, err := terminal.Read(buffer)
		if err != nil {
			break
		}
		if screen = append(screen, buffer[:n]...); bytes.Contains(buffer[:n], []byte("\x1b[6n")) {
			_, _ = terminal.WriteString("\x1b[1;1R") // where the cursor is
		}
		drawn := undrawn.ReplaceAllString(string(screen[seen:]), "")
		if len(dialogue) > 0 && strings.Contains(drawn, undrawn.ReplaceAllString(dialogue[0], "")) {
			_, _ = terminal.WriteString(dialogue[1])
			seen, dialogue = len(screen), dialogue[2:]
		}
	}
	fmt.Fprintln(ts.Stdout(), undrawn.ReplaceAllString(string(screen), ""))
	if wantCode(ts, args[0], cmd.Wait()); len(dialogue) > 0 {
		ts.Fatalf("the program never showed %q", dialogue[0])
	}
}
