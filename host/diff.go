package host

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/engine"
	"github.com/flow/flow/internal/engine/checkpoint"
	"github.com/flow/flow/internal/engine/redact"
)

// DiffOptions say which of a run's changes to look at. The zero value is all those in the checkout where it works.
type DiffOptions struct {
	// Stage is the path of a stage, and includes the stages in it.
	Stage string
	// Visit is one visit of that stage, counted from 1. Zero is all of them.
	Visit int
}

// A Diff is what a run, or one of its stages, has changed.
type Diff struct {
	Checkout string        `json:"checkout"` // the top directory, where the paths start
	Changes  event.Changes `json:"changes"`  // with every file
	// LeftOut has the files and folders that are too large for a checkpoint, or cannot be read.
	LeftOut []string `json:"left_out"`
	// Elsewhere has the stages that have changed other checkouts, such as the worktrees of branches.
	Elsewhere []string `json:"elsewhere"`
	// Protected has the changed files that the run protects from one of its agents, so that something else changed them.
	Protected []string `json:"protected"`
	// Redacted says that the patch has had a secret taken out, so that it no longer gives the same files.
	Redacted bool `json:"redacted"`
}

// Diff compares a run's checkpoints. Unless patch is nil, it writes there a patch that git apply takes at the top of
// the checkout. For a run that is at work or has crashed, it includes what has changed since the latest checkpoint.
func (h History) Diff(id string, options DiffOptions, patch io.Writer) (Diff, error) {
	folder, err := h.folder(id)
	if err != nil {
		return Diff{}, err
	}
	c, err := checkpoint.Compare(folder, checkpoint.Query(options))
	switch {
	case errors.Is(err, checkpoint.ErrNoCheckpoints) && options.Stage != "":
		return Diff{}, noCheckpoints(fmt.Sprintf("the stage %s of run %s", options.Stage, id))
	case errors.Is(err, checkpoint.ErrNoCheckpoints):
		return Diff{}, noCheckpoints("run " + id)
	case err != nil:
		return Diff{}, err
	}
	defer c.Close()
	changes, err := c.Changes()
	if err != nil {
		return Diff{}, err
	}
	diff := Diff{
		Checkout: c.Checkout, Changes: *changes, Protected: c.Protected(changes.Files),
		LeftOut: append([]string{}, c.LeftOut...), Elsewhere: append([]string{}, c.Elsewhere...),
	}
	if patch == nil {
		return diff, nil
	}
	secrets := redact.New(append(redact.InEnvironment(os.Environ()), engine.StoredSecrets(folder, c.Run)...)...)
	redacted := secrets.Writer(patch)
	err = cmp.Or(c.Patch(redacted, secrets.FindForms), redacted.Flush())
	diff.Redacted = redacted.HasRedacted()
	return diff, err
}
