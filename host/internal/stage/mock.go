package stage

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/host/internal/journal"
	"github.com/flow/flow/host/workflow"
)

// A Rehearsal is the test that a run is part of. Its methods are called concurrently.
type Rehearsal interface {
	// Mock returns the fields of a visit's result, or nil if the stage is really to run. An error ends the run.
	Mock(path string, stage *workflow.Stage) (map[string]json.RawMessage, error)
	// Took hears of each visit that is over. Its end is nil if it failed.
	Took(in *workflow.Workflow, stage *workflow.Stage, end *event.StageEnd)
}

// Pretend gives a stage a mock's result. It still evaluates what the stage would send, so that a mistake there shows.
func (v *Visit) Pretend(fields map[string]json.RawMessage, result *Result) error {
	if err := v.rehearse(result); err != nil {
		return err
	}
	var given struct {
		Error, Feedback *string
		Accepted        *bool
		Stdout, Stderr  string
		ExitCode        int `json:"exit_code"`
	}
	encoded, err := json.Marshal(fields)
	if err := cmp.Or(err, json.Unmarshal(encoded, &given)); err != nil {
		return fmt.Errorf("its mock: %w", err)
	}
	for name, data := range fields {
		if result.Fields[name], err = v.Journal.StoreJSON(data); err != nil {
			return err
		}
	}
	report := finished{shown: "its mock", code: given.ExitCode, output: given.Stdout + given.Stderr}.report(math.MaxInt)
	switch {
	case given.Error != nil:
		return errors.New(*given.Error)
	case v.Stage.Gate != nil:
		if given.ExitCode != 0 {
			result.Feedback = report
		}
		result.Rejected = !*cmp.Or(given.Accepted, new(given.ExitCode == 0))
		result.Feedback = *cmp.Or(given.Feedback, &result.Feedback)
		v.Judged = v.Stage.Gate.Ask != nil
	case given.ExitCode != 0:
		return errors.New(report)
	}
	if v.Stage.Command != nil && fields["output"] == nil && !result.Rejected {
		return v.readOutput(result)
	}
	return nil
}

// rehearse evaluates the stage's work, and fills in the fields that a mock may leave out.
func (v *Visit) rehearse(result *Result) (err error) {
	switch s := v.Stage; {
	case s.Agent != nil:
		result.Fields["cost_usd"], result.Fields["tokens"] = journal.Small(0), journal.Small(event.Tokens{})
		_, err = v.question()
	case s.Command != nil:
		result.Fields["exit_code"] = journal.Small(0)
		_, _, err = v.command(s.Command)
	case s.Gate != nil:
		_, err = v.Text(s.Gate.Ask)
	case s.Subflow != nil:
		_, err = v.SubflowInput()
	case s.Preview != nil:
		result.Fields["cached"], result.Fields["status"] = journal.Small(false), event.Value{JSON: []byte(`"ok"`)}
		_, settingsErr := v.PreviewSettings()
		_, err = v.Text(s.Preview.Project)
		err = errors.Join(settingsErr, err)
	}
	return err
}
