package proc

import (
	"io"
	"strings"
	"testing"
	"time"
)

// A slowSink outlasts the wait for stray writers in its first write.
type slowSink struct {
	strings.Builder
	entered chan struct{}
}

func (s *slowSink) Write(p []byte) (int, error) {
	if s.Len() == 0 {
		close(s.entered)
		time.Sleep(strayWriterWait * 3 / 2)
	}
	return s.Builder.Write(p)
}

func TestAStrayWriterNeitherHoldsAProgramNorCutsItsOutput(t *testing.T) {
	s, err := openStreams(false)
	if err != nil {
		t.Fatal(err)
	}
	defer closeAll(s.theirs)
	stdout := &slowSink{entered: make(chan struct{})}
	s.copy(Command{Stdout: stdout, Stderr: io.Discard}, func() {})
	go func() {
		for err := error(nil); err == nil; time.Sleep(time.Millisecond) {
			_, err = s.theirs[2].WriteString("a daemon's chatter")
		}
	}()
	_, _ = s.theirs[1].WriteString("first, ")
	<-stdout.entered
	_, _ = s.theirs[1].WriteString("and last")

	if err := s.finish(); err != nil || stdout.String() != "first, and last" {
		t.Errorf("got %q, %v", stdout.String(), err)
	}
}
