package stage

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/duration"
	"github.com/flow/flow/internal/engine/agent"
	"github.com/flow/flow/internal/engine/checkpoint"
	"github.com/flow/flow/internal/lang/config"
	"github.com/flow/flow/sdk"
)

// Mock returns the result that a test gives a stage. It still evaluates the stage, so that a mistake there shows.
func Mock(site Site, given map[string]json.RawMessage) (result Result, err error) {
	if plan := kinds[site.Block.Kind]; plan != nil {
		_, err = plan(site)
	} else if site.Block.Subflow != nil {
		_, err = site.Scope.SubflowInput()
	}
	if err != nil {
		return result, err
	}
	var mock struct {
		Error, Feedback *string
		Accepted        *bool
		Stdout, Stderr  string
		Failure         sdk.FailureKind
		ResetsIn        string `json:"resets_in"`
		ExitCode        int    `json:"exit_code"`
		TimedOut        bool   `json:"timed_out"`
	}
	if err := json.Unmarshal(Field(given).JSON, &mock); err != nil {
		return result, fmt.Errorf("its mock: %w", err)
	}
	result.Fields = mockDefaults(site.Block)
	if agents, err := site.Scope.Agents(); err == nil && site.Block.Agent != nil {
		result.Fields["fallback"] = Field(agents[site.Agent].Fallback)
		if mock.Failure != "" {
			failure := &sdk.Failure{Kind: mock.Failure, Message: *cmp.Or(mock.Error, new("its mock has failed"))}
			if resetsIn, err := duration.Parse(mock.ResetsIn); err == nil {
				failure.ResetsAt = time.Now().Add(resetsIn).Truncate(time.Second)
			}
			return result, agent.Explain(agents[site.Agent], failure)
		}
	}
	for name, data := range given {
		result.Fields[name] = event.Value{JSON: data}
	}
	if given["changes"] != nil && given["all_changes"] == nil {
		result.Fields["all_changes"] = result.Fields["changes"]
	}

	report := finished{shown: "its mock", code: mock.ExitCode, output: mock.Stdout + mock.Stderr}.report(math.MaxInt)
	switch {
	case mock.Error != nil:
		return result, errors.New(*mock.Error)
	case site.Block.Gate != nil:
		if mock.ExitCode != 0 {
			result.Feedback = report
		}
		result.Rejected = !*cmp.Or(mock.Accepted, new(mock.ExitCode == 0))
		result.Feedback = *cmp.Or(mock.Feedback, &result.Feedback)
	case mock.TimedOut || meansNotYet(site, mock.ExitCode):
		result.NotYet = report
		return result, nil
	case mock.ExitCode != 0:
		return result, errors.New(report)
	}
	if site.Block.Command != nil && given["output"] == nil && !result.Rejected {
		return result, readOutput(site, result.Fields)
	}
	return result, nil
}

// mockDefaults returns the fields that a mock may leave out, and that would then be null.
func mockDefaults(block *config.Stage) Fields {
	switch {
	case block.Agent != nil:
		none := event.Value{JSON: json.RawMessage(`{"files":[],"diff":""}`)}
		return Fields{"cost_usd": Field(0), "tokens": Field(event.Tokens{}), "changes": none, "all_changes": none}
	case block.Commit != nil:
		return Fields{"committed": Field(true)}
	case block.Merge != nil:
		return mergeFields(checkpoint.Merged{})
	case block.Command != nil:
		return Fields{"exit_code": Field(0)}
	case block.Preview != nil:
		return Fields{"cached": Field(false), "status": Field("ok")}
	}
	return Fields{}
}
