package keeper

import (
	"bytes"
	"cmp"
	"encoding/gob"
	"errors"
	"io"
	"os"
	"syscall"
	"time"

	"github.com/flow/flow/internal/proc/sandbox"
)

// An Order goes from the parent to its keeper: a job, a signal for the running one,
// the start or the end of a suspension, or a folder to remove if the parent dies.
type Order struct {
	Job     *Job
	Signal  syscall.Signal
	TempDir string

	Suspend       bool
	ContinueAfter time.Duration // The suspension has lasted this long, which the job's deadline moves on by.
}

// A Job is a program to keep.
type Job struct {
	Path      string
	Args, Env []string
	Dir       string
	TempDir   string
	// Timeout, unless zero, is when the keeper stops the program, as if it had been ordered to.
	Timeout time.Duration
	// Retry, unless zero, is the pause after which a program that has failed is run again, until it is stopped.
	Retry time.Duration
	// Sandbox, unless nil, confines the program. TempDir is then made if need be.
	Sandbox *sandbox.Policy
	// HoldFile is a guard's hold, which the keeper finishes if the parent dies before it has.
	HoldFile string

	stdio []int // These descriptors travel beside the message.
}

// Exit says how a program ended.
type Exit struct {
	Code      int // After signal n it is 128 + n, as in a shell.
	Leftovers int // The program left this many processes running, which the keeper then ended.
}

// A Report is the keeper's one reply to a job.
type Report struct {
	StartErrno   syscall.Errno
	NoSandbox    string // This is why the sandbox could not be made.
	Exit         Exit
	Survivors    []Survivor
	InTime       bool // The program ended before its timeout, and before any order to stop.
	KeeperEnding bool // A signal to the keeper ended the job, and the keeper takes no other.
}

// A Link carries orders and reports over a socket. It uses gob because
// arguments and variables are bytes, which JSON would alter.
type Link struct {
	socket  *os.File
	raw     syscall.RawConn
	encoder *gob.Encoder
	decoder *gob.Decoder

	outgoing bytes.Buffer // This gathers a message, which gob writes in pieces that would each wake the other side.
	incoming []int        // These descriptors have arrived, and no job has claimed them yet.
}

// NewLink returns the parent's link, and the file from which the keeper opens its own.
func NewLink() (*Link, *os.File, error) {
	syscall.ForkLock.RLock()
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(pair[0])
		syscall.CloseOnExec(pair[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, nil, err
	}
	theirs := os.NewFile(uintptr(pair[1]), "keeper")
	ours, err := openLink(pair[0])
	if err != nil {
		theirs.Close()
		return nil, nil, err
	}
	return ours, theirs, nil
}

func openLink(fd int) (_ *Link, err error) {
	syscall.CloseOnExec(fd)
	if _, err := syscall.Getsockname(fd); err != nil {
		return nil, err
	}
	if err := syscall.SetNonblock(fd, true); err != nil {
		return nil, err
	}
	l := &Link{socket: os.NewFile(uintptr(fd), "keeper")}
	l.encoder, l.decoder = gob.NewEncoder(&l.outgoing), gob.NewDecoder(l)
	l.raw, err = l.socket.SyscallConn()
	return l, err
}

// Close hangs up.
func (l *Link) Close() { _ = l.socket.Close() }

// closeRead makes reads end as if the other side were gone.
func (l *Link) closeRead() {
	_ = l.raw.Control(func(fd uintptr) { _ = syscall.Shutdown(int(fd), syscall.SHUT_RD) })
}

// Send gives an order that is no job.
func (l *Link) Send(o Order) error { return l.send(o, nil) }

// Receive waits for the report on a job.
func (l *Link) Receive() (r Report, err error) {
	err = l.decoder.Decode(&r)
	return r, err
}

// SendJob gives a job, with its standard streams.
func (l *Link) SendJob(j *Job, stdio [3]*os.File) error {
	return l.send(Order{Job: j}, syscall.UnixRights(int(stdio[0].Fd()), int(stdio[1].Fd()), int(stdio[2].Fd())))
}

func (l *Link) receiveOrder() (Order, error) {
	var o Order
	if err := l.decoder.Decode(&o); err != nil {
		return Order{}, err
	}
	if o.Job != nil {
		o.Job.stdio, l.incoming = l.incoming, nil
	}
	return o, nil
}

// send writes an order or a report, and passes any descriptors beside it.
func (l *Link) send(message any, descriptors []byte) (err error) {
	defer l.outgoing.Reset()
	if err := l.encoder.Encode(message); err != nil {
		return err
	}
	p, n := l.outgoing.Bytes(), 0
	waitErr := l.raw.Write(func(fd uintptr) bool {
		for err = syscall.EINTR; errors.Is(err, syscall.EINTR); {
			n, err = syscall.SendmsgN(int(fd), p, descriptors, nil, 0)
		}
		return !errors.Is(err, syscall.EAGAIN)
	})
	if err = cmp.Or(waitErr, err); err == nil && n < len(p) {
		_, err = l.socket.Write(p[n:])
	}
	return err
}

func (l *Link) Read(p []byte) (n int, err error) {
	control, controlLen := make([]byte, syscall.CmsgSpace(3*4)), 0
	waitErr := l.raw.Read(func(fd uintptr) bool {
		for err = syscall.EINTR; errors.Is(err, syscall.EINTR); {
			n, controlLen, _, _, err = syscall.Recvmsg(int(fd), p, control, 0)
		}
		return !errors.Is(err, syscall.EAGAIN)
	})
	if err = cmp.Or(waitErr, err); err != nil || n == 0 {
		return 0, cmp.Or(err, io.EOF)
	}
	messages, err := syscall.ParseSocketControlMessage(control[:controlLen])
	if err != nil || len(messages) == 0 {
		return n, err
	}
	l.incoming, err = syscall.ParseUnixRights(&messages[0])
	for _, fd := range l.incoming {
		syscall.CloseOnExec(fd) // This is soon enough, since a keeper starts nothing between jobs.
	}
	return n, err
}
