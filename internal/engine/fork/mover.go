package fork

import (
	"cmp"
	"errors"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/engine/checkpoint"
	"github.com/flow/flow/internal/engine/journal"
	"github.com/flow/flow/internal/plainjson"
	"github.com/flow/flow/internal/work"
)

// A mover changes the directories and branches in the first run's records to the fork's own.
// A later stage that takes one from a result would otherwise work on the first run's files, or push its branch.
type mover struct {
	journal *journal.Journal
	tops    map[string]string // the fork's checkout for each of the first run's, and its folder of worktrees
	// moves has the new text for each old one, both as it is and as JSON escapes it.
	moves map[string]string
	// branches has those that a workflow has named. Such a name may be any word, so only a whole string counts.
	branches map[string]string
	pattern  *regexp.Regexp // finds the old texts; nil until it is needed
}

func newMover(j *journal.Journal, from journal.Folder) *mover {
	m := &mover{journal: j, tops: map[string]string{}, moves: map[string]string{}, branches: map[string]string{}}
	m.move(string(from), string(j.Folder))
	m.move(string(j.Folder), string(j.Folder)) // It may lie inside one of the checkouts.
	return m
}

func (m *mover) move(from, to string) {
	m.moves[from], m.moves[escape(from)] = to, escape(to)
}

func escape(text string) string {
	encoded, _ := plainjson.Marshal(text) // a string always encodes
	return string(encoded[1 : len(encoded)-1])
}

func (m *mover) add(origin checkpoint.Origin, planned *work.Worktree, top string) {
	m.tops[origin.Top] = top
	for name, below := range origin.Names {
		m.move(name, filepath.Join(planned.Dir(), below))
	}
	if made := origin.Made; made != nil && made.Generated {
		m.move(made.Branch, planned.Branch)
	} else if made != nil {
		m.branches[`"`+escape(made.Branch)+`"`] = `"` + escape(planned.Branch) + `"`
	}
}

// top returns the fork's checkout for one of the first run's. For a worktree that was merged
// and removed, that is where the fork would make it again.
func (m *mover) top(theirs string) string {
	if own, planned := m.tops[theirs]; planned {
		return own
	} else if root, found := m.tops[filepath.Dir(theirs)+"/"]; found {
		return filepath.Join(root, filepath.Base(theirs))
	}
	return theirs
}

// paths replaces each old text, unless it is only a part of a longer name, as /app is of /apple and /srv/app.
func (m *mover) paths(text string) string {
	if m.pattern == nil {
		olds := slices.SortedFunc(maps.Keys(m.moves), func(a, b string) int { return len(b) - len(a) })
		for i, old := range olds {
			olds[i] = regexp.QuoteMeta(old)
		}
		m.pattern = regexp.MustCompile(`(` + strings.Join(olds, "|") + `)(?:$|[^\pL\pN_.-]|\.(?:$|[^\pL\pN_-]))`)
	}
	var moved strings.Builder
	for {
		at := m.pattern.FindStringSubmatchIndex(text)
		if at == nil {
			return moved.String() + text
		}
		before, found := text[:at[2]], text[at[2]:at[3]]
		if !strings.HasPrefix(found, "/") || !endsInName(before) {
			found = m.moves[found]
		}
		moved.WriteString(before + found)
		text = text[at[3]:]
	}
}

// endsInName is not misled by the letter of an escaped line end or tab.
func endsInName(text string) bool {
	if text == "" || strings.HasSuffix(text[:len(text)-1], `\`) {
		return false
	}
	last := text[len(text)-1]
	return last >= 'a' && last <= 'z' || last >= 'A' && last <= 'Z' || last >= '0' && last <= '9' || last == '_'
}

func (m *mover) value(v *event.Value) error {
	if v.TooLarge || v.File == "" && v.JSON == nil {
		return nil
	}
	content, isJSON, err := m.journal.Read(*v)
	if err != nil {
		return err
	}
	moved := m.paths(string(content))
	for from, to := range m.branches {
		if isJSON { // a key stays as it is
			moved = strings.NewReplacer(from+":", from+":", from, to).Replace(moved)
		}
	}
	switch {
	case moved == string(content):
	case v.File == "":
		v.JSON = []byte(moved)
	default:
		v.File, err = m.journal.StoreFile([]byte(moved), filepath.Ext(v.File))
	}
	return err
}

func (m *mover) values(values map[string]event.Value) error {
	for name, v := range values {
		if err := m.value(&v); err != nil {
			return err
		}
		values[name] = v
	}
	return nil
}

// adapt changes a record in place. The workflow's own files and its input stay where the user has put them.
func (m *mover) adapt(e event.Event) error {
	switch body := e.Body.(type) {
	case *event.Launch:
		if body.Resume != nil && body.Resume.Fork != nil {
			for subflow, dir := range body.Resume.Fork.Dirs {
				body.Resume.Fork.Dirs[subflow] = m.paths(dir)
			}
		}
		return m.values(body.Data)
	case *event.StageEnd:
		body.MoveTo = m.paths(body.MoveTo)
		feedback := cmp.Or(body.Feedback, &event.Feedback{})
		return errors.Join(m.values(body.Result), m.values(body.Set), m.values(body.Append), m.value(&feedback.Text))
	case *event.StageFail:
		body.Log = m.paths(body.Log)
		return m.values(body.Result)
	case *event.FanOut:
		return m.value(&body.Collection)
	case *event.SubflowStart:
		body.Dir = m.paths(body.Dir)
		return m.value(&body.Input)
	case *event.Merge:
		body.Checkout = m.top(body.Checkout)
		for i, top := range body.Worktrees {
			body.Worktrees[i] = m.top(top)
		}
	case *event.MergeEnd:
		body.Checkout = m.top(body.Checkout)
	case *event.CallStart:
		body.Dir = m.paths(body.Dir)
	case *event.Checkpoint:
		body.Checkout, body.Dir = m.top(body.Checkout), m.paths(body.Dir)
		body.Worktree = body.When == event.Entering
	}
	return nil
}
