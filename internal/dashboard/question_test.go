package dashboard

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"
)

func TestTheServerRefusesTheEchoOfAClick(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		taken := answers{lastRun: "a", lastAt: time.Now()}
		isEcho := func(id, origin string) bool {
			request := httptest.NewRequest(http.MethodPost, "/", nil)
			request.SetPathValue("id", id)
			request.Header.Set("Origin", origin)
			return taken.isEcho(request)
		}
		const page = "http://127.0.0.1:1"
		time.Sleep(500 * time.Millisecond)
		if !isEcho("a", page) || isEcho("b", page) || isEcho("a", "") {
			t.Error("after half a second, only a page's answer to the same run is to be refused")
		}
		time.Sleep(500 * time.Millisecond)
		if isEcho("a", page) {
			t.Error("an answer is refused although the page has let it through")
		}
	})
}
