package notify

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/engine/redact"
	"github.com/flow/flow/internal/plainjson"
	"github.com/flow/flow/internal/proc"
	"github.com/flow/flow/internal/runview"
	"github.com/flow/flow/internal/tail"
	"github.com/flow/flow/internal/words"
)

const (
	timeout = 10 * time.Second
	// failureFile is in the run's folder. The journal cannot take its place, since that is closed at the run's end.
	failureFile = "notify-error.txt"
)

// A command is a person's own shell command. What a run says reaches it only as data.
type command struct {
	script     string
	executable string   // flow, for the keeper
	secrets    []string // the names of the variables that the run declares as secret
	used       bool
}

// Failure says why a notification about the run in a folder has failed, in the latest launch that sent any.
// It is empty if none has.
func Failure(folder string) string {
	if folder == "" {
		return ""
	}
	text, _ := os.ReadFile(filepath.Join(folder, failureFile)) // usually there is none
	return strings.TrimSpace(string(text))
}

// send runs the command, and records why if that fails.
func (c *command) send(s event.Summary) {
	path := filepath.Join(s.Folder, failureFile)
	if !c.used {
		c.used = true
		os.Remove(path) // it is about an earlier launch's command
	}
	if err := c.try(s); err != nil && os.WriteFile(path, []byte(err.Error()+"\n"), 0o600) != nil {
		fmt.Fprintln(os.Stderr, words.Clean(err.Error())) // which is all that is left if the disk is full
	}
}

// try runs the command, and returns an error that can be shown and stored.
func (c *command) try(s event.Summary) error {
	if err := c.run(s); err != nil {
		return fmt.Errorf("the notify command failed for the status %s: %s", s.Status, c.redacted(err.Error()))
	}
	return nil
}

func (c *command) run(s event.Summary) error {
	document, err := plainjson.Document(s, "")
	if err != nil {
		return err
	}
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	// It has an owner of its own, or a resume would end it as a leftover of the run.
	pool := proc.NewPool(c.executable, "notify "+s.ID)
	defer pool.Close()
	ctx, cancel := context.WithTimeoutCause(context.Background(), timeout,
		fmt.Errorf("it was stopped after %s", words.Duration(timeout)))
	defer cancel()
	env := append(os.Environ(), "FLOW_RUN_ID="+s.ID, "FLOW_STATUS="+string(s.Status), "FLOW_MESSAGE="+message(s))
	if s.Folder != "" {
		env = append(env, "FLOW_RUNS_DIR="+filepath.Dir(s.Folder))
	}
	stderr := &tail.Buffer{Size: 64 << 10}
	exit, err := pool.Run(ctx, proc.Command{
		Args: []string{"/bin/sh", "-c", c.script}, Dir: dir, Env: env,
		Stdin: bytes.NewReader(document), Stdout: io.Discard, Stderr: stderr,
	})
	if err != nil || exit.Code == 0 {
		return err
	}
	// Redaction comes before the cut, which could leave a part of a secret.
	lines := strings.Split(strings.TrimSpace(c.redacted(stderr.String())), "\n")
	last := strings.Join(lines[max(0, len(lines)-3):], "\n")
	return errors.New(strings.TrimSuffix(fmt.Sprintf("exit code %d: %.500s", exit.Code, last), ": "))
}

func (c *command) redacted(text string) string {
	secrets := redact.InEnvironment(append(os.Environ(), Variable+"="+c.script))
	for _, name := range c.secrets {
		if value := os.Getenv(name); value != "" {
			secrets = append(secrets, redact.Secret{Name: name, Value: value})
		}
	}
	return redact.New(secrets...).Text(text)
}

// message says in one line how a run stands. It starts with a fixed word, so that no program takes it for an option.
func message(s event.Summary) string {
	standing := runview.StandingOf(s)
	text, detail := fmt.Sprintf("Run %s of %s: %s", s.ID, s.Workflow, standing.Text), cmp.Or(s.Error, standing.Reason)
	if s.Question != nil {
		detail, _ = s.Question.Text.Text()
	}
	if firstLine, _, _ := strings.Cut(strings.TrimSpace(detail), "\n"); firstLine != "" {
		text += fmt.Sprintf(": %.200s", firstLine)
	}
	return words.Clean(text)
}
