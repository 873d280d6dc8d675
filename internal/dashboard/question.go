package dashboard

import (
	"encoding/json"
	"errors"
	"fmt"
	"html/template"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/flow/flow/host"
	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/dashboard/internal/markdown"
	"github.com/flow/flow/internal/lang/config"
	"github.com/flow/flow/internal/runview"
)

// A proseView is a question or a presented result.
type proseView struct {
	shownValue
	HTML template.HTML
	Long bool // it opens cut short, so that what follows it is in sight
}

// Prose reads a text of which some ranges are Markdown.
func (r *run) Prose(text event.Value, ranges []event.Range) (proseView, error) {
	return newProseView(r.Show("", text), ranges)
}

func newProseView(text shownValue, ranges []event.Range) (view proseView, err error) {
	const mostLines, mostBytes = 18, 2000
	if view.shownValue = text; text.More != "" || text.IsJSON {
		ranges = nil
	}
	view.Long = strings.Count(text.Text, "\n") > mostLines || len(text.Text) > mostBytes
	view.HTML, err = markdown.Mixed(text.Text, ranges)
	return view, err
}

// A questionView is the question that waits for a person.
type questionView struct {
	*runview.Attempt
	run *run
}

func (r *run) newQuestion() *questionView {
	if r.model.Asking == nil || r.Undone {
		return nil
	}
	return &questionView{r.model.Asking, r}
}

// Prose has room for a whole diff, and for the words after it.
func (q questionView) Prose() (proseView, error) {
	return newProseView(q.run.showUpTo(8*longestText, "", q.Question.Text), q.Question.Markdown)
}

// Identity stays the same if a resume asks the question again, so that a draft of its answer is kept.
func (q questionView) Identity() string {
	return fmt.Sprintf("%d %s %d", q.run.Started.UnixMilli(), q.Visit.Path, q.Start.Visit)
}

// Final says that a rejection sends the work to nobody, but fails its workflow.
func (q questionView) Final() bool { return q.Question.BackTo == config.Fail }

// LastWarning is empty unless the gate has no correction left.
func (q questionView) LastWarning() string {
	if q.Question.Last {
		return runview.LastRejection
	}
	return ""
}

// A comment is a person's remark on a line of the changes.
type comment struct {
	Path string
	Line int // its number after the change, or for a removed line the negative of its number before
	Code string
	Text string
}

// withComments returns the feedback that an agent gets: the person's words, and then each comment with its place.
func withComments(feedback string, encoded []string) (string, error) {
	var comments strings.Builder
	for _, text := range encoded {
		var c comment
		if err := json.Unmarshal([]byte(text), &c); err != nil {
			return "", fmt.Errorf("a comment is JSON with path, line, code and text: %w", err)
		}
		if c.Text = strings.TrimSpace(c.Text); c.Text == "" {
			continue
		}
		place := c.Path + ":" + strconv.Itoa(c.Line)
		if c.Line < 0 {
			place = fmt.Sprintf("%s, the removed line %d", c.Path, -c.Line)
		}
		fmt.Fprintf(&comments, "\n\n%s\n> %.200s\n%s", place, strings.TrimSpace(c.Code), c.Text)
	}
	if comments.Len() == 0 {
		return feedback, nil
	}
	const heading = "Comments on lines, with paths from the top of the repository:"
	return strings.TrimSpace(feedback + "\n\n" + heading + comments.String()), nil
}

// readVerdict completes an answer. It names its question, so that an outdated page cannot answer a later one.
func (d *Dashboard) readVerdict(a *action, request *http.Request) (err error) {
	if a.Feedback, err = withComments(a.Feedback, request.PostForm["comment"]); err != nil {
		return err
	}
	a.Question, _ = strconv.ParseInt(request.PostFormValue("question"), 10, 64) // no question has the number 0
	return d.recent.with(d.history, a.ID, func(r *run) error {
		switch question := (questionView{r.model.Asking, r}); {
		case a.Question == 0 || a.Question != r.model.OpenQuestion():
			return host.ErrAnswered
		case a.Verb == "reject" && a.Feedback == "" && !question.Final():
			return errors.New("say what should change, here or in a comment on a line")
		}
		return nil
	})
}

// answers take turns, so that a second one is refused at once, and does not wait for the first one's process.
type answers struct {
	sync.Mutex
	lastRun string
	lastAt  time.Time
}

// isEcho says whether a browser's answer comes so soon after the last that it is the second half of a double click.
// Such a click can land on the next question, and then names that one. A script sends no Origin, and may be quick.
func (a *answers) isEcho(request *http.Request) bool {
	const doubleClick = 700 * time.Millisecond
	return request.Header.Get("Origin") != "" && a.lastRun == request.PathValue("id") && time.Since(a.lastAt) < doubleClick
}
