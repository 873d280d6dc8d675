package web

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/flow/flow/plugins/preview-web/internal/devtools"
)

// A page is one visit to a site, on one device.
type page struct {
	devtools.Session
	*watcher
	device  device
	options options
}

// A shot is a picture of a page, and what was learnt in taking it.
type shot struct {
	device device
	layout layout
	png    []byte
	progress
}

var errCrashed = errors.New("the page crashed the browser's tab; see whether it uses memory without end")

// shoot visits a site in a new browser context, whose end also ends whatever the page was doing.
func (b *browser) shoot(ctx context.Context, s *site, d device, o options) (shot, error) {
	private, err := devtools.CreateBrowserContext.Call(ctx, b.Session, s.proxy())
	if err != nil {
		return shot{}, err
	}
	defer b.dispose(private)
	if s.folder != nil {
		b.treatAsLocal(s.origin(), private)
	}
	session, target, err := b.newTab(ctx, private)
	if err != nil {
		return shot{}, err
	}
	defer session.Forget()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	devtools.TargetCrashed.Handle(session, func(devtools.None) { cancel(errCrashed) })

	p := &page{Session: session, watcher: watch(session, target.ID, s), device: d, options: o}
	if err := p.prepare(ctx, b.version); err != nil {
		return shot{}, err
	}
	if err := p.load(ctx); err != nil {
		return shot{}, err
	}
	return p.photograph(ctx)
}

func (b *browser) newTab(
	ctx context.Context, in devtools.BrowserContext,
) (session devtools.Session, target devtools.Target, err error) {
	err = devtools.SetDownloadBehavior.Do(ctx, b.Session, devtools.DownloadBehavior{BrowserContext: in, Behavior: "deny"})
	if err != nil {
		return session, target, err
	}
	target, err = devtools.CreateTarget.Call(ctx, b.Session, devtools.NewTarget{BrowserContext: in, URL: "about:blank"})
	if err != nil {
		return session, target, err
	}
	attached, err := devtools.AttachToTarget.Call(ctx, b.Session, devtools.Attachment{Target: target, Flatten: true})
	return b.Attached(attached.SessionID), target, err
}

// treatAsLocal lets a file reach local servers, as it could if it came from one. The permission's name
// depends on the browser's version, and older ones need none, so a refusal does not matter.
func (b *browser) treatAsLocal(origin string, in devtools.BrowserContext) {
	for _, name := range []string{"local-network-access", "local-network", "loopback-network"} {
		devtools.SetPermission.Post(b.Session, devtools.Permission{
			BrowserContext: in, Origin: origin, Of: devtools.PermissionName{Name: name}, Setting: "granted",
		})
	}
}

// dispose hangs up on a browser that cannot end a context, so that the next render starts another.
func (b *browser) dispose(private devtools.BrowserContext) {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	if devtools.DisposeBrowserContext.Do(ctx, b.Session, private) != nil {
		_ = b.replies.Close()
		<-b.Closed()
	}
}

// prepare turns on the events, and makes the tab the device.
func (p *page) prepare(ctx context.Context, version string) error {
	d, none := p.device, devtools.None{}
	err := cmp.Or(
		devtools.EnablePage.Do(ctx, p.Session, none),
		devtools.EnableNetwork.Do(ctx, p.Session, none),
		devtools.EnableRuntime.Do(ctx, p.Session, none),
		devtools.EnableLog.Do(ctx, p.Session, none),
		devtools.SetDeviceMetrics.Do(ctx, p.Session, devtools.DeviceMetrics{
			Width: d.width, Height: d.height, ScreenWidth: d.width, ScreenHeight: d.height,
			PixelRatio: d.pixelRatio, Mobile: d.mobile,
		}),
		devtools.SetEmulatedMedia.Do(ctx, p.Session, devtools.Media{
			Features: []devtools.Pair{{Name: "prefers-color-scheme", Value: p.options.ColorScheme}},
		}),
	)
	if err != nil || !d.mobile {
		return err
	}
	return cmp.Or(
		devtools.SetTouchEmulation.Do(ctx, p.Session, devtools.Switch{Enabled: true}),
		devtools.SetUserAgent.Do(ctx, p.Session, devtools.UserAgent{UserAgent: d.userAgent(version)}),
	)
}
