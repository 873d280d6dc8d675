// Package filelock holds the operating system's locks on files and folders, which die with their process.
package filelock

import (
	"context"
	"errors"
	"os"
	"syscall"
	"time"
)

// ErrHeld means that another process has the lock.
var ErrHeld = errors.New("the lock is held")

// A Lock is a lock on an open file.
type Lock struct{ *os.File }

// Try locks a file, which it creates if need be, unless another process has locked it.
func Try(path string) (Lock, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return Lock{}, err
	}
	ctx, cancel := context.WithTimeoutCause(context.Background(), 5*time.Second, ErrHeld)
	defer cancel()
	// Held takes a shared lock for a moment, which is worth waiting out.
	return acquire(ctx, file, syscall.LOCK_EX, func() bool { return Held(path) })
}

// Wait locks a file or folder that exists, as soon as it is free.
func Wait(ctx context.Context, path string) (Lock, error) {
	file, err := os.Open(path)
	if err != nil {
		return Lock{}, err
	}
	return acquire(ctx, file, syscall.LOCK_EX, func() bool { return false })
}

// TakeTurn waits for a lock on a file, which it creates if need be. Those who need not be alone share the lock.
func TakeTurn(ctx context.Context, path string, alone bool) (Lock, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|os.O_CREATE, 0o666)
	if err != nil {
		return Lock{}, err
	}
	how := syscall.LOCK_SH
	if alone {
		how = syscall.LOCK_EX
	}
	return acquire(ctx, file, how, func() bool { return false })
}

// acquire polls, because nothing can interrupt a wait in flock.
func acquire(ctx context.Context, file *os.File, how int, giveUp func() bool) (Lock, error) {
	for pause := time.Millisecond; ; pause = min(2*pause, 20*time.Millisecond) {
		err := syscall.Flock(int(file.Fd()), how|syscall.LOCK_NB)
		if err == nil {
			return Lock{file}, nil
		}
		if errors.Is(err, syscall.EWOULDBLOCK) {
			if err = context.Cause(ctx); giveUp() {
				err = ErrHeld
			}
		}
		if err != nil {
			file.Close()
			return Lock{}, err
		}
		time.Sleep(pause)
	}
}

// Held says whether some process has the lock.
func Held(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer Lock{file}.Release()
	return errors.Is(syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB), syscall.EWOULDBLOCK)
}

// Release unlocks before it closes, because a child that is being started may still share the file.
func (l Lock) Release() {
	_ = syscall.Flock(int(l.Fd()), syscall.LOCK_UN)
	l.Close()
}
