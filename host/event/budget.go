package event

// A Budget limits what a run's agents use. A limit of zero is none, and a run stops at the first that it reaches.
type Budget struct {
	MaxCostUSD float64      `json:"max_cost_usd,omitempty"`
	Source     BudgetSource `json:"source,omitempty"` // of MaxCostUSD

	MaxTokens    int64        `json:"max_tokens,omitempty"` // as [Tokens.Counted] counts them
	TokensSource BudgetSource `json:"tokens_source,omitempty"`
}

// BudgetSource says who set a limit.
type BudgetSource string

// The sources of a limit.
const (
	FromCommand  BudgetSource = "command"
	FromWorkflow BudgetSource = "workflow"
)

// An Amount is a use of the budget, in both its measures.
type Amount struct {
	CostUSD float64 `json:"cost_usd"`
	Tokens  int64   `json:"tokens"` // as [Tokens.Counted] counts them
}

// Reached says which limits an amount reaches. The nil budget has none.
func (b *Budget) Reached(used Amount) (cost, tokens bool) {
	if b == nil {
		return false, false
	}
	return b.MaxCostUSD > 0 && used.CostUSD >= b.MaxCostUSD, b.MaxTokens > 0 && used.Tokens >= b.MaxTokens
}

// Counted returns what counts against [Budget.MaxTokens]. Cached input is most
// of what an agent reads, and costs about a tenth, so it counts as a tenth.
func (t Tokens) Counted() int64 { return t.Input + t.Output + t.CachedInput/10 }
