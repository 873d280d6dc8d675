package standin

import (
	"encoding/json"
	"fmt"
	"net/http"
	"time"
)

// namedEvents begins a stream of server-sent events, and returns the function that sends one.
func namedEvents(w http.ResponseWriter) func(name string, fields object) {
	w.Header().Set("Content-Type", "text/event-stream")
	return func(name string, fields object) {
		fields["type"] = name
		fmt.Fprintf(w, "event: %s\ndata: %s\n\n", name, fields.json())
	}
}

func reject(w http.ResponseWriter, status int, body []byte) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(body)
}

// think sends one thought after another for as long as the reply says, or pings if they are hidden.
func (r Reply) think(w http.ResponseWriter, thought, ping func()) {
	if r.Hidden {
		thought = ping
	}
	end := time.Now().Add(time.Duration(r.ThinkMS) * time.Millisecond)
	for time.Now().Before(end) && http.NewResponseController(w).Flush() == nil {
		time.Sleep(200 * time.Millisecond)
		thought()
	}
}

// comment returns a function that sends the kind of ping which is no event.
func comment(w http.ResponseWriter) func() { return func() { fmt.Fprint(w, ": ping\n\n") } }

// cutStream drops the connection once the client has what was sent.
func cutStream(w http.ResponseWriter) {
	_ = http.NewResponseController(w).Flush()
	time.Sleep(100 * time.Millisecond) // or the client may see the drop before the events
	dropConnection()
}

// dropConnection ends a handler without finishing its response.
func dropConnection() { panic(http.ErrAbortHandler) }

// An object is a JSON object on its way out.
type object map[string]any

// json panics on a script that holds malformed JSON, which net/http logs.
func (o object) json() []byte {
	data, err := json.Marshal(o)
	if err != nil {
		panic(err)
	}
	return data
}
