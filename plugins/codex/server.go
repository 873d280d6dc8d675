package codex

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/flow/flow/sdk"
)

// After its input ends the CLI exits at once, unless it lingers over an MCP server.
// Each of these limits leads to a harsher signal.
const (
	exitLimit   = 300 * time.Millisecond
	signalLimit = 2 * time.Second
)

// A message is a request, a response or a notification.
type message struct {
	ID     json.RawMessage `json:"id,omitempty"`
	Method string          `json:"method,omitempty"`
	Params json.RawMessage `json:"params,omitempty"`
	Result json.RawMessage `json:"result,omitempty"`
	Error  *rpcError       `json:"error,omitempty"`
}

type rpcError struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

func (e *rpcError) Error() string { return e.Message }

// An object is a JSON object on its way to the CLI.
type object map[string]any

// A server is the running CLI. Its methods are for one goroutine.
type server struct {
	notify func(message) // hears what the CLI says unasked
	stderr *sdk.StderrWriter

	outbox    chan message
	inbox     chan message // closed once the CLI has ended
	exit      error        // set before that
	terminate context.CancelFunc
	requests  int
}

// connect returns a CLI that is ready for requests. The caller must close it.
func connect(ctx context.Context, settings sdk.Settings, emit func(sdk.Event), notify func(message)) (*server, error) {
	for attempt := 1; ; attempt++ {
		s, err := start(settings, sdk.NewStderrWriter(emit), notify)
		if err != nil {
			return nil, err
		}
		if err = s.ask(ctx, "initialize", greeting, nil); err == nil {
			s.outbox <- message{Method: "initialized"}
			return s, nil
		}
		s.close()
		// Of several older CLIs that set up one database at once, only one starts.
		if attempt == 5 || !strings.Contains(err.Error(), "failed to initialize sqlite") {
			return nil, err
		}
	}
}

var greeting = object{
	"clientInfo": object{"name": "flow", "version": version},
	"capabilities": object{
		"experimentalApi": true, // for permission profiles
		"optOutNotificationMethods": []string{
			"item/agentMessage/delta", "item/commandExecution/outputDelta",
			"item/reasoning/summaryTextDelta", "item/reasoning/textDelta", "turn/diff/updated",
		},
	},
}

func start(settings sdk.Settings, stderr *sdk.StderrWriter, notify func(message)) (*server, error) {
	ctx, terminate := context.WithCancel(context.Background())
	cmd := settings.Command(ctx, tool.Name, "app-server")
	if settings.Getenv(keyVariable) != "" {
		// Signing in with that key must not replace the user's stored credentials.
		cmd.Args = append(cmd.Args, "-c", `cli_auth_credentials_store="ephemeral"`)
	}
	cmd.Env = slices.DeleteFunc(cmd.Env, isOuter)
	output, stdout := io.Pipe()
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = stdout, stderr, signalLimit
	stdin, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		terminate()
		return nil, err
	}
	s := &server{
		notify: notify, stderr: stderr, terminate: terminate,
		outbox: make(chan message, 64), inbox: make(chan message),
	}
	go s.write(stdin)
	go s.read(output)
	go func() {
		s.exit = cmd.Wait()
		stdout.Close()
	}()
	return s, nil
}

func (s *server) write(stdin io.WriteCloser) {
	defer stdin.Close()
	for m := range s.outbox {
		_ = json.NewEncoder(stdin).Encode(m) // this fails only if the CLI has gone, which read finds out
	}
}

func (s *server) read(output io.Reader) {
	defer close(s.inbox)
	for line, err := range sdk.Lines(output) {
		var m message
		if err != nil {
			fmt.Fprintln(s.stderr, "flow cannot read the output of codex:", err)
			s.terminate()
			_, _ = io.Copy(io.Discard, output)
		} else if json.Unmarshal(line, &m) == nil { // a wrapper script may print other things
			s.inbox <- m
		}
	}
}

// send makes a request without waiting for the response, and returns its id.
func (s *server) send(method string, params object) string {
	s.requests++
	id := strconv.Itoa(s.requests)
	encoded, _ := json.Marshal(params) // it holds only text, booleans and valid JSON
	s.outbox <- message{ID: json.RawMessage(id), Method: method, Params: encoded}
	return id
}

// ask makes a request, and decodes the response into result unless that is nil.
func (s *server) ask(ctx context.Context, method string, params object, result any) error {
	for id := s.send(method, params); ; {
		m, err := s.next(ctx)
		switch {
		case err != nil:
			return err
		case m.Method != "" || string(m.ID) != id:
			continue
		case m.Error != nil:
			return m.Error
		case result == nil:
			return nil
		}
		if err := json.Unmarshal(m.Result, result); err != nil {
			return fmt.Errorf("codex's response to %s: %w", method, err)
		}
		return nil
	}
}

// next waits for one message, which notify has heard unless it is a response.
func (s *server) next(ctx context.Context) (message, error) {
	select {
	case <-ctx.Done():
		return message{}, context.Cause(ctx)
	case m, open := <-s.inbox:
		if !open {
			return m, s.ended()
		}
		if m.Method != "" && m.ID != nil {
			s.outbox <- message{ID: m.ID, Error: &rpcError{Code: -32601, Message: "nobody is there to answer"}}
		}
		if m.Method != "" {
			s.notify(m)
		}
		return m, nil
	}
}

func (s *server) ended() error {
	how := "codex ended without an answer"
	if s.exit != nil {
		how += fmt.Sprintf(" (%v)", s.exit)
	}
	return fmt.Errorf("%s\n%s", how, strings.TrimSpace(s.stderr.String()))
}

// close ends the CLI in bounded time. notify hears its last words.
func (s *server) close() {
	close(s.outbox)
	defer s.terminate()
	defer time.AfterFunc(exitLimit, s.terminate).Stop()
	for m := range s.inbox {
		if m.Method != "" {
			s.notify(m)
		}
	}
}
