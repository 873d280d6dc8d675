package publish

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"os"

	quickjson "github.com/segmentio/encoding/json"

	"github.com/flow/flow/internal/files"
	"github.com/flow/flow/internal/plainjson"
	"github.com/flow/flow/internal/preview"
)

// The protocol keeps all of a session's steps in one file, which each push must replace.
// So the earlier steps are only checked and copied, and never decoded or encoded again.

// stepIndent is that of a step in the file.
const stepIndent = "    "

// readSteps returns the steps of a trajectory as they were written.
func readSteps(path string) ([]json.RawMessage, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var stored struct {
		Steps []json.RawMessage `json:"steps"`
	}
	if rest, err := quickjson.Parse(content, &stored, quickjson.DontCopyRawMessage); err == nil && len(rest) == 0 {
		return stored.Steps, nil
	}
	stored.Steps = nil
	err = json.Unmarshal(content, &stored) // which says better what is wrong
	return stored.Steps, err
}

func encodeStep(step preview.Step) (json.RawMessage, error) {
	line, err := plainjson.Marshal(step)
	var indented bytes.Buffer
	err = errors.Join(err, json.Indent(&indented, line, stepIndent, "  "))
	return indented.Bytes(), err
}

// replaceTrajectory writes a trajectory with these steps in place of its own.
func (w workbench) replaceTrajectory(path string, t preview.Trajectory, steps []json.RawMessage) error {
	t.Steps = []preview.Step{}
	frame, err := plainjson.Document(t, "  ")
	if err != nil {
		return err
	}
	file, err := files.Create(w.dir, 0o644)
	if err != nil {
		return err
	}
	end := bytes.LastIndexByte(frame, ']') // of the steps, which come last
	out := bufio.NewWriterSize(file, 256<<10)
	_, _ = out.Write(frame[:end]) // Flush returns the first error.
	for i, step := range steps {
		if i > 0 {
			_ = out.WriteByte(',')
		}
		_, _ = out.WriteString("\n" + stepIndent)
		_, _ = out.Write(step)
	}
	_, _ = out.WriteString("\n  " + string(frame[end:]))
	if err := out.Flush(); err != nil {
		file.Discard()
		return err
	}
	return file.Commit(path, files.SyncContent)
}
