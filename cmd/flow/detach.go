package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/flow/flow/cmd/internal/cli"
	"github.com/flow/flow/host"
	"github.com/flow/flow/internal/notify"
)

// detachedCommand is the first argument of the process that has a detached run. The second is its link to the caller.
const detachedCommand = "__detached"

// detach gives the whole command to a process in a session of its own, and returns once that has launched the run
// or ended. Until then that process has this one's streams, so it reads and refuses just as this one would.
func (a *app) detach() error {
	self, err := executable()
	if err != nil {
		return err
	}
	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return fmt.Errorf("cannot detach: %w", err)
	}
	syscall.CloseOnExec(ends[0])
	link := os.NewFile(uintptr(ends[0]), "link")
	defer link.Close()

	signals := make(chan os.Signal, 2)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	// The other end keeps its number, since as an extra file it could hide one that an input names, such as /dev/fd/3.
	cmd := &exec.Cmd{
		Path: self, Args: []string{os.Args[0], detachedCommand, strconv.Itoa(ends[1])},
		Env:   append(os.Environ(), notify.Variable+"="+a.notify),
		Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	err = cmd.Start()
	if syscall.Close(ends[1]); err != nil {
		return fmt.Errorf("cannot detach: %w", err)
	}

	launched := make(chan bool)
	go func() {
		// Anybody can read a process's arguments, and these hold the inputs. If this fails, the process has ended.
		_, _ = link.WriteString(strings.Join(a.args, "\x00") + "\x00")
		_ = syscall.Shutdown(ends[0], syscall.SHUT_WR)
		n, _ := link.Read(make([]byte, 1))
		launched <- n > 0
	}()
	for interrupted := false; ; interrupted = true {
		select {
		case received := <-signals:
			_ = cmd.Process.Signal(received)
		case ok := <-launched:
			if ok && !interrupted {
				return cli.OK
			}
			signal.Stop(signals)
			return exitOf(cmd)
		}
	}
}

func exitOf(cmd *exec.Cmd) error {
	if err := cmd.Wait(); cmd.ProcessState == nil {
		return err
	}
	if status := cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		return cli.Signalled(host.Interrupt{Signal: status.Signal()})
	}
	return cli.Exit(cmd.ProcessState.ExitCode())
}

// A caller is the command that waits for this process to launch a detached run.
type caller struct {
	link  *os.File
	files []int // the others that this process has inherited, beside the standard three
}

// meetCaller returns the caller at the other end of a link, and its arguments.
func meetCaller(number string) (*caller, []string, error) {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP) // if it were ignored, the stages would ignore it too
	link, err := strconv.Atoi(number)
	if err != nil {
		return nil, nil, err
	}
	c := &caller{link: os.NewFile(uintptr(link), "link")}
	open, err := os.ReadDir("/dev/fd")
	if err != nil {
		return nil, nil, fmt.Errorf("cannot detach: %w", err)
	}
	for _, entry := range open {
		fd, _ := strconv.Atoi(entry.Name())
		// All that Go has opened is closed on exec already.
		if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); fd > 2 && err == nil && flags&unix.FD_CLOEXEC == 0 {
			if syscall.CloseOnExec(fd); fd != link {
				c.files = append(c.files, fd)
			}
		}
	}
	sent, err := io.ReadAll(c.link)
	args, whole := strings.CutSuffix(string(sent), "\x00")
	if err != nil || !whole {
		return nil, nil, errors.Join(errors.New("cannot detach: the background process did not receive its arguments"), err)
	}
	return c, strings.Split(args, "\x00"), nil
}

// release lets go of the caller's terminal and pipes, so that nothing waits for the run, and lets the caller return.
func (c *caller) release() {
	if null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0); err == nil {
		for standard := range 3 {
			_ = unix.Dup2(int(null.Fd()), standard) // it fails only for a file that is not open
		}
		null.Close()
	}
	for _, fd := range c.files {
		syscall.Close(fd)
	}
	_, _ = c.link.WriteString("\n") // the run goes on even if the caller has gone
	c.link.Close()
}
