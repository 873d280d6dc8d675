package dashboard

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/flow/flow/host"
)

// serveAction answers with the words to show beside the button.
func (d *Dashboard) serveAction(w http.ResponseWriter, r *http.Request) {
	switch done, err := d.act(r); {
	case errors.Is(err, host.ErrNoRun):
		http.Error(w, err.Error(), http.StatusNotFound)
	case err != nil:
		http.Error(w, err.Error(), http.StatusConflict)
	case done.NewRun != "":
		w.Header().Set("Location", home()+"/runs/"+done.NewRun)
		w.WriteHeader(http.StatusCreated)
	default:
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		fmt.Fprint(w, done.Said)
	}
}

func (d *Dashboard) act(r *http.Request) (done receipt, err error) {
	isAnswer := isVerdict(r.PathValue("verb"))
	if isAnswer {
		d.answers.Lock()
		defer d.answers.Unlock()
		if d.answers.isEcho(r) {
			return done, errors.New("that click came just after the last answer, so it was not taken; read the question first")
		}
	}
	a, err := d.readAction(r)
	if err != nil {
		return done, err
	}
	if done, err = d.launch(a); err == nil && isAnswer {
		d.answers.lastRun, d.answers.lastAt = a.ID, time.Now()
	}
	return done, err
}

func isVerdict(verb string) bool { return verb == "approve" || verb == "reject" }

func (d *Dashboard) readAction(r *http.Request) (a action, err error) {
	if err := r.ParseForm(); err != nil {
		return a, err
	}
	a = action{
		Verb: r.PathValue("verb"), ID: r.PathValue("id"), RunsDir: d.config.RunsDir, Notify: d.config.Notify,
		Feedback: strings.TrimSpace(typed(r.PostFormValue("feedback"))),
		Now:      r.PostFormValue("now") != "",
		Force:    r.PostFormValue("force") != "",
		Changes:  map[string]host.Changes{"keep": host.KeepCopy, "reload": host.Reload}[r.PostFormValue("changes")],
	}
	if text := r.PostFormValue("max_cost_usd"); text != "" {
		amount, err := strconv.ParseFloat(text, 64)
		if err != nil {
			return a, fmt.Errorf("a budget is a plain number such as 2.50, not %q", text)
		}
		a.MaxCostUSD = &amount
	}
	if text := r.PostFormValue("max_tokens"); text != "" {
		count, err := strconv.ParseInt(text, 10, 64)
		if err != nil {
			return a, fmt.Errorf("a limit on tokens is a whole number such as 2000000, not %q", text)
		}
		a.MaxTokens = &count
	}
	switch {
	case isVerdict(a.Verb):
		err = d.readVerdict(&a, r)
	case a.Verb == "fork":
		err = d.readFork(&a, r)
	default:
		_, err = d.history.Tail(a.ID) // which says whether there is such a run
	}
	return a, err
}

// launch starts flow for an action, in a session of its own, where no Ctrl-C for the dashboard reaches it.
func (d *Dashboard) launch(a action) (r receipt, err error) {
	request, err := json.Marshal(a)
	if err != nil {
		return r, err
	}
	cmd := exec.Command(d.config.Executable, ActCommand)
	cmd.Stdin, cmd.SysProcAttr = bytes.NewReader(request), &syscall.SysProcAttr{Setsid: true}
	reply, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return r, err
	}
	err = json.NewDecoder(reply).Decode(&r)
	go func() { _ = cmd.Wait() }() // the run's journal says how it ends
	if err != nil {
		return r, fmt.Errorf("flow ended without a reply: %w", err)
	} else if r.Error != "" {
		return r, errors.New(r.Error)
	}
	return r, nil
}
