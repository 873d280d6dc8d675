package dashboard

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/runview"
)

// A callView is an agent call, on its own page or in its stage's row.
type callView struct {
	*runview.Call
	Run *run
}

// View gives a call what its templates need.
func (r *run) View(call *runview.Call) callView { return callView{call, r} }

// Answer is empty until there is one. A typed answer comes field by field.
func (c callView) Answer() []shownValue {
	switch {
	case c.End == nil || c.End.Answer == nil:
		return nil
	case c.End.Answer.Output.JSON != nil || c.End.Answer.Output.File != "":
		return c.Run.Show("", c.End.Answer.Output).Parts()
	}
	return []shownValue{c.Run.Show("", c.End.Answer.Text)}
}

func (d *Dashboard) callPage(r *run, request *http.Request) ([]byte, error) {
	const pageSize = 200
	n, _ := strconv.Atoi(request.PathValue("number")) // there is no call 0
	call := r.model.Calls[n]
	if call == nil {
		return nil, notFoundError(fmt.Sprintf("The run has no such call; it has made %d.", r.Calls))
	}
	view := struct {
		callView
		State      runview.State
		Record     event.CallRecord
		RecordErr  error
		Request    shownValue
		Window     window
		Shown      []*runview.Activity
		Prev, Next *runview.Call
	}{callView: r.View(call), State: r.stateOf(call.Attempt), Prev: r.model.Calls[n-1], Next: r.model.Calls[n+1]}

	view.Record, view.RecordErr = d.history.Call(r.id, n)
	if view.Request.Text = view.Record.Request; len(view.Request.Text) > 4*longestText {
		view.Request.Text = strings.ToValidUTF8(view.Request.Text[:4*longestText], "")
		view.Request.More = r.FileURL(fmt.Sprintf("calls/%d.json", n))
	}
	view.Window = newWindow(int64(len(call.Activities)), pageSize, from(request, atEnd))
	view.Shown = call.Activities[view.Window.From:view.Window.To]
	return render(dashboardKit(), "call", fmt.Sprintf("Call %d of %s", n, r.Workflow), view)
}
