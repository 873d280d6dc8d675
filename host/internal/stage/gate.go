package stage

import (
	"context"
	"math"

	"github.com/flow/flow/internal/fault"
)

func (v *Visit) gate(ctx context.Context, result *Result) error {
	if v.Stage.Gate.Ask != nil {
		return v.ask(ctx, result)
	}
	if v.Stage.Command == nil {
		accepted, err := v.Bool(v.Stage.Gate.Accept)
		result.Rejected = !accepted
		return err
	}
	ran, err := v.runCommand(ctx, result)
	if err != nil {
		return err
	}
	if err := v.readOutput(result); ran.code == 0 || fault.Is(err) {
		return err // a program that rejects need not manage to print its JSON
	}
	result.Rejected, result.Feedback = true, ran.report(math.MaxInt)
	return nil
}
