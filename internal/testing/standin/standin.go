// Package standin is a scripted model server on loopback, against which tests
// run the real agent CLIs. A script says what the model does, not how an API
// spells it: the path of each request picks the wire format.
package standin

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
)

// A Reply is one turn of the model. Text may come with any of the tool calls;
// with none, it is a final answer.
type Reply struct {
	Text   string          `json:"text,omitempty"`
	Shell  string          `json:"shell,omitempty"`  // a command for the CLI's own shell tool
	Write  *File           `json:"write,omitempty"`  // a file for the CLI's own writing tool
	Output json.RawMessage `json:"output,omitempty"` // a typed answer, given as the CLI takes one
	Tool   string          `json:"tool,omitempty"`   // any tool, called with Input
	Input  json.RawMessage `json:"input,omitempty"`
	Find   string          `json:"find,omitempty"`  // a pattern, whose last match in the request replaces FOUND in Input
	Usage  *Usage          `json:"usage,omitempty"` // by default 1000 tokens in and 100 out

	Status    int               `json:"status,omitempty"` // an HTTP error, with Headers and Message
	Headers   map[string]string `json:"headers,omitempty"`
	Message   string            `json:"message,omitempty"`
	Code      string            `json:"code,omitempty"`      // the API's name for the error, if not the usual one
	LimitS    int               `json:"limit_s,omitempty"`   // a subscription's limit, which ends in so many seconds
	Broken    bool              `json:"broken,omitempty"`    // the stream ends in an error event for an overload
	Cut       bool              `json:"cut,omitempty"`       // the connection drops in the middle of the reply
	Silent    bool              `json:"silent,omitempty"`    // with Cut, the connection goes silent instead
	Truncated bool              `json:"truncated,omitempty"` // the reply reaches the output limit
	Stop      string            `json:"stop,omitempty"`      // another reason for its end, in the API's words
	Hang      bool              `json:"hang,omitempty"`      // no reply, until the client goes or the server closes
	DelayMS   int               `json:"delay_ms,omitempty"`
	After     string            `json:"after,omitempty"`    // no reply until this file exists
	ThinkMS   int               `json:"think_ms,omitempty"` // the model first thinks for so long
	Hidden    bool              `json:"hidden,omitempty"`   // its thoughts are not streamed, and only pings come meanwhile

	Unfinished bool `json:"unfinished,omitempty"` // it ends with no reason, on Chat Completions and Gemini

	Times    int    `json:"times,omitempty"`    // how often it is used: once by default, for ever if -1
	Match    string `json:"match,omitempty"`    // fits only if Request.Text holds this
	Unless   string `json:"unless,omitempty"`   // fits only if Request.Text does not hold this
	Subagent bool   `json:"subagent,omitempty"` // fits a subagent's requests, and no others
}

// A File is what [Reply.Write] writes.
type File struct {
	Path    string `json:"path"`
	Content string `json:"content"`
}

// Usage counts the tokens of a reply.
type Usage struct {
	Input  int `json:"input"` // not counting Cached
	Cached int `json:"cached"`
	Output int `json:"output"`
}

// A Request is what a CLI sent to the model.
type Request struct {
	Body     string
	Text     string // every string in Body, keys too, decoded and joined by newlines
	Subagent bool
	Header   http.Header
}

// A Server answers each request with the first unused reply that fits it, and
// with HTTP 400 if there is none.
type Server struct {
	URL string // with no path

	server *httptest.Server
	stop   context.CancelFunc

	mu       sync.Mutex
	script   []Reply
	requests []Request
}

// Start serves a script on a free port.
func Start(replies ...Reply) *Server {
	ctx, stop := context.WithCancel(context.Background())
	s := &Server{stop: stop, script: slices.Clone(replies)}

	mux := http.NewServeMux()
	mux.Handle("POST /v1/messages", s.handler(anthropic{}))
	s.routeCodex(mux)
	s.routeCompletions(mux)
	s.routeGemini(mux)
	s.server = httptest.NewUnstartedServer(mux)
	s.server.Config.BaseContext = func(net.Listener) context.Context { return ctx }
	s.server.Start()
	s.URL = s.server.URL
	return s
}

// Close drops the replies that are under way, and stops listening.
func (s *Server) Close() {
	s.stop()
	s.server.CloseClientConnections()
	s.server.Close()
}

// Add appends to the script.
func (s *Server) Add(replies ...Reply) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.script = append(s.script, replies...)
}

// Requests returns the requests so far, answered or not, oldest first.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// An api is one provider's wire format.
type api interface {
	fromSubagent(http.Header) bool
	errorBody(Reply) []byte
	// limit tells of a subscription's limit, and returns the body that goes with the headers.
	limit(header http.Header, end time.Time) []byte
	answer(http.ResponseWriter, Request, Reply)
}

func (s *Server) handler(format api) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			dropConnection()
		}
		request := Request{
			Body:     string(body),
			Text:     allStrings(body),
			Subagent: format.fromSubagent(r.Header),
			Header:   r.Header,
		}
		reply := s.take(request)

		for reply.After != "" && r.Context().Err() == nil {
			if _, err := os.Stat(reply.After); err == nil {
				break
			}
			time.Sleep(10 * time.Millisecond)
		}
		var due <-chan time.Time
		if !reply.Hang {
			due = time.After(time.Duration(reply.DelayMS) * time.Millisecond)
		}
		select {
		case <-due:
		case <-r.Context().Done():
			dropConnection()
		}

		for name, value := range reply.Headers {
			w.Header().Set(name, value)
		}
		if reply.Silent {
			defer func() { <-r.Context().Done() }()
		}
		reply.Message = cmp.Or(reply.Message, "scripted failure")
		switch {
		case reply.LimitS > 0:
			end := time.Now().Add(time.Duration(reply.LimitS) * time.Second)
			reject(w, http.StatusTooManyRequests, format.limit(w.Header(), end))
		case reply.Status != 0:
			reject(w, reply.Status, format.errorBody(reply))
		default:
			format.answer(w, request, reply)
		}
	}
}

// take records a request and uses up the reply to it.
func (s *Server) take(request Request) Reply {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, request)

	i := slices.IndexFunc(s.script, func(r Reply) bool { return r.fits(request) })
	if i < 0 {
		return Reply{Status: http.StatusBadRequest, Message: "script exhausted"}
	}
	reply := s.script[i]
	switch {
	case reply.Times > 1:
		s.script[i].Times--
	case reply.Times >= 0:
		s.script = slices.Delete(s.script, i, i+1)
	}
	if reply.Find != "" {
		found := append([]string{""}, regexp.MustCompile(reply.Find).FindAllString(request.Text, -1)...)
		reply.Input = bytes.ReplaceAll(reply.Input, []byte("FOUND"), []byte(found[len(found)-1]))
	}
	return reply
}

func (r Reply) fits(request Request) bool {
	return r.Subagent == request.Subagent &&
		strings.Contains(request.Text, r.Match) &&
		(r.Unless == "" || !strings.Contains(request.Text, r.Unless))
}

func (r Reply) usage() Usage {
	if r.Usage == nil {
		return Usage{Input: 1000, Output: 100}
	}
	return *r.Usage
}

func allStrings(body []byte) string {
	var found []string
	decoder := json.NewDecoder(bytes.NewReader(body))
	for {
		token, err := decoder.Token()
		if err != nil {
			return strings.Join(found, "\n")
		}
		if text, ok := token.(string); ok {
			found = append(found, text)
		}
	}
}
