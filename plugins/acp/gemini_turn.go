package acp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"regexp"
	"strings"

	"github.com/flow/flow/sdk"
)

// geminiRetry matches the thought by which the CLI tells of a failed request.
const geminiRetry = `(?s)^\[Retry \d+/\d+] (.*)\. Retrying in`

func (g *gemini) hear(u update) {
	g.standard.hear(u)
	g.responses.read(&g.meter)
	g.uncounted = g.uncounted || u.Meta.Retry || len(g.sent) > 0 || g.toolName(u.toolCall) == "invoke_agent"
	switch u.Kind {
	case "usage_update": // It follows each whole reply.
		g.reply.whole = true
	case "agent_thought_chunk":
		if u.Meta.Retry {
			g.reply.text.Reset()
		} else if found := regexp.MustCompile(geminiRetry).FindStringSubmatch(u.text()); found != nil {
			g.onRetry(found[1])
		}
	}
}

// onRetry takes over from the CLI, whose pauses begin at five seconds and come to minutes.
// It leaves it the quick retries after a reply that was empty or malformed.
func (g *gemini) onRetry(message string) {
	if failure := classify(0, message); failure.Kind != sdk.Other || statusIn(message) != 0 {
		g.abort(failure)
	}
}

func (g *gemini) conclude(_ context.Context, result promptResult, err error) error {
	g.responses.read(&g.meter)
	g.markEnd()
	if g.responses.path == "" {
		return g.concludeUnlogged(result, err)
	}
	if err != nil {
		turnedAway := statusIn(err.Error()) >= http.StatusBadRequest || says(err.Error(), unreachable+"|"+limited)
		if refusal, ok := errors.AsType[*sdk.RPCError](err); ok && refusal.Code < http.StatusInternalServerError {
			turnedAway = true // The CLI gives 500 for whatever has no status.
		}
		if !turnedAway && !g.stoppedInCommand {
			g.meter.miss()
		}
		return failureOf(err)
	}
	switch reason := g.responses.finishReason; {
	case result.StopReason != "end_turn":
		return nil
	case reason == "MAX_TOKENS":
		return errOutputLimit
	case reason == "", reason == "MALFORMED_FUNCTION_CALL", reason == "UNEXPECTED_TOOL_CALL":
		return errBrokenOff
	case reason != "STOP":
		return errFiltered
	case !g.responses.spoke:
		return errNoAnswer
	}
	return nil
}

// concludeUnlogged has only the turn's sum to go by.
func (g *gemini) concludeUnlogged(result promptResult, err error) error {
	if u := result.Usage; u != nil {
		g.meter.charge(geminiTokens{u.InputTokens, u.CachedReadTokens, u.OutputTokens, u.ThoughtTokens}.usage())
	}
	if result.Usage == nil || g.uncounted {
		g.meter.miss()
	}
	if err == nil && result.StopReason == "end_turn" && g.reply.text.Len() > 0 && !g.reply.whole {
		return errBrokenOff
	}
	return failureOf(err)
}

type geminiTokens struct {
	PromptTokenCount, CachedContentTokenCount, CandidatesTokenCount, ThoughtsTokenCount int64
}

func (t geminiTokens) usage() sdk.Usage {
	return sdk.Usage{
		InputTokens:       t.PromptTokenCount - t.CachedContentTokenCount,
		CachedInputTokens: t.CachedContentTokenCount,
		OutputTokens:      t.CandidatesTokenCount + t.ThoughtsTokenCount,
	}
}

// A responseLog follows the file to which the CLI adds each response of a model before it acts on that.
// Unlike the protocol, it has the requests of subagents and of the router, and the reason for each reply's end.
type responseLog struct {
	path   string // It is empty if there is no log.
	offset int64

	finishReason string // of the latest streamed reply
	spoke        bool   // That reply has text.
}

type geminiResponse struct {
	UsageMetadata *geminiTokens
	Candidates    []struct {
		FinishReason string
		Content      struct {
			Parts []struct {
				Text    string
				Thought bool
			}
		}
	}
}

// read takes in the responses that are new.
func (l *responseLog) read(m *meter) {
	file, err := os.Open(l.path)
	if err != nil {
		return // There has been no response yet.
	}
	defer file.Close()
	start := l.offset
	for decoder := json.NewDecoder(io.NewSectionReader(file, start, 1<<62)); ; {
		var record struct {
			Method   string
			Response json.RawMessage
		}
		if decoder.Decode(&record) != nil {
			return // The rest is yet to be written.
		}
		l.offset = start + decoder.InputOffset()
		chunks := make([]geminiResponse, 1)
		switch record.Method {
		case "generateContent":
			_ = json.Unmarshal(record.Response, &chunks[0])
		case "generateContentStream":
			_ = json.Unmarshal(record.Response, &chunks)
			l.noteEnd(chunks)
		default:
			continue
		}
		var tokens *geminiTokens
		for _, chunk := range chunks {
			tokens = cmp.Or(chunk.UsageMetadata, tokens)
		}
		if tokens == nil {
			m.miss()
		} else {
			m.charge(tokens.usage())
		}
	}
}

func (l *responseLog) noteEnd(chunks []geminiResponse) {
	l.finishReason, l.spoke = "", false
	for _, chunk := range chunks {
		for _, candidate := range chunk.Candidates {
			l.finishReason = cmp.Or(candidate.FinishReason, l.finishReason)
			for _, part := range candidate.Content.Parts {
				l.spoke = l.spoke || !part.Thought && strings.TrimSpace(part.Text) != ""
			}
		}
	}
}
