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

	"github.com/flow/flow/host"
)

// serveAction answers with the words to show beside the button.
func (d *Dashboard) serveAction(w http.ResponseWriter, r *http.Request) {
	if isVerdict(r.PathValue("verb")) {
		// Answers take turns, so that a second one is refused at once, and does not wait for the first one's process.
		d.answering.Lock()
		defer d.answering.Unlock()
	}
	a, err := d.readAction(r)
	if err == nil {
		err = d.launch(a)
	}
	switch {
	case errors.Is(err, host.ErrNoRun):
		http.Error(w, err.Error(), http.StatusNotFound)
	case err != nil:
		http.Error(w, err.Error(), http.StatusConflict)
	case a.Verb == "stop" && !a.Now:
		fmt.Fprint(w, "It stops before its next stage.")
	}
}

func isVerdict(verb string) bool { return verb == "approve" || verb == "reject" }

func (d *Dashboard) readAction(r *http.Request) (a action, err error) {
	if err := r.ParseForm(); err != nil {
		return a, err
	}
	a = action{
		Verb: r.PathValue("verb"), ID: r.PathValue("id"), RunsDir: d.config.RunsDir, Notify: d.config.Notify,
		Feedback: strings.TrimSpace(strings.ReplaceAll(r.PostFormValue("feedback"), "\r\n", "\n")),
		Now:      r.PostFormValue("now") != "",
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
	if a.Verb == "reject" && a.Feedback == "" {
		return a, errors.New("say what should change")
	}
	if isVerdict(a.Verb) {
		// An answer names its question, so that a page which is out of date cannot answer a later one.
		if a.Question, err = strconv.ParseInt(r.PostFormValue("question"), 10, 64); err != nil || a.Question == 0 {
			return a, host.ErrAnswered
		}
	}
	_, err = d.history.Tail(a.ID) // which says whether there is such a run
	return a, err
}

// launch starts flow for an action, in a session of its own, where no Ctrl-C for the dashboard reaches it.
func (d *Dashboard) launch(a action) error {
	request, err := json.Marshal(a)
	if err != nil {
		return err
	}
	cmd := exec.Command(d.config.Executable, ActCommand)
	cmd.Stdin, cmd.SysProcAttr = bytes.NewReader(request), &syscall.SysProcAttr{Setsid: true}
	reply, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return err
	}
	var r receipt
	err = json.NewDecoder(reply).Decode(&r)
	go func() { _ = cmd.Wait() }() // the run's journal says how it ends
	if err != nil {
		return fmt.Errorf("flow ended without a reply: %w", err)
	} else if r.Error != "" {
		return errors.New(r.Error)
	}
	return nil
}
