package conformance

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"reflect"
)

// urlRules are for a producer that takes http URLs. It gets its sample from a server on loopback.
var urlRules = []rule{{"served project", (*subject).followsAServer}}

func (s *subject) followsAServer(ctx context.Context) error {
	return s.inStudio(ctx, func(st *studio) error {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return err
		}
		files := http.FileServer(http.Dir(st.job.Dir))
		server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Cache-Control", "max-age=3600") // tempts a warm tool to keep the old files
			files.ServeHTTP(w, r)
		})}
		go func() { _ = server.Serve(listener) }()
		defer server.Close()

		st.job.Project = (&url.URL{Scheme: "http", Host: listener.Addr().String(), Path: st.sample[0].Name}).String()
		if err := st.showsChanges(ctx); err != nil {
			return err
		}
		server.Close()
		if _, err := st.render(ctx); err == nil {
			return errors.New("a dead server gave no error")
		}
		return nil
	})
}

// showsChanges changes all the sample's files at once.
func (st *studio) showsChanges(ctx context.Context) error {
	before, _, err := st.look(ctx)
	if err != nil {
		return fmt.Errorf("%s: %w", st.job.Project, err)
	}
	changed := false
	for _, file := range st.sample {
		if file.Changed != nil {
			changed, err = true, errors.Join(err, st.write(file.Name, file.Changed))
		}
	}
	if err != nil || !changed {
		return err
	}
	after, _, err := st.look(ctx)
	if err == nil && reflect.DeepEqual(before, after) {
		err = errors.New("what the server sends changed, and the preview did not")
	}
	return err
}
