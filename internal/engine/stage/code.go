package stage

import "context"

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
		return result, ran.failure(written)
	}, nil
}
