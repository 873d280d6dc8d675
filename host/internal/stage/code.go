package stage

import (
	"context"
	"errors"
	"strings"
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
		if v.Stage.Command.Script != nil && strings.Contains(ran.shown, "\n") && strings.TrimSpace(ran.output) != "" {
			ran.shown = "its script" // whose text would bury what it has said
		}
		const lines = 15 // the log has the rest
		return errors.New(ran.report(lines))
	}
	return v.readOutput(result)
}
