package acp

import (
	"sync/atomic"

	"github.com/flow/flow/sdk"
)

// A meter reports what a call spends, and never passes off a part as the whole. It is safe for concurrent use.
type meter struct {
	emit            func(sdk.Event)
	charged, missed atomic.Bool
}

func (m *meter) charge(usage sdk.Usage) {
	m.charged.Store(true)
	m.emit(usage)
}

// miss notes that a request may have cost something, and has brought no counts.
func (m *meter) miss() { m.missed.Store(true) }

// settle has the last word on what the agent did not report.
func (m *meter) settle() {
	switch charged, missed := m.charged.Load(), m.missed.Load(); {
	case charged && missed:
		m.emit(sdk.Usage{})
	case !charged && !missed:
		m.emit(sdk.Usage{CostUSD: new(0.0)})
	}
}
