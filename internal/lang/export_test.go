package lang

import (
	"github.com/flow/flow/internal/lang/check"
	"github.com/flow/flow/internal/lang/config"
	"github.com/flow/flow/internal/lang/eval"
)

// LoadSnapshot makes all the checks of [Load], and like [Restore] reads no file.
func LoadSnapshot(snapshot *eval.Snapshot) (*eval.Workflow, error) {
	return onlyIfSound(eval.NewLibrary(snapshot, config.Disk, false, check.All).Load(snapshot.Path, snapshot.Path, nil))
}
