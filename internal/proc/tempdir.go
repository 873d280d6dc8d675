package proc

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"slices"

	"github.com/flow/flow/internal/keeper"
)

// MkdirTemp makes a folder in root for [Command.TempDir]. A keeper knows of it before it
// exists, so it is removed even if flow is killed before the program has started.
func (p *Pool) MkdirTemp(root string) (string, error) {
	dir := filepath.Join(root, "flow-"+rand.Text()[:10])
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, k := range slices.Backward(p.idle) { // in the order in which they get jobs
		if k.link.Send(keeper.Order{TempDir: dir}) == nil { // otherwise it was killed while idle
			return dir, os.Mkdir(dir, 0o700)
		}
	}
	k, err := p.spawn() // which the program needs anyway
	if err != nil {
		return "", err
	}
	p.idle = append(p.idle, k)
	if err := k.link.Send(keeper.Order{TempDir: dir}); err != nil {
		return "", err
	}
	return dir, os.Mkdir(dir, 0o700)
}
