package stage

import (
	"context"
	"fmt"
	"strings"

	"github.com/flow/flow/internal/engine/checkpoint"
	"github.com/flow/flow/internal/engine/confine"
	"github.com/flow/flow/internal/work"
)

func planMerge(site Site) (Job, error) {
	writable, err := site.Scope.Texts(site.Block.Merge.Writable)
	if err != nil {
		return nil, err
	}
	contributions, err := site.Contributions()
	if err != nil {
		return nil, err
	}
	limits := confine.Request{Dir: site.Scope.Dir, Writable: writable, Env: site.Environment()}

	return func(ctx context.Context) (Result, error) {
		merged, err := site.Tools.Checkpoints.Merge(ctx, checkpoint.MergeRequest{
			Stage: site.Path, Dir: site.Scope.Dir, Contributions: contributions,
			Guarded: func(top string) []string { return site.Tools.Confiner.GuardedIn(top, limits) },
		})
		result := Result{Fields: mergeFields(merged)}
		if result.Rejected = len(merged.Conflict.Paths()) > 0; result.Rejected {
			result.Feedback = describeConflict(merged.Conflict)
		}
		return result, err
	}, nil
}

func mergeFields(merged checkpoint.Merged) Fields {
	list := func(names []string) []string { return append([]string{}, names...) } // and never null
	return Fields{
		"merged": Field(list(merged.Changed)), "unchanged": Field(list(merged.Unchanged)),
		"failed": Field(list(merged.Failed)), "conflicts": Field(list(merged.Conflict.Paths())),
	}
}

func describeConflict(conflict work.Unresolved) string {
	var text strings.Builder
	fmt.Fprintf(&text, "The incoming work of %s conflicts with the current files.\n%s",
		conflict.Who, strings.Join(conflict.Messages, "\n"))
	if len(conflict.Marked) > 0 {
		fmt.Fprintf(&text, "\n\nThese files have conflict markers. Keep what both sides meant, and remove every marker:"+
			"\n- %s", strings.Join(conflict.Marked, "\n- "))
	}
	if len(conflict.Companions) > 0 {
		fmt.Fprintf(&text, "\n\nEach of these stands beside a file that cannot have markers. One that ends in .INCOMING "+
			"is the incoming version. Fix the file itself, and then delete these:\n- %s",
			strings.Join(conflict.Companions, "\n- "))
	}
	return text.String()
}
