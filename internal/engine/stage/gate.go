package stage

import (
	"context"
	"math"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/fault"
)

func planGate(site Site) (Job, error) {
	switch {
	case site.Block.Gate.Ask != nil:
		return planQuestion(site)
	case site.Block.Command != nil:
		return planCheck(site)
	}
	// The condition is the gate's work, so a mock takes its place.
	return func(context.Context) (Result, error) {
		accepted, err := site.Scope.Bool(site.Block.Gate.Accept)
		return Result{Rejected: !accepted}, err
	}, nil
}

// planCheck is for a gate that a command decides.
func planCheck(site Site) (Job, error) {
	c, err := planCommand(site, site.Block.Command)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context) (Result, error) {
		result, ran, err := c.run(ctx, site)
		if err != nil {
			return result, err
		}
		// A program that rejects need not manage to print its JSON.
		if err := readOutput(site, result.Fields); ran.code == 0 || fault.Is(err) {
			return result, err
		}
		result.Rejected, result.Feedback = true, ran.report(math.MaxInt)
		return result, nil
	}, nil
}

// planQuestion is for a gate that a person decides. Once they have, nothing is evaluated again.
func planQuestion(site Site) (Job, error) {
	if site.Verdict != nil {
		return func(context.Context) (Result, error) { return decidedBy(site.Verdict), nil }, nil
	}
	text, err := site.Scope.Prose(site.Block.Gate.Ask)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context) (Result, error) {
		images, err := site.Images(site.Block.Gate.Rejection.Attach)
		if err != nil {
			return Result{}, err
		}
		verdict, err := site.Ask(ctx, text, images)
		if err != nil {
			return Result{}, err
		}
		return decidedBy(verdict), nil
	}, nil
}

func decidedBy(verdict *event.Verdict) Result {
	fields := Fields{"feedback": Field(verdict.Feedback)}
	return Result{Fields: fields, Rejected: !verdict.Approved, Feedback: verdict.Feedback}
}
