package files

import (
	"crypto/rand"
	"io/fs"
	"os"
	"path/filepath"
)

// A Durability says what becomes of a file if the power fails just after it was written.
// While the system runs, a reader always finds either the old content or the new, whole.
type Durability int

const (
	// Unsynced waits for no disk, so the file may turn out empty. It suits what can be made again.
	Unsynced Durability = iota
	// SyncContent leaves either the old content or the new.
	SyncContent
	// SyncContentAndName leaves the new content. It suits a file that another one is about to refer to.
	SyncContentAndName
)

// partialPrefix begins the name of a file that [Create] has made and that is not yet in its place.
const partialPrefix = ".partial-"

// Write gives path new content in one step. The umask applies to the mode, and a link at path is replaced.
func Write(path string, content []byte, mode fs.FileMode, durability Durability) error {
	return WriteVia(partialIn(filepath.Dir(path)), path, content, mode, durability)
}

// WriteVia is [Write] with a chosen path for the unfinished file, which must be on the same file system and
// have no other writer. The next write overwrites what a crash has left there, so nothing has to clear it away.
func WriteVia(partial, path string, content []byte, mode fs.FileMode, durability Durability) error {
	file, err := createAt(partial, mode)
	if err != nil {
		return err
	}
	if _, err := file.Write(content); err != nil {
		file.Discard()
		return err
	}
	return file.Commit(path, durability)
}

// A Partial is a file that gets its name once it is whole. Its user ends it with either Commit or Discard.
type Partial struct{ *os.File }

// Create starts a file in dir, for content that comes as a stream or that decides the file's name.
func Create(dir string, mode fs.FileMode) (*Partial, error) { return createAt(partialIn(dir), mode) }

func partialIn(dir string) string { return filepath.Join(dir, partialPrefix+rand.Text()) }

func createAt(path string, mode fs.FileMode) (*Partial, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode)
	if err != nil {
		return nil, err
	}
	return &Partial{file}, nil
}

// Commit closes the file and moves it to path. If that fails, it discards the file.
func (p *Partial) Commit(path string, durability Durability) (err error) {
	if durability != Unsynced {
		err = p.Sync()
	}
	if err == nil {
		err = p.Close()
	}
	if err == nil {
		err = os.Rename(p.Name(), path)
	}
	if err != nil {
		p.Discard()
	} else if durability == SyncContentAndName {
		err = SyncDir(filepath.Dir(path))
	}
	return err
}

// Discard closes the file and removes it.
func (p *Partial) Discard() {
	p.Close()
	os.Remove(p.Name())
}

// RemovePartials clears away the unfinished files that a crash has left in dir. Nobody may be writing there.
func RemovePartials(dir string) {
	names, _ := fs.Glob(os.DirFS(dir), partialPrefix+"*")
	for _, name := range names {
		os.Remove(filepath.Join(dir, name))
	}
}

// SyncDir waits until the names in a folder are on disk.
func SyncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	defer dir.Close()
	return dir.Sync()
}
