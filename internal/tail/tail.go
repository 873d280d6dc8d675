// Package tail keeps the end of a stream of any length.
package tail

import (
	"strings"
	"sync"
)

// A Buffer remembers the last Size bytes written to it. It is safe for concurrent use.
type Buffer struct {
	Size int

	mu   sync.Mutex
	data []byte
	cut  bool
}

// Write never fails.
func (b *Buffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.cut = b.cut || len(b.data)+len(p) > b.Size
	fresh := p[max(0, len(p)-b.Size):]
	kept := copy(b.data, b.data[max(0, len(b.data)+len(fresh)-b.Size):])
	b.data = append(b.data[:kept], fresh...)
	return len(p), nil
}

// String returns the end as trimmed, valid text, after "…" if more came before it.
func (b *Buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	text := strings.TrimSpace(strings.ToValidUTF8(string(b.data), "\uFFFD"))
	if b.cut {
		return "…" + text
	}
	return text
}
