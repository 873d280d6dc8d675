package sdk_test

import (
	"slices"
	"testing"

	"github.com/flow/flow/sdk"
)

func TestARelayReportsEachMessageOnceItIsEchoed(t *testing.T) {
	messages, sent := make(chan sdk.Message, 3), make(chan string)
	var heard []string
	emit := func(e sdk.Event) { heard = append(heard, e.(sdk.Heard).ID) }
	relay := sdk.NewRelay(sdk.Request{Messages: messages}, emit, func(text string) { sent <- text })
	defer relay.Stop()
	messages <- sdk.Message{ID: "first", Text: "again"}
	messages <- sdk.Message{ID: "second", Text: "again"}
	messages <- sdk.Message{ID: "third", Text: "other"}

	if relay.Echo("a prompt that says again") {
		t.Error("the prompt has passed for a message")
	}
	for range 3 {
		<-sent
	}
	if !relay.Echo("again") || relay.Echo("a reminder") || relay.StopIfHeard() {
		t.Errorf("after one echo of three messages, these are heard: %q", heard)
	}
	if !relay.Echo("again\nother") || !relay.StopIfHeard() {
		t.Error("the relay waits although all is heard")
	}
	if want := []string{"", "first", "second", "third"}; !slices.Equal(heard, want) {
		t.Errorf("heard %q, want %q", heard, want)
	}
}
