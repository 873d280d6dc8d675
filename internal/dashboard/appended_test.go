package dashboard_test

import (
	"net/http"
	"testing"

	"github.com/flow/flow/host/event"
)

func TestAppendedDataIsShownWhole(t *testing.T) {
	m := newMachine(t)
	m.run("grown", `workflow "w" {}
data "notes" { default = "${format("%02000d", 0)}first" }
data "long" { default = format("%070000d", 0) }
code "a" {
  set = { notes = "${data.notes}second", long = "${data.long}more" }
}`, event.Succeeded)
	page := m.dashboard().get("/runs/grown")
	for _, want := range []string{"0firstsecond", "added to data.notes", "flow show grown --json"} {
		page.expect(t, http.StatusOK, want)
	}
}
