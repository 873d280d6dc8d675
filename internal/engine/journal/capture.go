package journal

import (
	"cmp"
	"io"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/engine/redact"
	"github.com/flow/flow/internal/tail"
)

// A Capture takes a program's output, and redacts it before any of it is cut or kept. It must be closed.
type Capture struct {
	Stdout, Stderr *redact.Writer

	end    *tail.Buffer // of both streams
	log    *log
	spools [2]stream
}

// A stream becomes a text value once all of it is written.
type stream interface {
	io.Writer
	value() (event.Value, error)
}

// CaptureEnd keeps only the last size bytes, and writes no file.
func (j *Journal) CaptureEnd(size int) *Capture {
	end := &tail.Buffer{Size: size}
	return &Capture{Stdout: j.secrets.Writer(end), Stderr: j.secrets.Writer(end), end: end}
}

// CaptureLog also writes both streams to a new log of the stage.
func (j *Journal) CaptureLog(stage string, size int) *Capture {
	c := &Capture{end: &tail.Buffer{Size: size}, log: startLog(j.logPath(stage))}
	c.Stdout, c.Stderr = j.secrets.Writer(io.MultiWriter(c.log, c.end)), j.secrets.Writer(io.MultiWriter(c.log, c.end))
	return c
}

// CaptureValues also keeps each stream as a value, for [Capture.Values]. Its [Capture.LogPath] is known after Close.
func (j *Journal) CaptureValues(stage string, size int) *Capture {
	onDemand := &log{path: j.logPath(stage), ifSilent: j.Join(logsDir, silentLog)}
	return j.captureInto(onDemand, size, &spool{journal: j}, &spool{journal: j})
}

// CapturePoll is CaptureValues for a program that may run thousands of times, of which only the last counts.
// It writes over the log of the poll before, if there was one, and its values are not stored.
func (j *Journal) CapturePoll(stage, earlierLog string, size int) *Capture {
	if earlierLog == "" {
		return j.captureInto(startLog(j.logPath(stage)), size, &heldStream{}, &heldStream{})
	}
	return j.captureInto(startLog(earlierLog), size, &heldStream{}, &heldStream{})
}

func (j *Journal) captureInto(log *log, size int, stdout, stderr stream) *Capture {
	c := &Capture{end: &tail.Buffer{Size: size}, log: log, spools: [2]stream{stdout, stderr}}
	c.Stdout = j.secrets.Writer(io.MultiWriter(c.log, c.spools[0], c.end))
	c.Stderr = j.secrets.Writer(io.MultiWriter(c.log, c.spools[1], c.end))
	return c
}

// End returns the end of the output so far.
func (c *Capture) End() string { return c.end.String() }

// LogPath returns the absolute path of the log.
func (c *Capture) LogPath() string { return c.log.path }

// Close must be called once the program has ended.
func (c *Capture) Close() error {
	err := cmp.Or(c.Stdout.Flush(), c.Stderr.Flush())
	if c.log != nil {
		err = cmp.Or(err, c.log.Close())
	}
	return err
}

// Values stores the two streams. It must be called after Close.
func (c *Capture) Values() (stdout, stderr event.Value, err error) {
	stdout, stdoutErr := c.spools[0].value()
	stderr, stderrErr := c.spools[1].value()
	return stdout, stderr, cmp.Or(stdoutErr, stderrErr)
}
