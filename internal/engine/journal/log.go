package journal

import (
	"fmt"
	"os"
	"path"
	"sync"
)

// A log is a file that takes a program's output.
type log struct {
	path string
	file func() (*os.File, error) // waits until it is made
}

// createLog makes a stage's log. Its name starts with the latest event's number, so logs sort in order and
// no visit overwrites another's. Making a file can take as long as starting a small program, so it goes on
// beside that, and a failure comes from Write or Close.
func (j *Journal) createLog(stage string) *log {
	j.mu.Lock()
	path := j.Join(logName(j.state.Seq, stage))
	j.mu.Unlock()
	return startLog(path)
}

// startLog makes the log at a path, or empties the one that is there.
func startLog(path string) *log {
	file := sync.OnceValues(func() (*os.File, error) {
		return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND|os.O_TRUNC, 0o600)
	})
	go func() { _, _ = file() }()
	return &log{path, file}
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

func (l *log) Write(p []byte) (n int, err error) {
	file, err := l.file()
	if err == nil {
		n, err = file.Write(p)
	}
	return n, writeError(err)
}

func (l *log) Close() error {
	file, err := l.file()
	if err == nil {
		err = file.Close()
	}
	return writeError(err)
}
