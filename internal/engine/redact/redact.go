// Package redact keeps the values of secrets out of what flow stores and shows.
package redact

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/flow/flow/internal/plainjson"
)

// MinCredentialLength is the length of the shortest credential that is redacted.
// A shorter one is a placeholder for a local server, such as "x" or "ollama",
// and replacing it would only garble ordinary text.
const MinCredentialLength = 8

// A Redactor replaces each secret with [redacted:NAME]. It is safe for concurrent use.
type Redactor struct {
	adding sync.Mutex
	known  atomic.Pointer[secretSet]
}

// A Secret is the value of a variable, or a part of one.
type Secret struct {
	Name, Value string
	// Guessed is set if neither the workflow nor a plugin has declared it.
	Guessed bool
}

// A secretSet never changes.
type secretSet struct {
	secrets []Secret
	needles []needle // the longest first
}

type needle struct {
	text []byte
	name string
}

func placeholder(name string) string { return "[redacted:" + name + "]" }

// New returns a redactor of these secrets.
func New(secrets ...Secret) *Redactor {
	r := &Redactor{}
	r.known.Store(newSecretSet(slices.Clone(secrets)))
	return r
}

// Add redacts more secrets from now on, also in the streams that are open.
func (r *Redactor) Add(secrets ...Secret) {
	r.adding.Lock()
	defer r.adding.Unlock()
	if len(secrets) > 0 {
		r.known.Store(newSecretSet(slices.Concat(r.known.Load().secrets, secrets)))
	}
}

func newSecretSet(secrets []Secret) *secretSet {
	// A value that has several names goes by a declared one, and else by the one that was known first.
	declared := slices.DeleteFunc(slices.Clone(secrets), func(s Secret) bool { return s.Guessed })
	slices.SortStableFunc(declared, func(a, b Secret) int { return strings.Compare(a.Name, b.Name) })
	set, seen := &secretSet{}, map[Secret]bool{}
	for _, secret := range slices.Concat(declared, secrets) {
		if plain := (Secret{Name: secret.Name, Value: secret.Value}); !seen[plain] {
			seen[plain] = true
			set.secrets = append(set.secrets, secret)
			for _, form := range formsOf(secret.Value) {
				set.needles = append(set.needles, needle{[]byte(form), secret.Name})
			}
		}
	}
	// A placeholder that holds a short secret stands for itself, so that redacting a text twice does no harm.
	for _, secret := range set.secrets {
		mark := []byte(placeholder(secret.Name))
		if slices.ContainsFunc(set.needles, func(n needle) bool { return bytes.Contains(mark, n.text) }) {
			set.needles = append(set.needles, needle{mark, secret.Name})
		}
	}
	slices.SortStableFunc(set.needles, func(a, b needle) int { return len(b.text) - len(a.text) })
	return set
}

// formsOf returns a text as it stands, and as JSON, flow's own messages and a shell's trace quote it.
func formsOf(text string) []string {
	inQuotes := func(quoted string) string { return quoted[1 : len(quoted)-1] }
	forms := []string{
		text, strings.TrimSpace(text), inQuotes(string(quote(text))), inQuotes(strconv.Quote(text)),
		strings.ReplaceAll(text, "'", `'\''`),
	}
	// A diff puts a mark before each line of a key that has several.
	const shortestLine = 32
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); len(line) >= shortestLine && !strings.HasPrefix(line, "-----") {
			forms = append(forms, line)
		}
	}
	slices.Sort(forms)
	return slices.DeleteFunc(slices.Compact(forms), func(form string) bool { return form == "" })
}

func quote(text string) []byte {
	quoted, _ := plainjson.Marshal(text) // a string always encodes
	return quoted
}

// Text returns text without secrets.
func (r *Redactor) Text(text string) string {
	clean, _ := r.known.Load().replace([]byte(text), true)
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
	// Without an escape, the strings of a document hold only what the document's bytes do.
	needles := r.known.Load().needles
	occurs := func(n needle) bool { return bytes.Contains(data, n.text) }
	if len(needles) == 0 || !bytes.ContainsRune(data, '\\') && !slices.ContainsFunc(needles, occurs) {
		return data
	}
	return mapStrings(data, r.Text)
}

// NamesIn returns the names of the secrets that JSON would redact from data.
func (r *Redactor) NamesIn(data json.RawMessage) (names []string) {
	clean := r.JSON(data)
	for _, secret := range r.known.Load().secrets {
		if mark := []byte(placeholder(secret.Name)); bytes.Count(clean, mark) > bytes.Count(data, mark) {
			names = append(names, secret.Name)
		}
	}
	return names
}

// RestoreJSON undoes [Redactor.JSON] for the named secrets, with their values as they are now.
func (r *Redactor) RestoreJSON(data json.RawMessage, names []string) (json.RawMessage, error) {
	secrets := r.known.Load().secrets
	for _, name := range names {
		if !bytes.Contains(data, []byte(placeholder(name))) {
			continue
		}
		text := os.Getenv(name)
		if i := slices.IndexFunc(secrets, func(s Secret) bool { return s.Name == name }); text == "" && i >= 0 {
			text = secrets[i].Value
		} else if text == "" {
			return nil, fmt.Errorf("it held the value of %s, which is never stored; set that variable", name)
		}
		data = mapStrings(data, strings.NewReplacer(placeholder(name), text).Replace)
	}
	return data, nil
}

// Find returns the name of a secret in text, if it holds one that is too long to be there by chance.
func (r *Redactor) Find(text string) (name string, found bool) { return r.find(text, true) }

// FindDeclared is [Redactor.Find] without the secrets that are only guessed.
func (r *Redactor) FindDeclared(text string) (name string, found bool) { return r.find(text, false) }

func (r *Redactor) find(text string, guessedToo bool) (name string, found bool) {
	for _, secret := range r.known.Load().secrets {
		if (guessedToo || !secret.Guessed) && len(secret.Value) >= MinCredentialLength &&
			strings.Contains(text, secret.Value) {
			return secret.Name, true
		}
	}
	return "", false
}

// FindAll returns each secret that a text holds, by name, unless it is short enough to be there by chance.
func (r *Redactor) FindAll(text string) (found map[string]string) {
	for _, n := range r.known.Load().needles {
		form := string(n.text)
		if len(form) >= MinCredentialLength && strings.Contains(text, form) && form != placeholder(n.name) {
			if found == nil {
				found = map[string]string{}
			}
			found[n.name] = form
		}
	}
	return found
}

// FindForms is [Redactor.FindAll] with every form in which the content holds a secret. It returns their names by form.
func (r *Redactor) FindForms(content []byte) map[string]string {
	found := map[string]string{}
	for _, n := range slices.Backward(r.known.Load().needles) { // so that a form has the name that Text gives it
		if len(n.text) >= MinCredentialLength && bytes.Contains(content, n.text) && string(n.text) != placeholder(n.name) {
			found[string(n.text)] = n.name
		}
	}
	return found
}

// DeclaredNames returns the names of the secrets that are not guessed, in order.
func (r *Redactor) DeclaredNames() (names []string) {
	for _, secret := range r.known.Load().secrets {
		if !secret.Guessed {
			names = append(names, secret.Name)
		}
	}
	return slices.Compact(names)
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
