package conformance

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/flow/flow/sdk"
)

// The prompts ask for what any model can do, and a program that repeats its request
// and lists its directory can pass those rules that need no capability.
var runtimeRules = []rule{
	{"one ending", (*subject).endsOnce},
	{"large request", (*subject).takesLargeRequests},
	{"working directory", (*subject).worksInItsDirectory},
	{"conversations", (*subject).holdsConversations},
	{"lost conversation", (*subject).reportsLostConversations},
	{"typed output", (*subject).givesTypedOutput},
	{"images", (*subject).seesImages},
	{"cost per call", (*subject).chargesEachCall},
	{"signs of life", (*subject).showsLife},
	{"stopping", (*subject).stopsPromptly},
	{"secrets", (*subject).keepsSecrets},
}

func (s *subject) needsLive() error {
	if !s.Live {
		return skip("it would call the model; that needs --live")
	}
	return s.needsReady()
}

func (s *subject) needs(declared bool) error {
	if !declared {
		return skip("it does not declare this capability")
	}
	return s.needsLive()
}

func (s *subject) endsOnce(ctx context.Context) error {
	if err := s.needsLive(); err != nil {
		return err
	}
	t, err := s.call(ctx, "Reply with this one word: marmalade", nil)
	if err == nil && (t.endings != 1 || t.afterEnding > 0) {
		return fmt.Errorf("it sent %d endings, and %d events after the first", t.endings, t.afterEnding)
	}
	return t.says(err, "marmalade")
}

func (s *subject) takesLargeRequests(ctx context.Context) error {
	if err := s.needsLive(); err != nil {
		return err
	}
	prompt := "/clear is no command here. The first code word is żółw.\n" +
		strings.Repeat("- @this line is only padding, with \"quotes\" and $(parentheses)\n", 3200) +
		"The second code word is 灯台. Reply with both code words, exactly as they are written."
	t, err := s.call(ctx, prompt, nil)
	return t.says(err, "żółw", "灯台")
}

func (s *subject) worksInItsDirectory(ctx context.Context) error {
	if err := s.needsLive(); err != nil {
		return err
	}
	t, err := s.call(ctx, "List the files in your working directory, and reply with their names.",
		func(r *sdk.Request) error {
			return os.WriteFile(filepath.Join(r.Dir, "harbour-lantern.txt"), nil, 0o644)
		})
	return t.says(err, "harbour-lantern")
}

func (s *subject) holdsConversations(ctx context.Context) error {
	if err := s.needs(s.description.Capabilities.Conversations); err != nil {
		return err
	}
	first, err := s.call(ctx, "Remember the word periwinkle. Reply with: noted", nil)
	if err = first.says(err); err != nil {
		return err
	}
	if first.conversation == "" {
		return errors.New("it emitted no conversation state")
	}
	second, err := s.call(ctx, "Reply with the word that you were to remember.", first.next)
	return second.says(err, "periwinkle")
}

func (s *subject) reportsLostConversations(ctx context.Context) error {
	if err := s.needs(s.description.Capabilities.Conversations); err != nil {
		return err
	}
	t, err := s.call(ctx, "Reply with: found", func(r *sdk.Request) error {
		r.Conversation = "a state that it never emitted"
		return nil
	})
	if err == nil && (t.failure == nil || t.failure.Kind != sdk.ConversationLost) {
		err = fmt.Errorf("an unknown conversation must fail as %s; it %s", sdk.ConversationLost, t)
	}
	return err
}

func (s *subject) givesTypedOutput(ctx context.Context) error {
	if err := s.needs(s.description.Capabilities.TypedOutput); err != nil {
		return err
	}
	t, err := s.call(ctx, "How many legs has a spider?", func(r *sdk.Request) error {
		r.Schema = []byte(`{"type":"object","properties":{"leg_count":{"type":"number"}},` +
			`"required":["leg_count"],"additionalProperties":false}`)
		return nil
	})
	if err = t.says(err); err != nil {
		return err
	}
	var output struct {
		Legs *float64 `json:"leg_count"`
	}
	if json.Unmarshal(t.answer.Output, &output) != nil || output.Legs == nil {
		return fmt.Errorf("its output does not fit the schema: %.200q", t.answer.Output)
	}
	return nil
}

func (s *subject) seesImages(ctx context.Context) error {
	if err := s.needs(s.description.Capabilities.Images); err != nil {
		return err
	}
	t, err := s.call(ctx, "Reply with the colour of the attached picture, in one word.", func(r *sdk.Request) error {
		var file bytes.Buffer
		green := image.NewPaletted(image.Rect(0, 0, 64, 64), color.Palette{color.NRGBA{G: 170, A: 255}})
		r.Images = []sdk.Image{{Path: filepath.Join(s.root, "picture.png"), MediaType: "image/png"}}
		return errors.Join(png.Encode(&file, green), os.WriteFile(r.Images[0].Path, file.Bytes(), 0o644))
	})
	return t.says(err, "green")
}

// chargesEachCall follows a long answer with a short one, which a running total would make the dearer.
func (s *subject) chargesEachCall(ctx context.Context) error {
	can := s.description.Capabilities
	if err := s.needsLive(); err != nil {
		return err
	}
	long, err := s.call(ctx, "Count from 1 to 300 in words, in your reply itself.", nil)
	switch err = long.says(err); {
	case err != nil:
		return err
	case long.costUSD > 0 && !s.health.Priced:
		return errors.New("it emits a cost, but its check does not set Health.Priced, so flow refuses it under max_cost_usd")
	case long.outputTokens > 0 && !can.Tokens:
		return errors.New("it emits tokens, but does not declare Capabilities.Tokens, so flow refuses it under max_tokens")
	case !can.Tokens && !s.health.Priced:
		return skip("it reports neither tokens nor a cost")
	}
	short, err := s.call(ctx, "Now reply with only: enough", long.next)
	switch err = short.says(err); {
	case err != nil:
		return err
	case can.Tokens && (short.outputTokens == 0 || short.outputTokens >= long.outputTokens):
		return fmt.Errorf("it counts %d tokens for a long answer, and then %d for one word",
			long.outputTokens, short.outputTokens)
	case s.health.Priced && (!long.priced || !short.priced):
		return errors.New("its check says that calls are priced, and one had no cost")
	case s.health.Priced && long.costUSD > 0 && short.costUSD >= long.costUSD:
		return fmt.Errorf("it charges $%v for a long answer, and then $%v for one word", long.costUSD, short.costUSD)
	}
	return nil
}

func (s *subject) showsLife(ctx context.Context) error {
	if err := s.needs(s.description.Capabilities.Liveness); err != nil {
		return err
	}
	t, err := s.call(ctx, "Run the command sleep 4 in the foreground. Then reply with: awake", nil)
	switch err = t.says(err); {
	case err != nil:
		return err
	case !t.usedTool:
		return skip("it ran no command")
	case t.signsOfLife < 3:
		return fmt.Errorf("it emitted Alive %d times during a command of four seconds, so flow would "+
			"take a long command for a stall; emit it at least once a second", t.signsOfLife)
	}
	return nil
}

func (s *subject) stopsPromptly(ctx context.Context) error {
	if err := s.needsLive(); err != nil {
		return err
	}
	const prompt = "Run the command sleep 600 in the foreground and wait for it to finish. Then reply with: rested"
	// It is stopped when it uses a tool, or has had its time. One that is quicker is asked again, and stopped at once.
	for _, patience := range []time.Duration{20 * time.Second, 0} {
		t, err := s.converse(ctx, prompt, nil, &patience)
		switch {
		case err != nil:
			return err
		case t.stopped && t.endings == 0:
			return errors.New("a stopped call must still end, with a failure")
		case t.stopped:
			return nil
		}
	}
	return skip("it answers before it can be stopped")
}
