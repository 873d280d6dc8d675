package command

import (
	"io"
	"os"
	"os/exec"
	"sync"
	"time"
)

// run returns soon after the program exits, even if a child of it holds the
// pipes open. exec.Cmd's WaitDelay would do that too, but can lose output.
func run(cmd *exec.Cmd, input string, stdout, stderr io.Writer) error {
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	out, err := newOutlet(stdout)
	if err != nil {
		return err
	}
	defer out.close()
	errOut, err := newOutlet(stderr)
	if err != nil {
		return err
	}
	defer errOut.close()

	cmd.Stdout, cmd.Stderr = out.theirs, errOut.theirs
	if err := cmd.Start(); err != nil {
		return err
	}
	go func() {
		defer stdin.Close()
		_, _ = io.WriteString(stdin, input) // a program need not read its request
	}()
	return cmd.Wait()
}

// An outlet copies a pipe to a writer that never fails.
type outlet struct {
	ours, theirs *os.File
	to           io.Writer
	copying      sync.WaitGroup
}

func newOutlet(to io.Writer) (*outlet, error) {
	ours, theirs, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	o := &outlet{ours: ours, theirs: theirs, to: to}
	o.copying.Go(func() { _, _ = io.Copy(to, ours) })
	return o, nil
}

func (o *outlet) close() {
	const wait, pipeCapacity = 100 * time.Millisecond, 1 << 20
	defer o.ours.Close()
	o.theirs.Close()
	_ = o.ours.SetReadDeadline(time.Now().Add(wait))
	o.copying.Wait()

	// If the copy was cut short, one read takes all that the program left in the pipe.
	_ = o.ours.SetReadDeadline(time.Now().Add(wait))
	rest := make([]byte, pipeCapacity)
	if n, _ := o.ours.Read(rest); n > 0 {
		_, _ = o.to.Write(rest[:n])
	}
}
