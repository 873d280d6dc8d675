package proc

import (
	"errors"
	"io"
	"os"
	"sync"
	"syscall"
	"time"
)

// streams are a program's standard input, output and error: three pipes.
type streams struct {
	ours, theirs [3]*os.File

	copying sync.WaitGroup
	errs    [3]error
}

// strayWriterWait bounds the wait for more output once a program has ended. Only
// a process outside the keeper's care, such as a daemon that was handed the pipe,
// can keep it open that long.
const strayWriterWait = time.Second

var buffers = sync.Pool{New: func() any { return new([64 << 10]byte) }}

// streamsFor takes the spare streams if they will do.
func (p *Pool) streamsFor(command Command) (*streams, error) {
	if command.Stdin == nil {
		if s := p.spare.Swap(nil); s != nil {
			return s, nil
		}
	}
	return openStreams(command.Stdin != nil)
}

// replaceSpare puts streams, or nil, by for the next program.
func (p *Pool) replaceSpare(s *streams) {
	if old := p.spare.Swap(s); old != nil {
		closeAll(old.ours)
		closeAll(old.theirs)
	}
}

func openStreams(withInput bool) (*streams, error) {
	s := &streams{}
	var errs [3]error
	if !withInput {
		s.theirs[0], errs[0] = os.Open(os.DevNull)
	} else {
		s.theirs[0], s.ours[0], errs[0] = os.Pipe()
	}
	s.ours[1], s.theirs[1], errs[1] = os.Pipe()
	s.ours[2], s.theirs[2], errs[2] = os.Pipe()
	if err := errors.Join(errs[:]...); err != nil {
		closeAll(s.ours)
		closeAll(s.theirs)
		return nil, err
	}
	return s, nil
}

// copy connects the pipes to the command. It calls abort if output cannot be written.
func (s *streams) copy(command Command, abort func()) {
	if command.Stdin != nil {
		s.copying.Go(func() {
			defer s.ours[0].Close()
			// A program need not read its input.
			_, _ = io.Copy(s.ours[0], command.Stdin)
		})
	}
	for i, w := range []io.Writer{command.Stdout, command.Stderr} {
		s.copying.Go(func() {
			defer s.ours[i+1].Close()
			if s.errs[i+1] = s.drain(w, s.ours[i+1]); s.errs[i+1] != nil {
				abort()
			}
		})
	}
}

func (s *streams) drain(w io.Writer, pipe *os.File) error {
	buffer := buffers.Get().(*[64 << 10]byte)
	defer buffers.Put(buffer)
	for {
		n, err := pipe.Read(buffer[:])
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case errors.Is(err, os.ErrDeadlineExceeded):
			return copyRest(w, pipe)
		case err == nil:
			_, err = w.Write(buffer[:n])
		}
		if err != nil {
			return err
		}
	}
}

// copyRest takes what is in a pipe now, and waits for no more. The program's last output may
// be there, if the deadline has passed during a slow write.
func copyRest(w io.Writer, pipe *os.File) error {
	const largestPipe = 1 << 20
	raw, err := pipe.SyscallConn()
	if err != nil {
		return err
	}
	rest, n := make([]byte, largestPipe), 0
	if err := raw.Control(func(fd uintptr) { n, _ = syscall.Read(int(fd), rest) }); err != nil || n <= 0 {
		return err // or else the pipe is empty
	}
	_, err = w.Write(rest[:n])
	return err
}

// finish waits for the last output of a program that has ended.
func (s *streams) finish() error {
	s.ours[0].Close()
	for _, pipe := range s.ours[1:] {
		_ = pipe.SetReadDeadline(time.Now().Add(strayWriterWait))
	}
	s.copying.Wait()
	if s.errs[1] != nil {
		return s.errs[1]
	}
	return s.errs[2]
}

func closeAll(files [3]*os.File) {
	for _, file := range files {
		file.Close()
	}
}
