package runview

import (
	"cmp"
	"encoding/json"
	"path/filepath"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/engine/journal"
	"github.com/flow/flow/internal/lang"
	"github.com/flow/flow/internal/lang/eval"
)

// Workflow reads from the run's folder the copy of the workflow that its latest launch has used.
func (r *Run) Workflow(folder string) (*eval.Workflow, error) {
	snapshot, err := journal.Folder(folder).ReadSource(r.Launch.Source)
	if err != nil {
		return nil, err
	}
	return lang.Restore(snapshot)
}

// JSON reads all of a value, wherever in the run's folder it is stored.
func JSON(folder string, v event.Value) (json.RawMessage, error) {
	whole, err := journal.Folder(folder).Inline(v)
	return whole.JSON, err
}

// Log returns the path of the attempt's log within the run's folder, or "" if it has none.
func (a *Attempt) Log(folder string) string {
	if a.End == nil {
		return journal.Folder(folder).FindLog(a.Visit.Path, a.Seq, cmp.Or(a.LastSeq, a.run.Seq))
	}
	if log, _ := a.End.Result["log"].Text(); log != "" {
		return "logs/" + filepath.Base(log) // the journal has the path that the folder had then
	}
	return ""
}
