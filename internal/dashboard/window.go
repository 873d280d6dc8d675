package dashboard

import (
	"maps"
	"net/http"
	"net/url"
	"strconv"
)

// A window is the part of a long sequence that one page shows.
type window struct {
	From, To, Total int64
	// Earlier and Later are where the pages beside it start.
	Earlier, Later int64
	// Query is what the pages beside it must keep.
	Query url.Values
}

// URL leads from the window's page to the one with another start.
func (w window) URL(start int64) string {
	query := url.Values{"from": {strconv.FormatInt(start, 10)}}
	if maps.Copy(query, w.Query); start == atEnd {
		query.Set("from", "end")
	}
	return "?" + query.Encode()
}

// newWindow shows a page from start. One at the end shows up to two pages, and as that
// grows moves on only by whole pages.
func newWindow(total, pageSize, start int64) window {
	w := window{From: min(start, max(0, total-1)), Total: total}
	w.To = min(total, w.From+pageSize)
	if start == atEnd {
		w.From, w.To = max(0, total/pageSize-1)*pageSize, total
	}
	w.Earlier, w.Later = max(0, w.From-pageSize), w.To
	return w
}

const atEnd = -1

// from returns where a request wants its window to start.
func from(r *http.Request, otherwise int64) int64 {
	if r.URL.Query().Get("from") == "end" {
		return atEnd
	}
	return number(r, "from", otherwise)
}

// number reads a parameter of the query, which people can type.
func number(r *http.Request, name string, otherwise int64) int64 {
	if n, err := strconv.ParseInt(r.URL.Query().Get(name), 10, 64); err == nil && n >= 0 {
		return n
	}
	return otherwise
}
