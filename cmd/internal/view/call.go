package view

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"strings"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/words"
)

// Call prints the record of one agent call.
func (o *Output) Call(r event.CallRecord) error {
	if o.JSON {
		return Document(o, r)
	}
	lines := []line{{{fmt.Sprintf("call %d", r.Call), bold}, {"  " + dotted(r.Stage, r.Runtime), plain}}}
	fact := func(label, text string) {
		if text != "" {
			lines = append(lines, line{{fmt.Sprintf("  %-14s", label), faint}, {text, plain}})
		}
	}
	section := func(title, text string) {
		if text = strings.TrimRight(text, "\n"); text != "" {
			lines = append(lines, nil, line{{title, cyan}})
			lines = append(lines, wrap(text, "  ", plain, math.MaxInt)...)
		}
	}

	conversation, took, spent := "continued", "it has not ended", "unknown"
	if r.New {
		conversation = "new"
	}
	if !r.Ended.IsZero() {
		took = words.Duration(r.Ended.Sub(r.Started))
	}
	if r.CostUSD != nil {
		spent = words.Dollars(*r.CostUSD)
	}
	confirmed := cmp.Or(r.Configuration, &event.Configuration{})
	fact("conversation", dotted(r.Conversation, conversation))
	fact("model", dotted(confirmed.Provider, cmp.Or(confirmed.Model, r.Settings.Model), confirmed.Effort))
	fact("access", dotted(r.Settings.Access, confirmed.Permissions))
	fact("directory", r.Dir)
	fact("time", dotted(r.Started.Local().Format("2006-01-02 15:04:05"), took))
	fact("cost", spent)
	if t := r.Tokens; t != (event.Tokens{}) {
		fact("tokens", fmt.Sprintf("%d in · %d cached · %d out", t.Input, t.CachedInput, t.Output))
	}
	fact("MCP servers", strings.Join(confirmed.MCPServers, ", "))
	fact("not sent again", strings.Join(r.Omitted, ", "))
	for _, image := range r.Images {
		fact("image", image.Path)
	}
	for _, refusal := range r.Refusals {
		fact("refused", refusal.Tool+": "+refusal.Detail)
	}

	section("Request", r.Request)
	section("Answer", r.Text)
	var output bytes.Buffer
	_ = json.Indent(&output, r.Output, "", "  ") // there may be none
	section("Output", output.String())
	section("Problems", strings.Join(r.Problems, "\n"))
	if r.Failure != nil {
		section("Failure: "+r.Failure.Kind, r.Failure.Message)
	}
	section("Warnings", strings.Join(r.Warnings, "\n"))
	section("End of stderr", r.Stderr)
	return o.stdout.print(lines...)
}
