package runner

import (
	"cmp"
	"fmt"
	"path/filepath"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/engine/stage"
	"github.com/flow/flow/internal/lang/config"
)

// An ending is the record of a stage's end while it is being made. Each step sees what those before it have added.
type ending struct {
	runner runner
	site   stage.Site // its scope sees the record
	result stage.Result
	record *event.StageEnd
	judged bool // self.feedback is the gate's own, and no longer what waits for the next agent
}

// conclude turns what a stage's work has come to into the record of its end. The
// order is a gate's verdict, set, move_to, allow_failure and the edges. An error
// is a failure that the stage does not allow.
func (a attempt) conclude(result stage.Result, failure error) (*event.StageEnd, error) {
	block := a.site.Block
	fields, err := a.runner.journal.StoreAll(result.Fields)
	if err != nil {
		return nil, err
	}
	fields["ok"] = stage.Field(true)
	e := &ending{runner: a.runner, site: a.site, result: result, record: &event.StageEnd{
		Kind: string(block.Kind), Outcome: config.OK, Treatment: event.WentOn, Result: fields,
		Ended: result.LeftoverProcesses,
	}}
	e.judged = block.Gate != nil && block.Gate.Ask != nil // so that its feedback can quote the person
	e.rescope()

	routes := a.branch == nil
	if failure == nil && routes {
		failure = e.apply()
	}
	if failure != nil && !a.hasItems() {
		failure = e.allow(failure)
	}
	if failure == nil && routes {
		failure = e.route()
	}
	return e.record, failure
}

// rescope gives the stage's expressions the run as it will be after the record so far.
func (e *ending) rescope() {
	block, moment := e.site.Block, e.runner.moment(e.site.Block)
	moment.Item, moment.Progress = e.site.Scope.Item, progress{runner: e.runner, end: e.record, ending: block}
	moment.Dir, moment.Judged = cmp.Or(e.record.MoveTo, moment.Dir), e.judged
	e.site.Scope = e.runner.binding.At(moment)
}

// apply completes a gate's verdict, and evaluates set and move_to.
func (e *ending) apply() (err error) {
	if e.site.Block.Gate != nil {
		if err := e.judge(); err != nil {
			return err
		}
	}
	e.moveTo(e.result.MoveTo)
	if err := e.setData(); err != nil {
		return err
	}

	written, scope := e.site.Block.MoveTo, e.site.Scope
	if written == nil {
		return nil
	}
	dir, err := scope.Text(written)
	if err != nil {
		return err
	}
	if !filepath.IsAbs(dir) {
		return scope.Invalid(written, fmt.Errorf(`%q is not an absolute path; start it with "${run.dir}/"`, dir))
	}
	if err := stage.CheckDir(dir); err != nil {
		return scope.Invalid(written, err)
	}
	e.moveTo(filepath.Clean(dir))
	return nil
}

func (e *ending) setData() error {
	set, appended := map[string]event.Value{}, map[string]event.Value{}
	for _, assignment := range e.site.Block.Set {
		encoded, err := e.site.Scope.JSON(assignment.Value)
		if err != nil {
			return err
		}
		stored, isAddition, err := e.runner.journal.StoreChange(e.runner.recordedDatum(assignment.Name), encoded)
		switch {
		case err != nil:
			return err
		case isAddition:
			appended[assignment.Name] = stored
		default:
			set[assignment.Name] = stored
		}
	}
	// The record gets them only now, since all are computed from the old values.
	if len(set) > 0 {
		e.record.Set = set
	}
	if len(appended) > 0 {
		e.record.Append = appended
	}
	return nil
}

func (e *ending) moveTo(dir string) {
	if dir != "" {
		e.record.MoveTo = dir
		e.rescope()
	}
}

func (e *ending) judge() (err error) {
	e.record.Result["accepted"] = stage.Field(!e.result.Rejected)
	if e.result.Rejected {
		if e.record.Feedback, err = e.feedback(e.site.Block.Gate.Rejection, e.result.Feedback); err != nil {
			return err
		}
	}
	if e.record.Feedback != nil {
		e.record.Result["feedback"] = e.record.Feedback.Text
	}
	e.judged = true
	e.rescope()
	return nil
}

// allow turns a failure into a result, if the stage allows failure and this one can be allowed.
func (e *ending) allow(failure error) error {
	allowed, err := e.site.Scope.Bool(e.site.Block.AllowFailure)
	if err != nil || !allowed || e.runner.halts(failure) {
		return failure
	}
	e.record.FailureAllowed, e.record.Set, e.record.Append = true, nil, nil
	e.record.Result["ok"] = stage.Field(false)
	delete(e.record.Result, "output")
	e.record.Result["error"], err = e.runner.journal.StoreError(failure)
	return err
}
