package view

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

var errNoPager = errors.New("the pager cannot be run")

// page shows text in the person's pager, until they leave it or ctx ends.
//
// The pager is a job of its own in the terminal's foreground, so
// Ctrl-C reaches it alone, and all that it starts can be ended with it.
func page(ctx context.Context, screen *os.File, text string) error {
	keyboard := int(os.Stdin.Fd())
	modes, err := unix.IoctlGetTermios(keyboard, getModes)
	if err != nil {
		return err
	}
	// No shell knows of this job, so none could bring it back after Ctrl-Z.
	withoutCtrlZ := *modes
	withoutCtrlZ.Cc[unix.VSUSP] = noKey
	if err := unix.IoctlSetTermios(keyboard, setModes, &withoutCtrlZ); err != nil {
		return err
	}
	defer func() { _ = unix.IoctlSetTermios(keyboard, setModes, modes) }()
	reader, writer, err := os.Pipe()
	if err != nil {
		return err
	}
	defer writer.Close()
	_, err = unix.IoctlGetInt(keyboard, unix.TIOCGPGRP)
	hasJobs := err == nil

	// The trap makes the shell wait for a pager that handles these signals itself.
	pager := exec.Command("/bin/sh", "-c", "trap : INT TERM; "+cmp.Or(os.Getenv("PAGER"), "less"))
	pager.Env = append([]string{"LESS=FRX", "LV=-c"}, os.Environ()...) // Git's defaults, which the person's override
	pager.Stdin, pager.Stdout, pager.Stderr = reader, screen, screen
	pager.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Foreground: hasJobs, Ctty: keyboard}
	if err := errors.Join(pager.Start(), reader.Close()); err != nil {
		return err
	}
	go func() {
		_, _ = writer.WriteString(text) // the person need not read it all
		writer.Close()
	}()
	status := awaitJob(ctx, pager.Process.Pid)
	_ = pager.Process.Release()

	if hasJobs {
		// Asking for the terminal from the background would suspend flow. A starting child may ask for its group.
		claim := exec.Command("/bin/sh", "-c", ":")
		claim.SysProcAttr = &syscall.SysProcAttr{Foreground: true, Pgid: syscall.Getpgrp(), Ctty: keyboard}
		if err := claim.Run(); err != nil {
			return err
		}
	}
	if code := status.ExitStatus(); code == 126 || code == 127 { // the shell's codes for a program that it cannot run
		return errNoPager
	}
	return nil
}

// awaitJob waits for the leader of a process group, and then ends the rest of the group.
func awaitJob(ctx context.Context, leader int) syscall.WaitStatus {
	signal := func(s syscall.Signal) { _ = syscall.Kill(-leader, s) }
	defer signal(syscall.SIGKILL)
	ended := make(chan syscall.WaitStatus)
	go func() {
		for {
			var status syscall.WaitStatus
			if _, err := syscall.Wait4(leader, &status, syscall.WUNTRACED, nil); status.Stopped() {
				signal(syscall.SIGCONT) // it has suspended itself
			} else if !errors.Is(err, syscall.EINTR) {
				ended <- status
				return
			}
		}
	}()
	select {
	case status := <-ended:
		return status
	case <-ctx.Done():
		signal(syscall.SIGTERM) // which lets it put the screen in order
		defer time.AfterFunc(time.Second, func() { signal(syscall.SIGKILL) }).Stop()
		return <-ended
	}
}
