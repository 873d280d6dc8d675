package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/flow/flow/plugins/preview-web/internal/devtools"
)

const (
	// quietTime without a request shows that a page has what it fetches after loading.
	quietTime = 200 * time.Millisecond
	// settleLimit ends the wait for a page that is never quiet.
	settleLimit = 5 * time.Second
)

var errTimeout = errors.New("timed out")

// load opens the page, and waits for its load event.
func (p *page) load(ctx context.Context) error {
	ctx, cancel := context.WithTimeoutCause(ctx, p.options.loadTimeout(), errTimeout)
	defer cancel()
	navigated, err := devtools.Navigate.Call(ctx, p.Session, devtools.Destination{URL: p.site.page.String()})
	if err == nil && navigated.ErrorText == "" {
		err = p.await(ctx, func(now progress) bool { return now.loaded || p.fault(now.document) != nil })
	}
	now := p.progress()
	if errors.Is(err, errTimeout) {
		return p.neverLoaded(now)
	}
	now.document.failure = cmp.Or(now.document.failure, navigated.ErrorText)
	return cmp.Or(err, p.fault(now.document))
}

// settle waits for what a loaded page goes on to fetch, but not for ever.
func (p *page) settle(ctx context.Context) error {
	started, limit := time.Now(), min(settleLimit, p.options.loadTimeout())
	return p.await(ctx, func(now progress) bool {
		waited := time.Since(started) - p.options.wait()
		quiet := now.loaded && len(now.awaited) == 0 && now.quietFor >= quietTime
		return waited >= 0 && quiet || waited >= limit
	})
}

func (p *page) await(ctx context.Context, done func(progress) bool) error {
	for tick := time.Tick(10 * time.Millisecond); !done(p.progress()); {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-p.Closed():
			return devtools.ErrClosed
		case <-tick:
		}
	}
	return nil
}

// fault returns an error if the browser shows something else in place of the page.
func (p *page) fault(document request) error {
	name, failure := p.site.name(document.url), document.failure
	switch status := document.status; {
	case status == http.StatusUnauthorized || failure == "net::ERR_INVALID_AUTH_CREDENTIALS":
		return errors.New("the server wants a password (HTTP 401); give the right one as http://USER:PASSWORD@HOST/")
	case status >= http.StatusInternalServerError:
		return fmt.Errorf("%s: %s; see the server's log", name, p.site.explain(document.url, status))
	case status >= http.StatusBadRequest:
		return fmt.Errorf("%s: %s; check the address", name, p.site.explain(document.url, status))
	case failure == "":
		return nil
	case failure == "net::ERR_ABORTED":
		return errors.New("the server sent a download or nothing, and no page; check the address")
	case failure == "net::ERR_UNSAFE_PORT":
		return fmt.Errorf("browsers refuse that port (%s); serve the page on another", failure)
	case strings.HasPrefix(failure, "net::ERR_CERT_") || strings.HasPrefix(failure, "net::ERR_SSL_"):
		return fmt.Errorf("there is no secure connection (%s); use http://, or a certificate that is trusted", failure)
	}
	return fmt.Errorf("the server gave no page for %s (%s); start it, or check the address", name, failure)
}

func (p *page) neverLoaded(now progress) error {
	cause := "a script of its own, or the server's answer, does not end; fix that"
	switch {
	case now.document.status == 0:
		cause = "the server has not answered; see its log"
	case len(now.awaited) > 0:
		cause = "it still waits for " + oneLine(strings.Join(now.awaited, ", ")) + "; fix that"
	}
	return fmt.Errorf("the page did not load in %v: %s, or raise the option load_timeout_ms",
		p.options.loadTimeout(), cause)
}
