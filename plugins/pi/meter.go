package pi

import "github.com/flow/flow/sdk"

// A meter reports what a call spends, and never passes off an unknown cost as zero.
type meter struct {
	emit   func(sdk.Event)
	priced bool // the prices that Pi uses, if any, are the model's own

	asking, compacting bool // a request is under way
	charged            bool // some usage was emitted
	missed             bool // a request may have cost something, and brought no counts
}

// charge emits a usage, unless it is empty.
func (m *meter) charge(u usage) {
	if u == (usage{}) {
		return
	}
	spent := sdk.Usage{InputTokens: u.Input + u.CacheWrite, CachedInputTokens: u.CacheRead, OutputTokens: u.Output}
	if m.priced && u.Cost.Total > 0 { // Pi gives zero for a model without prices
		spent.CostUSD = &u.Cost.Total
	}
	m.charged = true
	m.emit(spent)
}

func (m *meter) chargeReply(reply message, f fault) {
	m.asking = false
	m.charge(reply.Usage)
	if reply.Usage == (usage{}) && (len(reply.Content) > 0 || !f.free(reply.ErrorMessage)) {
		m.missed = true
	}
}

// endCompaction allows for Pi giving no counts for a summary that failed.
func (m *meter) endCompaction(failed bool) {
	m.missed = m.missed || m.compacting && failed
	m.compacting = false
}

// settle has the last word on what Pi did not report.
func (m *meter) settle() {
	switch unknown := m.missed || m.asking || m.compacting; {
	case unknown && m.charged:
		m.emit(sdk.Usage{})
	case unknown: // with no usage at all, not even a workflow's price makes it zero
	case !m.charged:
		m.emit(sdk.Usage{CostUSD: new(0.0)})
	}
}
