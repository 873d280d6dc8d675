package stage

import (
	"context"
	"errors"
)

func (v *Visit) code(ctx context.Context, result *Result) error {
	if v.Stage.Command == nil {
		return nil
	}
	ran, err := v.runCommand(ctx, result)
	if err != nil {
		return err
	}
	if ran.code != 0 {
		const lines = 15 // the log has the rest
		return errors.New(ran.report(lines))
	}
	return v.readOutput(result)
}
