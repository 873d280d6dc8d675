// Package redact keeps the values of secrets out of what flow stores and shows.
package redact

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/flow/flow/internal/plainjson"
)

// MinCredentialLength is the length of the shortest credential that is redacted.
// A shorter one is a placeholder for a local server, such as "x" or "ollama",
// and replacing it would only garble ordinary text.
const MinCredentialLength = 8

// A Redactor replaces each secret with [redacted:NAME]. The nil Redactor knows none.
type Redactor struct {
	needles []needle // the longest first
	secrets []Secret
}

// A Secret is the value of a variable.
type Secret struct{ Name, Value string }

type needle struct {
	text []byte
	name string
}

func placeholder(name string) string { return "[redacted:" + name + "]" }

// New returns a redactor of these secrets.
func New(secrets ...Secret) *Redactor {
	if len(secrets) == 0 {
		return nil
	}
	secrets = slices.Clone(secrets)
	slices.SortStableFunc(secrets, func(a, b Secret) int { return strings.Compare(a.Name, b.Name) })
	r := &Redactor{secrets: slices.Compact(secrets)}
	inQuotes := func(quoted string) string { return quoted[1 : len(quoted)-1] }
	for _, secret := range r.secrets {
		// The quoted forms are those of JSON output, which flow decodes, and of flow's own messages.
		text := secret.Value
		forms := []string{text, strings.TrimSpace(text), inQuotes(string(quote(text))), inQuotes(strconv.Quote(text))}
		slices.Sort(forms)
		for _, form := range slices.Compact(forms) {
			if form != "" {
				r.needles = append(r.needles, needle{[]byte(form), secret.Name})
			}
		}
	}
	slices.SortStableFunc(r.needles, func(a, b needle) int { return len(b.text) - len(a.text) })
	return r
}

func quote(text string) []byte {
	quoted, _ := plainjson.Marshal(text) // a string always encodes
	return quoted
}

// Text returns text without secrets.
func (r *Redactor) Text(text string) string {
	if r == nil {
		return text
	}
	clean, _ := r.replace([]byte(text), true)
	return string(clean)
}

// Clip is Text as valid UTF-8, cut after longest bytes. It redacts first, so that no secret is cut in two.
func (r *Redactor) Clip(text string, longest int) string {
	if text = r.Text(text); len(text) > longest {
		text = text[:longest] + "…"
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}

// Texts is Text for each of a list.
func (r *Redactor) Texts(texts []string) []string {
	clean := slices.Clone(texts)
	for i, text := range clean {
		clean[i] = r.Text(text)
	}
	return clean
}

// JSON returns JSON without secrets in its strings.
func (r *Redactor) JSON(data json.RawMessage) json.RawMessage {
	if r == nil {
		return data
	}
	return mapStrings(data, r.Text)
}

// NamesIn returns the names of the secrets that JSON would redact from data.
func (r *Redactor) NamesIn(data json.RawMessage) (names []string) {
	if r != nil {
		clean := r.JSON(data)
		for _, secret := range r.secrets {
			if mark := []byte(placeholder(secret.Name)); bytes.Count(clean, mark) > bytes.Count(data, mark) {
				names = append(names, secret.Name)
			}
		}
	}
	return names
}

// RestoreJSON undoes [Redactor.JSON] for the named variables, with their values as they are now.
func RestoreJSON(data json.RawMessage, names []string) (json.RawMessage, error) {
	for _, name := range names {
		if !bytes.Contains(data, []byte(placeholder(name))) {
			continue
		}
		if os.Getenv(name) == "" {
			return nil, fmt.Errorf("it held the value of %s, which is never stored; set that variable", name)
		}
		data = mapStrings(data, strings.NewReplacer(placeholder(name), os.Getenv(name)).Replace)
	}
	return data, nil
}

// Find returns the name of a secret in text, if it holds one that is too long to be there by chance.
func (r *Redactor) Find(text string) (name string, found bool) {
	if r != nil {
		for _, secret := range r.secrets {
			if len(secret.Value) >= MinCredentialLength && strings.Contains(text, secret.Value) {
				return secret.Name, true
			}
		}
	}
	return "", false
}

// mapStrings rewrites the strings of a JSON document, keys included.
func mapStrings(data []byte, rewrite func(string) string) []byte {
	var out []byte
	for {
		start := bytes.IndexByte(data, '"')
		if start < 0 {
			return append(out, data...)
		}
		end := start + 1
		for ; end < len(data) && data[end] != '"'; end++ {
			if data[end] == '\\' {
				end++
			}
		}
		end = min(end+1, len(data))
		literal := data[start:end]
		var text string
		if json.Unmarshal(literal, &text) == nil {
			if rewritten := rewrite(text); rewritten != text {
				literal = quote(rewritten)
			}
		}
		out = append(append(out, data[:start]...), literal...)
		data = data[end:]
	}
}

// replace redacts data. Unless the data is final, it holds back an end that may begin a secret.
func (r *Redactor) replace(data []byte, final bool) (clean, held []byte) {
	next := make([]int, len(r.needles)) // where each needle is next found, so that none is searched for twice
	for i, n := range r.needles {
		next[i] = indexFrom(data, 0, n.text)
	}
	for done := 0; ; {
		hold := len(data)
		if !final {
			hold = r.partialStart(data, done)
		}
		first := slices.Index(next, slices.Min(next))
		if next[first] >= hold {
			return append(clean, data[done:hold]...), data[hold:]
		}
		clean = append(append(clean, data[done:next[first]]...), placeholder(r.needles[first].name)...)
		done = next[first] + len(r.needles[first].text)
		for i, n := range r.needles {
			if next[i] < done {
				next[i] = indexFrom(data, done, n.text)
			}
		}
	}
}

// indexFrom returns len(data) if the text is not found.
func indexFrom(data []byte, from int, text []byte) int {
	if i := bytes.Index(data[from:], text); i >= 0 {
		return from + i
	}
	return len(data)
}

// partialStart returns where the longest end of data begins that is an unfinished needle.
func (r *Redactor) partialStart(data []byte, from int) int {
	for i := max(from, len(data)-len(r.needles[0].text)+1); i < len(data); i++ {
		for _, n := range r.needles {
			if len(n.text) > len(data)-i && bytes.HasPrefix(n.text, data[i:]) {
				return i
			}
		}
	}
	return len(data)
}

// A Writer redacts a stream, however it is cut into writes. It must be flushed.
type Writer struct {
	redactor *Redactor
	to       io.Writer
	held     []byte
}

// Writer returns a writer that passes the redacted stream on.
func (r *Redactor) Writer(to io.Writer) *Writer { return &Writer{redactor: r, to: to} }

func (w *Writer) Write(p []byte) (int, error) {
	if w.redactor == nil {
		return w.to.Write(p)
	}
	clean, held := w.redactor.replace(append(w.held, p...), false)
	w.held = bytes.Clone(held)
	_, err := w.to.Write(clean)
	return len(p), err
}

// Flush writes the end that was held back.
func (w *Writer) Flush() error {
	if len(w.held) == 0 {
		return nil
	}
	clean, _ := w.redactor.replace(w.held, true)
	w.held = nil
	_, err := w.to.Write(clean)
	return err
}
