package eval

import (
	"sync"

	"github.com/zclconf/go-cty/cty"
)

// mostRemembered is more than the large values that one stage reads, and keeps a long run from holding all of its own.
const mostRemembered = 16

// A memo holds the large values that expressions have read lately. Without it, each
// item of a for_each would rebuild a whole collection to take one element from it.
type memo struct {
	mu      sync.Mutex
	entries map[string]*remembered // They are by the reference that reads them.
}

// remembered is one version of a value. Whoever comes first reads it, and the others wait.
type remembered struct {
	version string
	once    sync.Once

	value      cty.Value
	unreadable []error // These are the reasons for its unknown parts.
	err        error
}

func (m *memo) entry(reference, version string) *remembered {
	m.mu.Lock()
	defer m.mu.Unlock()
	if known := m.entries[reference]; known != nil && known.version == version {
		return known
	}
	if m.entries == nil || len(m.entries) >= mostRemembered {
		m.entries = map[string]*remembered{}
	}
	m.entries[reference] = &remembered{version: version}
	return m.entries[reference]
}

// remember calls read, unless this version of the value has been read lately. A value without a version is always read.
func (r *reading) remember(reference, version string, read func(*reading) (cty.Value, error)) (cty.Value, error) {
	if version == "" {
		return read(r)
	}
	entry := r.binding.memo.entry(reference, version)
	entry.once.Do(func() {
		apart := reading{Scope: r.Scope}
		entry.value, entry.err = read(&apart)
		for _, fault := range apart.faults {
			entry.unreadable = append(entry.unreadable, fault.reason)
		}
	})
	for _, reason := range entry.unreadable {
		r.faults = append(r.faults, gap{r.at, reason})
	}
	return entry.value, entry.err
}
