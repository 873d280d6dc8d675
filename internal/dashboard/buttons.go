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
		// Or a second answer could find its question open, and then reach the next.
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
		Verb: r.PathValue("verb"), ID: r.PathValue("id"), RunsDir: d.config.RunsDir,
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
	if a.Verb == "reject" && a.Feedback == "" {
		return a, errors.New("say what should change")
	}
	return a, d.recent.with(d.history, a.ID, func(run *run) error {
		if !isVerdict(a.Verb) {
			return nil
		}
		// Nobody may answer, from a page that is out of date, a question that they have not seen.
		asking := run.timeline.Asking
		if asking == nil || r.PostFormValue("question") != strconv.FormatInt(asking.QuestionSeq, 10) {
			return host.ErrAnswered
		}
		a.Question = asking.QuestionSeq
		return nil
	})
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
