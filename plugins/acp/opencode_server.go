package acp

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
)

const openCodeUser = "opencode"

// An openCodeServer is the HTTP server of one OpenCode process.
// Whoever can use it can run commands, hence the password.
type openCodeServer struct {
	port     int
	password string
	dir      string
	client   *http.Client
}

func newOpenCodeServer(dir string) (openCodeServer, error) {
	port, err := reservePort()
	if err != nil {
		return openCodeServer{}, fmt.Errorf("finding a port for opencode: %w", err)
	}
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}} // It goes through no proxy.
	return openCodeServer{port: port, password: rand.Text(), dir: dir, client: client}, nil
}

// reservePort returns a free port. It leaves a closed connection there, so that
// for a minute the system gives the port only to a program that asks for it by number.
func reservePort() (int, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return 0, err
	}
	defer listener.Close()
	client, err := net.Dial("tcp", listener.Addr().String())
	if err != nil {
		return 0, err
	}
	defer client.Close()
	accepted, err := listener.Accept()
	if err != nil {
		return 0, err
	}
	return listener.Addr().(*net.TCPAddr).Port, accepted.Close()
}

func pathOf(segments ...string) (path string) {
	for _, segment := range segments {
		path += "/" + url.PathEscape(segment)
	}
	return path
}

// open makes a request, and returns the body of its response.
func (s openCodeServer) open(ctx context.Context, method, path string, params object) (io.ReadCloser, error) {
	var body []byte
	if params != nil {
		body, _ = json.Marshal(params) // They hold only text and booleans.
	}
	address := fmt.Sprintf("http://127.0.0.1:%d%s", s.port, path)
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.SetBasicAuth(openCodeUser, s.password)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("X-Opencode-Directory", url.PathEscape(s.dir))
	response, err := s.client.Do(request)
	if err != nil {
		return nil, fmt.Errorf("asking opencode's server: %w", err)
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		defer response.Body.Close()
		words, _ := io.ReadAll(io.LimitReader(response.Body, 500))
		return nil, fmt.Errorf("opencode's server answers %s with %s: %s", path, response.Status, words)
	}
	return response.Body, nil
}

// do makes a request, and decodes the response into result unless that is nil.
func (s openCodeServer) do(ctx context.Context, method, path string, params object, result any) error {
	body, err := s.open(ctx, method, path, params)
	if err != nil {
		return err
	}
	defer body.Close()
	if result == nil {
		return nil
	}
	if err := json.NewDecoder(body).Decode(result); err != nil {
		return fmt.Errorf("the answer of opencode's server to %s: %w", path, err)
	}
	return nil
}

func (s openCodeServer) get(ctx context.Context, path string, result any) error {
	return s.do(ctx, http.MethodGet, path, nil, result)
}
