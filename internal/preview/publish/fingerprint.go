package publish

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// A stamp changes whenever a file does, and is had without reading it. A missing file has the zero stamp.
type stamp struct {
	inode             uint64
	size              int64
	modified, changed int64 // in nanoseconds; no program can set the second back
}

type stamps map[string]stamp

func stampOf(path string) stamp {
	var stat unix.Stat_t
	if unix.Stat(path, &stat) != nil {
		return stamp{}
	}
	return stamp{inode: stat.Ino, size: stat.Size, modified: stat.Mtim.Nano(), changed: stat.Ctim.Nano()}
}

func stampsOf(paths ...string) stamps {
	all := stamps{}
	for _, path := range paths {
		all[path] = stampOf(path)
	}
	return all
}

// again returns the same files' stamps as they are now.
func (s stamps) again() stamps {
	now := stamps{}
	for path := range s {
		now[path] = stampOf(path)
	}
	return now
}

// unchangedSince compares with earlier stamps, and goes by the clock for the files that those lack.
func (s stamps) unchangedSince(earlier stamps, then time.Time) bool {
	for path, now := range s {
		if before, known := earlier[path]; known && before != now || !known && now.changed >= then.UnixNano() {
			return false
		}
	}
	return true
}

// contentOf returns a digest of a file's content, or of the names in a folder.
func contentOf(path string) string {
	info, err := os.Stat(path)
	if err != nil {
		return "missing"
	}
	sum := sha256.New()
	switch {
	case info.IsDir():
		entries, _ := os.ReadDir(path)
		for _, entry := range entries {
			if !strings.HasPrefix(entry.Name(), ".") { // the previews themselves may be there
				fmt.Fprintln(sum, entry.Name())
			}
		}
	case info.Mode().IsRegular():
		file, err := os.Open(path)
		if err == nil {
			_, err = io.Copy(sum, file)
			file.Close()
		}
		if err != nil {
			return "unreadable"
		}
	}
	return fmt.Sprintf("sha256:%x", sum.Sum(nil))
}

// contents are digests of files, by path.
type contents map[string]string

func contentsOf(paths []string) contents {
	all := contents{}
	for _, path := range paths {
		all[path] = contentOf(path)
	}
	return all
}
