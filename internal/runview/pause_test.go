package runview_test

import (
	"fmt"
	"testing"

	"github.com/flow/flow/internal/runview"
)

func TestRetriesAndPauses(t *testing.T) {
	run := runview.New(runview.WholeHistory)
	apply(t, run, `
		launch -
		stage_start all "visit":1,"attempt":1
		stage_start all/a "visit":1,"attempt":1,"parent":"all"
		stage_start all/b "visit":1,"attempt":1,"parent":"all"
		stage_fail all/a "retry":{"reason":"passing","count":2,"max":8,"not_before":"1970-01-01T00:00:14Z"}
		stage_start all/a "visit":1,"attempt":2,"parent":"all"
		pause all/a "wait":{"reason":"retry"}`)
	if run.Paused() {
		t.Error("the run is paused while a branch works")
	}
	if apply(t, run, `pause - "detail":"flow is suspended"`); !run.Paused() || run.Suspension() == nil {
		t.Error("a suspension does not pause the run")
	}
	apply(t, run, `
		pause_end -
		stage_end all/b`)
	if all := run.Attempts()[0]; !run.Paused() || all.InnerEnded != 1 {
		t.Errorf("paused is %v, with %d done", run.Paused(), all.InnerEnded)
	}
	apply(t, run, `
		pause_end all/a
		stage_end all/a
		stage_end all`)
	got := timeline(run, func(a *runview.Attempt) string { return fmt.Sprintf(" %v %q", a.Elapsed(), a.Sequel()) })
	const want = `all 1.1 done 9s ""
  all/a 1.1 retried 2s "retry 2 of 8 in 10s"
  all/b 1.1 done 5s ""
  all/a 1.2 done 4s ""
`
	if got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}
