package proc

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/flow/flow/internal/proc/keeper"
)

// MkdirTemp makes a folder in root for [Command.TempDir]. A keeper knows of it before it
// exists, so it is removed even if flow is killed before the program has started. If the
// keeper is killed too, [Sweep] finds it, provided that root is the system's temporary folder or /tmp.
func (p *Pool) MkdirTemp(root string) (string, error) {
	dir := p.TempPath(root)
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

// TempPath returns a new name in root for a temporary folder.
func (p *Pool) TempPath(root string) string {
	return filepath.Join(root, p.marker.tempPrefix()+rand.Text()[:8])
}

// tempPrefix starts the names of an owner's temporary folders. It is short, since they hold sockets.
func (m marker) tempPrefix() string { return "flow-" + string(m[len(m)-8:]) }

// removeTempDirs removes the folders that an owner's killed keepers could not.
func (m marker) removeTempDirs() {
	for _, root := range slices.Compact([]string{os.TempDir(), "/tmp"}) {
		entries, _ := os.ReadDir(root)
		for _, entry := range entries {
			if !strings.HasPrefix(entry.Name(), m.tempPrefix()) {
				continue
			}
			if info, err := entry.Info(); err == nil && int(info.Sys().(*syscall.Stat_t).Uid) == os.Getuid() {
				os.RemoveAll(filepath.Join(root, entry.Name()))
			}
		}
	}
}
