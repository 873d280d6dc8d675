package conformance

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/flow/flow/internal/plugin/launch"
	"github.com/flow/flow/sdk"
)

// A transcript is what came of one call.
type transcript struct {
	dir     string
	answer  *sdk.Answer
	failure *sdk.Failure

	endings, afterEnding int
	stopped              bool // before it had ended

	usedTool    bool
	signsOfLife int // since it first did

	conversation     string
	outputTokens     int64
	costUSD          float64
	priced, unpriced bool
}

func (t *transcript) String() string {
	switch {
	case t.answer != nil:
		return fmt.Sprintf("answered %.200q", t.answer.Text)
	case t.failure != nil:
		return fmt.Sprintf("failed as %s: %.500s", t.failure.Kind, t.failure.Message)
	}
	return "sent neither an answer nor a failure"
}

// says wants an answer with all these words in it, unless the call has already failed with err.
func (t *transcript) says(err error, words ...string) error {
	if err == nil && t.answer == nil {
		err = fmt.Errorf("it %s", t)
	}
	for _, word := range words {
		if err == nil && !strings.Contains(strings.ToLower(t.answer.Text), word) {
			err = fmt.Errorf("the answer should hold %q; it %s", word, t)
		}
	}
	return err
}

// next makes a request continue the call's conversation.
func (t *transcript) next(r *sdk.Request) error {
	r.Dir, r.Conversation = t.dir, t.conversation
	return nil
}

func (t *transcript) add(message launch.Message) {
	switch {
	case t.endings > 0 && message.Event != nil:
		t.afterEnding++
	case message.Event == nil:
		if t.endings++; t.endings == 1 {
			t.answer, t.failure = message.Answer, message.Failure
		}
	}
	switch e := message.Event.(type) {
	case sdk.ToolUse:
		t.usedTool = true
	case sdk.Alive:
		if t.usedTool {
			t.signsOfLife++
		}
	case sdk.Conversation:
		t.conversation = e.State
	case sdk.Usage:
		t.conversation = cmp.Or(e.Conversation, t.conversation)
		t.outputTokens += e.OutputTokens
		t.costUSD += *cmp.Or(e.CostUSD, new(0.0))
		t.unpriced = t.unpriced || e.CostUSD == nil
		t.priced = !t.unpriced
	}
}

// call makes one in a process of its own, with a request that adjust may change.
func (s *subject) call(ctx context.Context, prompt string, adjust func(*sdk.Request) error) (*transcript, error) {
	return s.converse(ctx, prompt, adjust, nil)
}

// allowWriting gives a request what flow adds under write access. The suite's wrapper only starts its command.
func (s *subject) allowWriting(request *sdk.Request) error {
	request.Writable = []string{request.Dir, request.FilesDir, os.TempDir()}
	if !s.description.Capabilities.Wrapper || s.health.Sandboxed {
		return nil
	}
	const script = "#!/bin/sh\n" + `[ $# -gt 1 ] || set -- bash -c "$1"; exec "$@"` + "\n"
	request.Wrapper = request.FilesDir + "-wrapper"
	return os.WriteFile(request.Wrapper, []byte(script), 0o700)
}

// converse is call. Unless patience is nil, it asks the call to stop after that time, or its first tool.
func (s *subject) converse(
	ctx context.Context, prompt string, adjust func(*sdk.Request) error, patience *time.Duration,
) (*transcript, error) {
	request := sdk.Request{Prompt: prompt}
	var settingsErr, filesErr error
	request.Settings, settingsErr = s.settings(ctx)
	request.FilesDir, filesErr = os.MkdirTemp(s.root, "files")
	err := errors.Join(settingsErr, filesErr)
	if err == nil && adjust != nil {
		err = adjust(&request)
	}
	if err == nil && request.Access == sdk.Write {
		err = s.allowWriting(&request)
	}
	t := &transcript{dir: request.Dir}
	if err != nil {
		return t, err
	}
	return t, s.with(ctx, func(plugin *launch.Plugin) error {
		calling, stop := context.WithCancelCause(ctx)
		defer stop(nil)
		askToStop := func() { stop(errors.New("it was asked to stop")) }
		if patience != nil {
			defer time.AfterFunc(*patience, askToStop).Stop()
		}
		for message, err := range plugin.Messages(calling, request) {
			if err != nil {
				return err
			}
			t.stopped = t.stopped || t.endings == 0 && calling.Err() != nil
			t.add(message)
			if _, usesTool := message.Event.(sdk.ToolUse); usesTool && patience != nil {
				askToStop()
			}
			answer := cmp.Or(message.Answer, &sdk.Answer{})
			s.heard = append(s.heard, fmt.Sprintf("%s %s %s %s", message.Event, answer.Text, answer.Output, message.Failure))
		}
		t.stopped = t.stopped || t.endings == 0 && calling.Err() != nil
		return context.Cause(ctx)
	})
}
