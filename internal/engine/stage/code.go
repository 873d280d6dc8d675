package stage

import (
	"context"
	"errors"
	"strings"
)

func planCode(site Site) (Job, error) {
	written := site.Block.Command
	if written == nil {
		return func(context.Context) (Result, error) { return Result{}, nil }, nil
	}
	c, err := planCommand(site, written)
	if err != nil {
		return nil, err
	}

	return func(ctx context.Context) (Result, error) {
		result, ran, err := c.run(ctx, site)
		if err != nil {
			return result, err
		}
		if ran.code == 0 {
			return result, readOutput(site, result.Fields)
		}
		if written.Script != nil && strings.Contains(ran.shown, "\n") && strings.TrimSpace(ran.output) != "" {
			ran.shown = "its script" // the text of the script would bury what it has printed
		}
		const lines = 15 // the log has the rest
		return result, errors.New(ran.report(lines))
	}, nil
}
