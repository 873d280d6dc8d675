package files

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// Stamp returns a text that changes with any write to a file, or "" if there is no such file. It follows links.
// Install receipts hold these texts.
func Stamp(path string) string {
	var stat unix.Stat_t
	if unix.Stat(path, &stat) != nil {
		return ""
	}
	return fmt.Sprint(stat.Ino, stat.Size, stat.Mtim.Nano(), stat.Ctim.Nano())
}
