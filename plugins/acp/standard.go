package acp

import (
	"context"

	"github.com/flow/flow/sdk"
)

// standard is the part of a driver that goes by the protocol alone.
type standard struct {
	*call
	priced bool // The agent's running total of its cost can be trusted.
}

func (*standard) restore(_ context.Context, earlier conversation) (conversation, error) {
	return earlier, nil
}

func (s *standard) configure(ctx context.Context) error {
	s.health.Priced, s.health.Lacks.ReadOnly = s.priced, true
	if s.request.MCPScope == sdk.ProfileScope && s.request.Access != sdk.Read {
		s.health.Warnings = append(s.health.Warnings, "ACP has no way to turn off the agent's own MCP servers")
	}
	if err := s.chooseModel(ctx, s.request.Model); err != nil {
		return err
	}
	return s.choose(ctx, "thought_level", "effort", s.request.Effort)
}

func (s *standard) begin(ctx context.Context) error { return tryServers(ctx, s.request.Settings) }

func (s *standard) hear(u update) {
	if u.Kind != "usage_update" {
		return
	}
	if u.Used > 0 {
		// A context does not shrink by so much unless a summary has replaced earlier messages.
		if u.Used < s.conversation.Used*3/4 {
			s.emit(sdk.Compaction{})
		}
		s.conversation.Used = u.Used
	}
	if s.priced && u.Cost != nil && u.Cost.Currency == "USD" && u.Cost.Amount != s.conversation.CostUSD {
		cost := u.Cost.Amount - s.conversation.CostUSD
		if s.conversation.CostUSD = u.Cost.Amount; cost < 0 { // The total has begun anew with the process.
			cost = u.Cost.Amount
		}
		if cost > 0 {
			s.meter.charge(sdk.Usage{CostUSD: &cost, Conversation: s.conversation.state()})
		}
	}
}

func (*standard) toolName(toolCall) string { return "" }

func (s *standard) permits(_ context.Context, t toolCall) bool { return allows(s.request, t) }

func (s *standard) conclude(_ context.Context, result promptResult, err error) error {
	// Agents give a cost of zero for a model without prices, and leave out a request that was stopped.
	if err != nil || !s.meter.charged.Load() {
		s.meter.miss()
	}
	if u := result.Usage; err == nil && result.StopReason == "end_turn" && u != nil && u.InputTokens+u.OutputTokens == 0 {
		return errBrokenOff // No whole reply has come from the model, whatever text there is.
	}
	return failureOf(err)
}

func (*standard) close() {}
