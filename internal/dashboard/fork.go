package dashboard

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/flow/flow/host/event"
)

// A forkView is the form from which a run is forked.
type forkView struct {
	*run
	Points []event.ForkPoint // those near the chosen one, if there are many
	Chosen int64
	Moved  bool // the point that was asked for has no checkpoint
	Inputs []shownValue
}

// forkPoints keeps them until the run has a new event, since they take a reading of the whole journal.
type forkPoints struct {
	all []event.ForkPoint
	of  *event.Launch
	seq int64
}

func (r *run) forkPoints() (_ []event.ForkPoint, err error) {
	if known := &r.points; known.of != r.model.Launch || known.seq != r.model.Seq {
		if known.all, err = r.follower.History.ForkPoints(r.id); err != nil {
			return nil, err
		}
		known.of, known.seq = r.model.Launch, r.model.Seq
	}
	return r.points.all, nil
}

func forkPage(r *run, request *http.Request) ([]byte, error) {
	const mostOnEachSide = 200
	points, err := r.forkPoints()
	if err != nil {
		return nil, err
	}
	view := forkView{run: r, Inputs: r.editableInputs()}
	if len(points) > 0 {
		wanted := number(request, "at", 0)
		bySeq := func(p event.ForkPoint, seq int64) int { return cmp.Compare(p.Seq, seq) }
		i, found := slices.BinarySearchFunc(points, wanted, bySeq)
		if !found {
			i = max(0, i-1)
		}
		view.Points = points[max(0, i-mostOnEachSide):min(len(points), i+mostOnEachSide)]
		view.Chosen, view.Moved = points[i].Seq, wanted != 0 && !found
	}
	return render(dashboardKit(), "fork", "Fork "+r.Workflow, view)
}

// editableInputs leaves out those that are too long for a page.
func (r *run) editableInputs() []shownValue {
	return slices.DeleteFunc(r.ShowAll(r.model.Launch.Input), func(v shownValue) bool { return v.More != "" })
}

// readFork completes a fork. It takes only the inputs that were edited, since the page has none of their secrets.
func (d *Dashboard) readFork(a *action, request *http.Request) error {
	return d.recent.with(d.history, a.ID, func(r *run) error {
		points, err := r.forkPoints()
		if err != nil {
			return err
		}
		from := request.PostFormValue("from")
		i := slices.IndexFunc(points, func(p event.ForkPoint) bool { return p.String() == from })
		if i < 0 {
			return fmt.Errorf("the run cannot be forked from %q; choose one of the points that its page offers", from)
		}
		a.From, a.Input = points[i], map[string]string{}
		for _, input := range r.editableInputs() {
			if given, ok := request.PostForm["input."+input.Name]; ok && typed(given[0]) != typed(input.Text) {
				a.Input[input.Name] = typed(given[0])
			}
		}
		return nil
	})
}

// typed returns a text with the ends of lines that it has in a form's field, whichever a browser sends.
func typed(text string) string { return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text) }
