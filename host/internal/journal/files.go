package journal

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path"
	"regexp"
	"strings"
	"sync"
	"unicode"

	"github.com/flow/flow/host/event"
)

// A Log takes a program's output.
type Log struct {
	path string
	file func() (*os.File, error) // waits until it is made
}

// CreateLog makes a stage's log. Its name starts with the latest event's
// number, so logs sort in order and no visit overwrites another's. Making a file can take as long as
// starting a small program, so it goes on beside that, and a failure comes from Write or Close.
func (j *Journal) CreateLog(stage string) *Log {
	j.mu.Lock()
	path := j.Join(logName(j.state.Seq, stage))
	j.mu.Unlock()
	file := sync.OnceValues(func() (*os.File, error) {
		return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND|os.O_TRUNC, 0o600)
	})
	go func() { _, _ = file() }()
	return &Log{path, file}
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

var plainKey = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\[(?:(\d+)|"([a-z0-9_-]+)")\]`) })

func isUnusual(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsNumber(r) && r != '_' && r != '-'
}

// FileName makes of a stage's path a name that is fit for a file and for a Git branch, and is that path's alone.
func FileName(stage string) string {
	const longest = 80
	dotted := plainKey().ReplaceAllString(stage, ".$1$2")
	name := strings.Join(strings.FieldsFunc(dotted, isUnusual), ".")
	if name == dotted && len(name) <= longest && !strings.HasSuffix(name, ".lock") {
		return name
	}
	sum := sha256.Sum256([]byte(stage))
	return fmt.Sprintf("%s-%x", strings.ToValidUTF8(name[:min(len(name), longest)], ""), sum[:4])
}

// Path is the log's absolute path.
func (l *Log) Path() string { return l.path }

func (l *Log) Write(p []byte) (n int, err error) {
	file, err := l.file()
	if err == nil {
		n, err = file.Write(p)
	}
	return n, writeError(err)
}

// Close closes the log's file.
func (l *Log) Close() error {
	file, err := l.file()
	if err == nil {
		err = file.Close()
	}
	return writeError(err)
}

func callName(number int) string { return path.Join(callsDir, fmt.Sprintf("%d.json", number)) }

// ReadCall returns a call's record.
func (f Folder) ReadCall(number int) (record event.CallRecord, err error) {
	content, err := os.ReadFile(f.Join(callName(number)))
	if err == nil {
		if err = json.Unmarshal(content, &record); err != nil {
			err = fmt.Errorf("%s is damaged: %w", f.Join(callName(number)), err)
		}
	}
	return record, err
}

// WriteCall stores a call's record, or replaces it.
func (j *Journal) WriteCall(record *event.CallRecord) error {
	compact, err := marshal(record)
	if err != nil {
		return err
	}
	var content bytes.Buffer
	if err := json.Indent(&content, append(compact, '\n'), "", "  "); err != nil {
		return err
	}
	return j.writeDurably(callName(record.Call), content.Bytes(), 0o600)
}
