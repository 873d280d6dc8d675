package work

import "testing"

func TestWhatWasIgnoredStaysOutAfterAMove(t *testing.T) {
	t.Parallel()
	p := newProject(t, t.TempDir(), `
		printf '/data/\n/more/\n/build/\n' >.gitignore; git add .; git commit -qm first
		mkdir -p data/raw more/deep build; for name in data/a data/raw/b more/c more/deep/d build/e; do echo 1 >$name; done`)
	base := p.snapshot(p.track())
	// A new folder often gets the inode of one that was just removed.
	p.sh(`rm -r build; mkdir src; echo 1 >src/new
		echo 2 >>data/a; touch data/later; mv data data2; mv more/* src`)
	tracker := p.track()
	if got := p.changed(tracker, base); got != "src/new" {
		t.Errorf("%q has changed", got)
	}
	must(t, tracker.Restore(p.snapshot(tracker), base))
	p.sh("ls data2/a data2/raw/b src/c src/deep/d")
}
