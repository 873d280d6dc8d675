package view

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/words"
)

// Call prints the record of one agent call.
func (o *Output) Call(r event.CallRecord) error {
	if o.JSON {
		return Document(o, r)
	}
	text := sheet{labelWidth: 14}
	text.add(line{{fmt.Sprintf("call %d", r.Call), bold}, {"  " + dotted(r.Stage, r.Runtime), plain}})

	conversation, duration, spent := "continued", "it has not ended", "unknown"
	if r.New {
		conversation = "new"
	}
	if !r.Ended.IsZero() {
		duration = words.Duration(r.Ended.Sub(r.Started))
	}
	if r.CostUSD != nil {
		spent = words.Dollars(*r.CostUSD)
	}
	confirmed := cmp.Or(r.Configuration, &event.Configuration{})
	text.field("conversation", dotted(r.Conversation, conversation))
	text.field("model", dotted(confirmed.Provider, cmp.Or(confirmed.Model, r.Settings.Model), confirmed.Effort))
	text.field("access", dotted(r.Settings.Access, confirmed.Permissions))
	text.field("directory", r.Dir)
	text.field("time", dotted(r.Started.Local().Format("2006-01-02 15:04:05"), duration))
	text.field("cost", spent)
	if t := r.Tokens; t != (event.Tokens{}) {
		text.field("tokens", fmt.Sprintf("%d in · %d cached · %d out", t.Input, t.CachedInput, t.Output))
	}
	text.field("MCP servers", strings.Join(confirmed.MCPServers, ", "))
	text.field("not sent again", strings.Join(r.Omitted, ", "))
	for _, image := range r.Images {
		text.field("image", image.Path)
	}
	for _, look := range r.Looks {
		text.field("preview", lookText(look))
	}
	for _, refusal := range r.Refusals {
		text.field("refused", refusal.Tool+": "+refusal.Detail)
	}

	text.section("Request", cyan, r.Request)
	text.section("Answer", cyan, r.Text)
	var output bytes.Buffer
	_ = json.Indent(&output, r.Output, "", "  ") // there may be none
	text.section("Output", cyan, output.String())
	text.section("Problems", cyan, r.Problems...)
	if r.Failure != nil {
		text.section("Failure: "+r.Failure.Kind, cyan, r.Failure.Message)
	}
	text.section("Warnings", cyan, r.Warnings...)
	text.section("End of stderr", cyan, r.Stderr)
	return o.stdout.print(text.lines...)
}

// lookText says how an agent's use of the tool preview went.
func lookText(look event.Activity) string {
	outcome, _, _ := strings.Cut(look.Output, "\n")
	if look.Failed {
		return "could not look at " + look.Text + ": " + outcome
	}
	return "looked at " + look.Text + ": " + outcome
}
