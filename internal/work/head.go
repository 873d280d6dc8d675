package work

import "strings"

// Head returns the ref that HEAD names, unless it is detached, and its commit, unless there is none yet.
func (c Checkout) Head() (branch, commit string, err error) { return c.repo.head() }

func (r repository) head() (branch, commit string, err error) {
	listed, err := r.git("rev-parse", "HEAD", "--symbolic-full-name", "HEAD", "--")
	if err != nil {
		branch, err = r.git("symbolic-ref", "HEAD")
		return branch, "", err
	}
	lines := strings.Split(listed, "\n")
	if lines[1] == "HEAD" {
		return "", lines[0], nil
	}
	return lines[1], lines[0], nil
}

// RestoreHead puts HEAD and its branch back, and leaves the files and the index as they are.
func (c Checkout) RestoreHead(now, to Snapshot) error { return c.repo.restoreHead(now, to) }

func (r repository) restoreHead(now, to Snapshot) (err error) {
	const why = "flow: put back"
	switch {
	case now.Branch == to.Branch && now.Commit == to.Commit:
		return nil
	case to.Branch == "":
		_, err = r.git("update-ref", "-m", why, "--no-deref", "HEAD", to.Commit)
		return err
	case to.Commit == "":
		_, err = r.git("update-ref", "-d", to.Branch)
	default:
		_, err = r.git("update-ref", "-m", why, to.Branch, to.Commit)
	}
	if err == nil && now.Branch != to.Branch {
		_, err = r.git("symbolic-ref", "HEAD", to.Branch)
	}
	return err
}
