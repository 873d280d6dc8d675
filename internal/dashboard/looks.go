package dashboard

import (
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/preview"
	"github.com/flow/flow/internal/preview/publish"
)

// A lookView is one use of the tool preview in an agent's call.
type lookView struct {
	*event.Activity
	In     callView
	Number int // from 1, among the call's

	Seen *preview.Bundle // nil if the look failed, or Err says why it cannot be shown
	Err  error
}

// Look opens what an agent saw.
func (c callView) Look(a *event.Activity) lookView {
	view := lookView{Activity: a, In: c, Number: 1 + slices.Index(c.Looks, a)}
	if !a.Failed {
		view.Seen, view.Err = c.Run.openBundle(a.Bundle)
	}
	return view
}

// LastLook is nil for a call without any. A failed one is not passed over, or an older picture would seem current.
func (c callView) LastLook() *lookView {
	if len(c.Looks) == 0 {
		return nil
	}
	return new(c.Look(c.Looks[len(c.Looks)-1]))
}

// URL is that of the look's own page.
func (v lookView) URL() string {
	return fmt.Sprintf("%s/calls/%d/looks/%d", v.In.Run.URL(), v.Call, v.Number)
}

// Pictures are those that the agent was sent.
func (v lookView) Pictures() (pictures []media) {
	if v.Seen == nil {
		return nil
	}
	for _, path := range publish.Pictures(v.Seen) {
		for _, a := range v.Seen.Manifest.Artifacts {
			if filepath.Join(v.Seen.Dir, a.Path) != path {
				continue
			}
			if m, err := newMedia(v.Seen, a, v.In.Run); err == nil && m.IsImage() {
				pictures = append(pictures, m)
			}
		}
	}
	return pictures
}

func lookPage(r *run, request *http.Request) ([]byte, error) {
	number, _ := strconv.Atoi(request.PathValue("number")) // there is no call 0, and no look 0
	look, _ := strconv.Atoi(request.PathValue("look"))
	call := r.model.Calls[number]
	if call == nil || look < 1 || look > len(call.Looks) || call.Looks[look-1].Failed {
		return nil, notFoundError("The run has no such preview.")
	}
	view := r.View(call).Look(call.Looks[look-1])
	if view.Err != nil {
		return nil, view.Err
	}
	return render(dashboardKit(), "look-page", fmt.Sprintf("Look %d of call %d", look, number), struct {
		lookView
		View previewView
	}{view, bundleView(view.Seen, r)})
}
