package publish

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/flow/flow/internal/preview"
	"github.com/flow/flow/sdk"
)

// Diff publishes how a project differs from another project, a bundle, or the head of a session.
func (p *Publisher) Diff(
	ctx context.Context, r Request, against string,
) (*preview.Bundle, preview.Changes, error) {
	started := time.Now()
	r, err := r.resolve()
	if err != nil {
		return nil, preview.Changes{}, err
	}
	before, err := p.baseline(ctx, r, against)
	if err != nil {
		return nil, preview.Changes{}, err
	}
	// Both sides are rendered alike, or the pictures would differ for that alone.
	if m := before.Manifest; m.Generator.EntryPoint == "flow" && cmp.Or(r.Producer, m.Software) == m.Software {
		r.Recipe = cmp.Or(r.Recipe, m.Recipe)
		if r.Options == nil {
			r.Options = m.Generator.Options
		}
	}
	after, err := p.captureSide(ctx, r)
	if err != nil {
		return nil, preview.Changes{}, err
	}
	d, changes, err := compare(before, after)
	if err != nil {
		return nil, preview.Changes{}, err
	}
	w, err := newWorkbench(r)
	if err != nil {
		return nil, preview.Changes{}, err
	}
	defer w.close()
	key := map[string]string{"before": before.Manifest.CacheKey, "after": after.Manifest.CacheKey}
	bundle, err := d.publish(w, r, key, started)
	return bundle, changes, err
}

func (p *Publisher) baseline(ctx context.Context, r Request, against string) (side, error) {
	dir, isSession, err := preview.Resolve(against)
	switch {
	case err == nil && isSession:
		session, err := preview.OpenSession(dir)
		if err != nil {
			return side{}, err
		}
		bundle, err := session.Current()
		if err != nil {
			return side{}, err
		}
		return readSide(bundle, "at "+cmp.Or(session.Head.CurrentStepID, "the head")+" of its session")
	case err == nil:
		bundle, err := preview.OpenBundle(dir)
		if err != nil {
			return side{}, err
		}
		return readSide(bundle, "in the bundle "+bundle.Manifest.BundleID)
	case sdk.Scheme(against) == "" && checkProject(against) != nil:
		return side{}, fmt.Errorf("%w file, bundle or session %s to compare with", ErrNotFound, against)
	}
	r.Project = against
	return p.captureSide(ctx, r)
}

func (p *Publisher) captureSide(ctx context.Context, r Request) (side, error) {
	captured, err := p.Capture(ctx, r)
	if err != nil {
		return side{}, err
	}
	return readSide(captured.Bundle, "as rendered for this diff")
}
