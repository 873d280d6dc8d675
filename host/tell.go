package host

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/engine"
	"github.com/flow/flow/internal/engine/journal"
	"github.com/flow/flow/internal/engine/state"
	"github.com/flow/flow/internal/lang"
	"github.com/flow/flow/internal/lang/config"
	"github.com/flow/flow/internal/lang/suggest"
)

// longestMessage is in bytes.
const longestMessage = 64 << 10

// TellOptions say whom a message is for. Of the Options, only RunsDir counts.
type TellOptions struct {
	Options
	// Stage is the path of a stage. With it, only that stage's agent gets the message, or the agents inside it.
	Stage string
	Via   event.Via
}

// Tell gives a message to the run's agent that is at work, or else to the next one. In a parallel
// stage or a for_each, each branch that has yet to end gets it. Tell returns once the message is safe
// in the run's folder. After an error it is not there. A run that waits or has stopped stays as it is.
func Tell(ctx context.Context, id, text string, options TellOptions) error {
	folder, err := options.folder(id)
	if err != nil {
		return err
	}
	message, err := newMessage(text, options.Via)
	if err != nil {
		return err
	}
	message.To = options.Stage
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	for ctx.Err() == nil { // The run may be taken up or let go of at any moment.
		if err := checkListener(folder, message.To); err != nil {
			return err
		}
		if err := tellAtRest(folder, *message); !errors.Is(err, journal.ErrLocked) {
			return err
		}
		if taken, err := folder.LeaveMessage(ctx, *message); taken || err != nil {
			return err
		}
	}
	return errors.New("the run did not take the message; if it is suspended in a terminal, bring it back, and try again")
}

// newMessage gives the message an id that sorts by time.
func newMessage(text string, via event.Via) (*event.Message, error) {
	switch {
	case strings.TrimSpace(text) == "":
		return nil, errors.New("the message is blank; write what you want to tell the agent")
	case len(text) > longestMessage:
		return nil, fmt.Errorf("a message holds up to %d KiB; put the rest in a file, and name that", longestMessage>>10)
	}
	id := fmt.Sprintf("%x%s", time.Now().UnixMicro(), strings.ToLower(rand.Text()[:4]))
	return &event.Message{ID: id, Text: text, Via: cmp.Or(via, event.ViaProgram)}, nil
}

// feedbackMessage returns nil for no feedback.
func feedbackMessage(text string, via event.Via) (*event.Message, error) {
	if text == "" {
		return nil, nil //nolint:nilnil // nil is no message
	}
	return newMessage(text, via)
}

// checkListener refuses a message that no agent could come to hear.
func checkListener(folder journal.Folder, to string) error {
	summary, err := folder.CachedSummary()
	switch {
	case err != nil:
		return unreadable(folder, err)
	case summary.Status == event.Succeeded || summary.Attached:
		return &StatusError{ID: folder.ID(), Status: summary.Status, Held: summary.Attached, Attached: summary.Attached}
	case to == "":
		return nil
	}
	reader := journal.Reader{Folder: folder}
	if _, err := reader.Update(nil); err != nil {
		return unreadable(folder, err)
	}
	kinds := stageKinds(folder, reader.State())
	switch kinds[to] {
	case config.AgentStage, config.ParallelStage, config.SubflowStage:
		return nil
	case "":
		hint := suggest.Hint(to, slices.Sorted(maps.Keys(kinds)))
		return fmt.Errorf("the run has no stage %q, or has yet to start it.%s", to, hint)
	}
	return fmt.Errorf("%q is a %s stage, and has no agent to tell", to, kinds[to])
}

// stageKinds has, by path, the stages of the run's own workflow, and those inside them that have started.
func stageKinds(folder journal.Folder, s *state.State) map[string]config.Kind {
	kinds := map[string]config.Kind{}
	for path, stage := range s.Stages {
		kinds[path] = config.Kind(stage.StartedAs())
	}
	if snapshot, err := folder.ReadSource(s.Launch.Source); err == nil { // a resume says if the copy is damaged
		if w, err := lang.Restore(snapshot); err == nil {
			for _, stage := range w.EveryStage() {
				kinds[stage.Name] = stage.Kind
			}
		}
	}
	return kinds
}

// tellAtRest records a message itself, unless another process has the run.
func tellAtRest(folder journal.Folder, message event.Message) error {
	l := engine.NewLauncher(folder, engine.Options{})
	if err := l.Open(); errors.Is(err, journal.ErrLocked) {
		return err
	} else if err != nil {
		return unreadable(folder, err)
	}
	defer l.Close()
	var status event.Status
	if l.Journal.View(func(s *state.State) { status = s.Status() }); status == event.Succeeded {
		return &StatusError{ID: folder.ID(), Status: status}
	}
	if err := l.Journal.Repair(); err != nil {
		return err
	}
	if err := l.Journal.TakeMessages(true); err != nil { // which a crash has left, and which came first
		return err
	}
	message.AtRest = true
	return l.Journal.Record("", &message)
}
