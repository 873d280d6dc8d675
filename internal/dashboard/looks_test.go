package dashboard_test

import (
	"net/http"
	"path/filepath"
	"testing"

	"github.com/flow/flow/host/event"
)

func TestAnAgentsLooksAreBesideItsCall(t *testing.T) {
	m := newMachine(t)
	m.env = append(m.env, "PENNY_MCP=1")
	look := `{"project": "a.swatch"}` + "\n"
	write(t, filepath.Join(m.dir, "steps.good"), []byte("echo ff0000 > a.swatch\n"+look+"echo 00ff00 > a.swatch\n"+look))
	write(t, filepath.Join(m.dir, "steps.bad"), []byte(look+"echo '<b>mauve' > a.swatch\n"+look))
	const settings = "runtime = \"penny\"\naccess = \"full\"\npreviews = [\"swatch\"]\nprompt = \"Draw.\"\n"
	id, _ := m.spawn("workflow \"w\" {}\nagent \"good\" {\n" + settings + "}\nagent \"bad\" {\n" + settings + "}\n")
	m.await(id, event.Succeeded, "")
	d, run := m.dashboard(), "/runs/"+id

	const pictures = `<img loading="lazy" src="([^"]*)"`
	page := d.get(run).expect(t, http.StatusOK, "2 looks in call 1", "A swatch of 00ff00", "the last has failed")
	d.get(page.all(pictures)).expect(t, http.StatusOK, "PNG") // There is only one, since a failure shows no older one.
	d.get(run+"/calls/1").expect(t, http.StatusOK, "look 1", "A swatch of ff0000", "look 2", "hero.png")
	d.get(run+"/calls/2").expect(t, http.StatusOK, "look 2 failed", "is no colour")
	d.get(run+"/calls/1/looks/1").expect(t, http.StatusOK, "A swatch of ff0000")
	d.get(run+"/calls/2/looks/2").expect(t, http.StatusNotFound)
	d.get(run+"/calls/1/looks/3").expect(t, http.StatusNotFound)
}
