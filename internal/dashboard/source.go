package dashboard

import (
	"io/fs"
	"os"

	"github.com/flow/flow/internal/preview"
)

// A source is a bundle or a session, which can be read again and again.
type source struct {
	dir       string
	isSession bool

	// A long trajectory costs more to read than all else, so it is kept until its file changes.
	timeline     preview.Timeline
	timelineFile fs.FileInfo
}

func resolve(ref string) (*source, error) {
	dir, isSession, err := preview.Resolve(ref)
	if err != nil {
		return nil, err
	}
	return &source{dir: dir, isSession: isSession}, nil
}

func (s *source) view(link linker) (previewView, error) {
	if !s.isSession {
		bundle, err := preview.OpenBundle(s.dir)
		if err != nil {
			return previewView{}, err
		}
		return bundleView(bundle, link), nil
	}
	live, err := preview.OpenSession(s.dir)
	if err != nil {
		return previewView{}, err
	}
	now, err := os.Stat(live.TrajectoryPath())
	if err != nil || s.timeline.FromHistory || !unchanged(s.timelineFile, now) {
		s.timeline, s.timelineFile = live.Timeline(), now
	}
	return sessionView(live, s.timeline, link), nil
}

func unchanged(then, now fs.FileInfo) bool {
	return then != nil && os.SameFile(then, now) && then.Size() == now.Size() && then.ModTime().Equal(now.ModTime())
}
