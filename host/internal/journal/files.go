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

	"github.com/flow/flow/host/event"
)

// A Log takes a program's output.
type Log struct{ file *os.File }

// CreateLog makes a stage's log. Its name starts with the latest event's
// number, so logs sort in order and no visit overwrites another's.
func (j *Journal) CreateLog(stage string) (*Log, error) {
	j.mu.Lock()
	name := logName(j.state.Seq, stage)
	j.mu.Unlock()
	file, err := os.OpenFile(j.Join(name), os.O_WRONLY|os.O_CREATE|os.O_APPEND|os.O_TRUNC, 0o600)
	return &Log{file}, writeError(err)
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

var (
	plainKey = regexp.MustCompile(`\[(?:(\d+)|"([a-z0-9_-]+)")\]`)
	unusual  = regexp.MustCompile(`[^\pL\pN_-]+`)
)

// FileName makes of a stage's path a name that is fit for a file and for a Git branch, and is that path's alone.
func FileName(stage string) string {
	const longest = 80
	dotted := plainKey.ReplaceAllString(stage, ".$1$2")
	name := strings.Trim(unusual.ReplaceAllString(dotted, "."), ".")
	if name == dotted && len(name) <= longest && !strings.HasSuffix(name, ".lock") {
		return name
	}
	sum := sha256.Sum256([]byte(stage))
	return fmt.Sprintf("%s-%x", strings.ToValidUTF8(name[:min(len(name), longest)], ""), sum[:4])
}

// Path is the log's absolute path.
func (l *Log) Path() string { return l.file.Name() }

func (l *Log) Write(p []byte) (int, error) {
	n, err := l.file.Write(p)
	return n, writeError(err)
}

// Close closes the log's file.
func (l *Log) Close() error { return writeError(l.file.Close()) }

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
