package journal

import (
	"fmt"
	"os"
	"path"
	"sync"
)

// A log is a file that takes a program's output. A failure to make it comes from Write or Close.
type log struct {
	path string
	// ifSilent, unless empty, becomes the path if nothing is written, and the log's own file is then never made.
	ifSilent string

	making sync.Once
	file   *os.File
	err    error
}

// silentLog is the one empty log of all the commands that have printed nothing,
// since making a file can take as long as starting a small program. A fork inherits it by its number.
const silentLog = "000000-silent.log"

// logPath starts a name with the latest event's number, so that logs sort in order and no visit overwrites another's.
func (j *Journal) logPath(stage string) string {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.Join(logName(j.state.Seq, stage))
}

// startLog makes the log at a path, or empties the one that is there, while its program starts.
func startLog(path string) *log {
	l := &log{path: path}
	go l.making.Do(l.create)
	return l
}

func (l *log) create() {
	l.file, l.err = os.OpenFile(l.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND|os.O_TRUNC, 0o600)
}

func logName(seq int64, stage string) string {
	return path.Join(logsDir, fmt.Sprintf("%06d-%s.log", seq, FileName(stage)))
}

// FindLog returns the path in the folder of a log that a stage made between two events, or "".
func (f Folder) FindLog(stage string, first, last int64) string {
	const reach = 1000 // only the events of other branches come between a stage's start and its log
	for seq := first; seq <= min(last, first+reach); seq++ {
		if name := logName(seq, stage); f.exists(name) {
			return name
		}
	}
	return ""
}

func (l *log) Write(p []byte) (int, error) {
	if len(p) == 0 {
		return 0, nil
	}
	if l.making.Do(l.create); l.err != nil {
		return 0, writeError(l.err)
	}
	n, err := l.file.Write(p)
	return n, writeError(err)
}

func (l *log) Close() error {
	l.making.Do(func() {
		if l.ifSilent == "" {
			l.create()
			return
		}
		l.path = l.ifSilent
		l.file, l.err = os.OpenFile(l.path, os.O_RDONLY|os.O_CREATE, 0o400)
	})
	if l.err != nil {
		return writeError(l.err)
	}
	return writeError(l.file.Close())
}
