package proc

import (
	"encoding/gob"
	"net"
	"os"
	"syscall"
)

// An order goes from the parent to its keeper: a job, a signal for the running one,
// or a folder to remove if the parent dies.
type order struct {
	Job     *job
	Signal  syscall.Signal
	TempDir string
}

type job struct {
	Path      string
	Args, Env []string
	Dir       string
	TempDir   string

	stdio []int // travels beside the message
}

// A report is the keeper's one reply to a job.
type report struct {
	StartErrno syscall.Errno
	Exit       Exit
	Survivors  int
	Dismissed  bool // a signal to the keeper ended the job
}

// A link carries orders and reports over a socket. It uses gob because
// arguments and variables are bytes, which JSON would alter.
type link struct {
	conn    *net.UnixConn
	encoder *gob.Encoder
	decoder *gob.Decoder

	outgoing []byte // descriptors to send with the next write
	incoming []int  // descriptors received and not yet claimed
}

// newLink returns the parent's link, and the file from which the keeper opens its own.
func newLink() (*link, *os.File, error) {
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
	ours, err := openLink(os.NewFile(uintptr(pair[0]), "keeper"))
	if err != nil {
		theirs.Close()
		return nil, nil, err
	}
	return ours, theirs, nil
}

func openLink(socket *os.File) (*link, error) {
	defer socket.Close()
	conn, err := net.FileConn(socket)
	if err != nil {
		return nil, err
	}
	unix, ok := conn.(*net.UnixConn)
	if !ok {
		conn.Close()
		return nil, syscall.ENOTSOCK
	}
	l := &link{conn: unix}
	l.encoder, l.decoder = gob.NewEncoder(l), gob.NewDecoder(l)
	return l, nil
}

func (l *link) close() { _ = l.conn.Close() }

func (l *link) sendJob(j *job, stdio [3]*os.File) error {
	l.outgoing = syscall.UnixRights(int(stdio[0].Fd()), int(stdio[1].Fd()), int(stdio[2].Fd()))
	return l.encoder.Encode(order{Job: j})
}

func (l *link) receiveOrder() (order, error) {
	var o order
	if err := l.decoder.Decode(&o); err != nil {
		return order{}, err
	}
	if o.Job != nil {
		o.Job.stdio, l.incoming = l.incoming, nil
	}
	return o, nil
}

func (l *link) Write(p []byte) (int, error) {
	n, _, err := l.conn.WriteMsgUnix(p, l.outgoing, nil)
	l.outgoing = nil
	if err != nil || n == len(p) {
		return n, err
	}
	rest, err := l.conn.Write(p[n:])
	return n + rest, err
}

func (l *link) Read(p []byte) (int, error) {
	control := make([]byte, syscall.CmsgSpace(3*4))
	n, controlLen, _, _, err := l.conn.ReadMsgUnix(p, control)
	if err != nil {
		return 0, err
	}
	messages, err := syscall.ParseSocketControlMessage(control[:controlLen])
	if err != nil || len(messages) == 0 {
		return n, err
	}
	l.incoming, err = syscall.ParseUnixRights(&messages[0])
	return n, err
}
