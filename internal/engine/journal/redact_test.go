package journal

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/engine/redact"
)

// identifiers are the text fields that hold a name, a path or a word of flow's own, and are not redacted.
var identifiers = strings.Fields(`
	Arch Conversation Copy Data Dir File First FlowVersion Granted Host ID Key Kind Log MediaType Model MoveTo Name Next OS
	Outcome Parent Path Received Redacted Runtime SHA256 Skipped Stages State Tool ToolVersion Variables Version Workflow
	Listings Secrets Checkout Tree Branch Commit Index LeftOut Prefix Paths Fallback Account
	Operation Submodules KeptIn To Head Stage Dirs Input Stale EmptyDirs StartedFrom Bundle
	BackTo From Worktrees Conflict`)

// A text field that is added to a record fails this test until it is redacted, or listed as an identifier.
func TestEveryTextOfARecordIsRedacted(t *testing.T) {
	const secret = "made-up-secret"
	j := &Journal{secrets: redact.New(redact.Secret{Name: "S", Value: secret})}
	for _, recordType := range event.Types() {
		var e event.Event
		if err := json.Unmarshal([]byte(`{"type":"`+recordType+`"}`), &e); err != nil {
			t.Fatal(err)
		}
		fillTexts(reflect.ValueOf(e.Body), "", secret)
		j.redactRecord(e.Body)
		if line, err := e.MarshalJSON(); err != nil || strings.Contains(string(line), secret) {
			t.Errorf("a secret stays in %s, %v", line, err)
		}
	}
}

// fillTexts puts a secret into every plain string below v, with the name of its field.
func fillTexts(v reflect.Value, field, secret string) {
	if slices.Contains(identifiers, field) || !v.CanSet() && v.Kind() != reflect.Pointer {
		return
	}
	switch t := v.Type(); {
	case t == reflect.TypeFor[string]():
		v.SetString(field + " " + secret)
	case t == reflect.TypeFor[map[string]string]():
		v.Set(reflect.ValueOf(map[string]string{field: secret}))
	case t == reflect.TypeFor[event.Value](): // which is redacted when it is stored
	case t.Kind() == reflect.Pointer:
		if v.CanSet() {
			v.Set(reflect.New(t.Elem()))
		}
		fillTexts(v.Elem(), field, secret)
	case t.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(t, 1, 1))
		fillTexts(v.Index(0), field, secret)
	case t.Kind() == reflect.Struct && t.PkgPath() != "time":
		for i := range t.NumField() {
			fillTexts(v.Field(i), t.Field(i).Name, secret)
		}
	}
}

func TestALongToolResultKeepsItsEnds(t *testing.T) {
	j := &Journal{secrets: redact.New()}
	result := &event.Activity{Output: "first\n" + strings.Repeat("passing\n", 10_000) + "last\n"}
	j.redactRecord(result)
	got := result.Output
	if len(got) > longestActivity+100 || !strings.HasPrefix(got, "first\n") || !strings.HasSuffix(got, "last\n") ||
		!strings.Contains(got, "\npassing\n[The middle is left out.]\npassing\n") {
		t.Errorf("the output has become %q", got)
	}
}
