package proc

import (
	"cmp"
	"errors"
	"slices"

	"github.com/flow/flow/internal/files"
	"github.com/flow/flow/internal/proc/guard"
	"github.com/flow/flow/internal/proc/keeper"
	"github.com/flow/flow/internal/proc/sandbox"
)

// A Confinement limits what a program can change.
type Confinement struct {
	// Policy is nil for a program that has a sandbox of its own, and only needs the guard.
	Policy *sandbox.Policy
	// TempDir, from [Pool.TempPath], is made for the program, and removed once it has ended. The caller sets TMPDIR.
	TempDir string
	// Hold guards files while the program runs, and Report is told what was put back once it has ended.
	Hold   func() (*guard.Hold, error)
	Report func(guard.Restored) error
}

// Beside returns the confinement for another program, which shares the temporary folder and does not remove it.
func (c *Confinement) Beside() *Confinement {
	beside := c.With(c.TempDir)
	beside.TempDir = ""
	return beside
}

// With returns the confinement with more writable paths.
func (c *Confinement) With(writable ...string) *Confinement {
	wider := *c
	wider.Policy = &sandbox.Policy{Writable: slices.Concat(c.Policy.Writable, writable), AnySocket: c.Policy.AnySocket}
	return &wider
}

// begin adds the confinement to a job, and returns what ends it.
func (c *Confinement) begin(job *keeper.Job) (end func() error, err error) {
	if c == nil {
		return func() error { return nil }, nil
	}
	hold, err := c.Hold()
	if err != nil {
		return nil, err
	}
	job.HoldFile, job.TempDir = hold.File, cmp.Or(job.TempDir, c.TempDir)
	if c.Policy != nil {
		job.Sandbox = c.With(job.TempDir).Policy
	}
	return func() error {
		_ = files.RemoveAll(job.TempDir) // The keeper leaves what the program has made read-only.
		restored, err := hold.Release()
		return errors.Join(err, c.Report(restored))
	}, nil
}
