package web

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/flow/flow/plugins/preview-web/internal/devtools"
)

// tallest is the most that models take, and that flow compares.
const tallest = 8000

const (
	// loadLazily stands in for the scrolling that would load the rest of a page.
	loadLazily = `document.querySelectorAll("[loading=lazy]").forEach(e => { e.loading = "eager" })`
	// finishAnimations keeps a fade from being caught half way. One without an end cannot be finished.
	finishAnimations = `document.getAnimations().forEach(a => { try { a.finish() } catch {} })`
	measure          = `(root => ({
		title: document.title, width: root.clientWidth, scrollWidth: root.scrollWidth, scrollHeight: root.scrollHeight,
		left: visualViewport.pageLeft, top: visualViewport.pageTop, zoom: visualViewport.scale,
	}))(document.scrollingElement ?? document.documentElement)`
)

// A layout is what measure returns, in CSS pixels.
type layout struct {
	Title        string  `json:"title"`
	Width        int     `json:"width"`
	ScrollWidth  int     `json:"scrollWidth"`
	ScrollHeight int     `json:"scrollHeight"`
	Left         float64 `json:"left"`
	Top          float64 `json:"top"`
	Zoom         float64 `json:"zoom"` // under 1 if a mobile device shrinks the page to fit
}

func (l layout) overflow() int { return max(0, l.ScrollWidth-l.Width) }

// photograph takes the picture of a page that has loaded.
func (p *page) photograph(ctx context.Context) (shot, error) {
	if p.options.FullPage {
		if _, err := p.evaluate(ctx, loadLazily); err != nil {
			return shot{}, err
		}
	}
	if err := p.settle(ctx); err != nil {
		return shot{}, err
	}
	s := shot{device: p.device}
	if _, err := p.evaluate(ctx, finishAnimations); err != nil {
		return s, err
	}
	measured, err := p.evaluate(ctx, measure)
	if err != nil {
		return s, err
	}
	if err := json.Unmarshal(measured, &s.layout); err != nil {
		return s, err
	}
	capture, whole := p.frame(s.layout)
	// Drawing is the browser's work, so a short load_timeout_ms does not hurry it.
	screenshot, err := ask(ctx, max(p.options.loadTimeout(), 30*time.Second), p, devtools.CaptureScreenshot, capture)
	s.png, s.progress = screenshot.Data, p.progress()
	for _, name := range s.awaited {
		s.problems.add(stillLoading, name)
	}
	if !whole {
		s.problems.add(cutOff, fmt.Sprintf("the picture shows only the page's first %d pixels", tallest))
	}
	return s, cmp.Or(err, p.fault(s.document)) // the page may have gone somewhere else since it loaded
}

// frame chooses what a picture shows. Whatever the device's pixel ratio, the picture is as wide as its
// screen is in CSS pixels: more would only cost a model more.
func (p *page) frame(l layout) (capture devtools.Capture, whole bool) {
	d, zoom := p.device, cmp.Or(l.Zoom, 1)
	clip := devtools.Clip{
		X: l.Left, Y: l.Top, Width: math.Round(float64(d.width) / zoom), Height: math.Round(float64(d.height) / zoom),
		Scale: zoom / float64(d.pixelRatio),
	}
	height, most := float64(l.ScrollHeight), math.Floor(tallest/zoom)
	if !p.options.FullPage || height <= clip.Height {
		return devtools.Capture{Clip: clip}, true
	}
	clip.Y, clip.Height = 0, min(height, most)
	return devtools.Capture{Clip: clip, BeyondViewport: true}, height <= most
}

func (p *page) evaluate(ctx context.Context, expression string) (json.RawMessage, error) {
	evaluation := devtools.Evaluation{Expression: expression, ReturnByValue: true}
	evaluated, err := ask(ctx, p.options.loadTimeout(), p, devtools.Evaluate, evaluation)
	if err == nil && evaluated.Thrown != nil {
		err = errors.New("the page cannot be measured: " + oneLine(describe(evaluated.Thrown.Value)))
	}
	return evaluated.Result.Value, err
}

// ask sends a command that a busy page would never answer.
func ask[P, R any](ctx context.Context, limit time.Duration, p *page, m devtools.Method[P, R], params P) (R, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("the page loaded, and then did not respond for %v: "+
		"a script may be running without end; fix that, or raise the option load_timeout_ms", limit))
	defer cancel()
	return m.Call(ctx, p.Session, params)
}
