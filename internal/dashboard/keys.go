package dashboard

import (
	"crypto/rand"
	"crypto/subtle"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// home is the secret path that a server's pages are under. A browser sends a cookie to every
// port of a host, and so to any server that an agent has started, but only for the cookie's own path.
var home = sync.OnceValue(func() string { return homeMark + rand.Text()[:16] })

const homeMark, cookieName = "/~", "flow"

// withoutHome also takes off the home of an earlier server, so that a bookmark still finds its page.
func withoutHome(path string) string {
	rest, marked := strings.CutPrefix(path, homeMark)
	if !marked {
		return path
	}
	_, rest, _ = strings.Cut(rest, "/")
	return "/" + rest
}

// keys say who may use a server, since every user of the machine can reach its port. The cookie only reads, since a
// browser sends it unasked. To act takes the token itself, which the page keeps where no other port can reach it.
type keys struct {
	command       string // that prints the link
	token, cookie string
	ticket        atomic.Pointer[string] // stands for the token once
}

func newKeys(command string) *keys {
	return &keys{command: command, token: rand.Text(), cookie: rand.Text()}
}

// Link returns the address that lets a browser in, given the server's.
func (k *keys) Link(server string) string { return server + "?token=" + k.token }

// OneTimeLink is a link for a browser's command line, which other users of the machine can read.
func (k *keys) OneTimeLink(server string) string {
	ticket := rand.Text()
	k.ticket.Store(&ticket)
	return server + "?token=" + ticket
}

func same(given, secret string) bool {
	return subtle.ConstantTimeCompare([]byte(given), []byte(secret)) == 1
}

// admit lets through what comes from the server's own pages, or has the token.
func (k *keys) admit(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		reads := r.Method == http.MethodGet || r.Method == http.MethodHead
		cookie, noCookie := r.Cookie(cookieName)
		switch origin := r.Header.Get("Origin"); {
		case origin != "" && origin != "http://"+r.Host:
			http.Error(w, "flow answers only its own pages", http.StatusForbidden)
		case slices.Contains(strings.Split(r.URL.Path, "/"), ".."):
			http.Error(w, `a path cannot have ".." in it`, http.StatusBadRequest)
		case reads && k.opens(r.URL.Query().Get("token")):
			k.signIn(w, r)
		case same(r.Header.Get("Authorization"), "Bearer "+k.token),
			reads && noCookie == nil && same(cookie.Value, k.cookie):
			r = r.Clone(r.Context())
			r.URL.Path, r.URL.RawPath = withoutHome(r.URL.Path), withoutHome(r.URL.RawPath)
			next.ServeHTTP(w, r)
		default:
			sendProblem(w, r, problem{
				Status: http.StatusUnauthorized, Title: "This page needs its link",
				Text: "Open the link that " + k.command + " printed. It makes a new one each time that it starts.",
			})
		}
	})
}

func (k *keys) opens(given string) bool {
	ticket := k.ticket.Load()
	return same(given, k.token) || ticket != nil && same(given, *ticket) && k.ticket.CompareAndSwap(ticket, nil)
}

// signIn hands the token to the page in the fragment, which is never sent anywhere.
func (k *keys) signIn(w http.ResponseWriter, r *http.Request) {
	http.SetCookie(w, &http.Cookie{
		Name: cookieName, Value: k.cookie, Path: home(), HttpOnly: true, SameSite: http.SameSiteLaxMode,
	})
	query := r.URL.Query()
	query.Del("token")
	to := url.URL{Path: home() + withoutHome(r.URL.Path), RawQuery: query.Encode(), Fragment: "token=" + k.token}
	w.Header().Set("Cache-Control", "no-store")
	http.Redirect(w, r, to.String(), http.StatusSeeOther)
}
