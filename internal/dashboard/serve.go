package dashboard

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// A Server serves pages to this machine alone.
type Server struct{ listener net.Listener }

// Listen takes a port of 127.0.0.1. Port 0 is any that is free.
func Listen(port uint16) (*Server, error) {
	listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", port))
	if err != nil {
		return nil, err
	}
	return &Server{listener}, nil
}

// URL is the address for a browser.
func (s *Server) URL() string { return "http://" + s.listener.Addr().String() + "/" }

// Serve answers requests until ctx ends, and gives the port back.
func (s *Server) Serve(ctx context.Context, handler http.Handler) error {
	server := &http.Server{Handler: guard(handler), ReadHeaderTimeout: 10 * time.Second}
	// Nothing is worth waiting for, and a paused clip holds its connection for ever.
	stop := context.AfterFunc(ctx, func() { server.Close() })
	defer stop()
	if err := server.Serve(s.listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// guard refuses other sites, and makes every answer inert unless its handler sets a policy of its own.
func guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", "sandbox; default-src 'none'; style-src 'unsafe-inline'")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Referrer-Policy", "no-referrer")
		header.Set("Cache-Control", "no-cache")
		// A site can point its own name at 127.0.0.1. The port may be any, as it is through a tunnel.
		if name := (&url.URL{Host: r.Host}).Hostname(); name != "127.0.0.1" && !strings.EqualFold(name, "localhost") {
			http.Error(w, "flow answers only to 127.0.0.1 and localhost", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}
