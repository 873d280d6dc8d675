package stage

import (
	"context"
	"slices"
)

// tempFail is EX_TEMPFAIL, the code by which a program asks to be tried again later.
const tempFail = 75

// planPoll returns one poll of a wait. The runner repeats it, since the pause between two polls is an event.
func planPoll(site Site) (Job, error) {
	notYet, err := notYetCodes(site)
	if err != nil {
		return nil, err
	}
	c, err := planCommand(site, site.Block.Command)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context) (Result, error) {
		result, ran, err := c.runInto(ctx, site, site.Tools.Files.CapturePoll(site.Path, site.PollLog, shownOutput))
		switch {
		case err != nil:
			return result, err
		case ran.code == 0:
			return result, readOutput(site, result.Fields)
		case slices.Contains(notYet, ran.code):
			result.NotYet = ran.failure(site.Block.Command).Error()
			return result, nil
		}
		return result, ran.failure(site.Block.Command)
	}, nil
}

func notYetCodes(site Site) ([]int, error) {
	codes, err := site.Scope.Integers(site.Block.Wait.NotYet)
	if codes == nil {
		return []int{tempFail}, err
	}
	return codes, nil
}

// meansNotYet says whether an exit code keeps a stage waiting. A fault in the codes has come from the stage's plan.
func meansNotYet(site Site, code int) bool {
	if site.Block.Wait == nil {
		return false
	}
	codes, _ := notYetCodes(site)
	return slices.Contains(codes, code)
}
