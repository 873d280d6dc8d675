package codex

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
)

// plainText turns the maps in an answer back into JSON objects, even amid prose.
// It changes no other value, so what does not fit the schema still does not.
func (s *schema) plainText(text string) string {
	var plain strings.Builder
	for strings.Contains(text, entriesKey) && strings.Contains(text, "{") {
		start := strings.Index(text, "{")
		var value json.RawMessage
		if json.NewDecoder(strings.NewReader(text[start:])).Decode(&value) != nil {
			plain.WriteString(text[:start+1])
			text = text[start+1:]
			continue
		}
		plain.WriteString(text[:start])
		plain.Write(s.plain(value))
		text = text[start+len(value):]
	}
	return plain.String() + text
}

func (s *schema) plain(value json.RawMessage) json.RawMessage {
	if s == nil {
		return value
	}
	element := s.element
	if s.kind == "" {
		element = s
	}
	var items []json.RawMessage
	if json.Unmarshal(value, &items) == nil && len(items) > 0 {
		var plain [][]byte
		for _, item := range items {
			plain = append(plain, element.plain(item))
		}
		return slices.Concat([]byte("["), bytes.Join(plain, []byte(",")), []byte("]"))
	}
	found, isObject := members(value)
	if !isObject {
		return value
	}
	if entries, ok := mapEntries(found); ok && element != nil {
		found = entries
	}
	for i, m := range found {
		of := element
		if j := slices.IndexFunc(s.fields, func(f field) bool { return f.name == m.key }); j >= 0 {
			of = s.fields[j].schema
		}
		found[i].value = of.plain(m.value)
	}
	return joinMembers(found)
}

// mapEntries reads an object that is exactly what strictMap asks for.
func mapEntries(wrapper []member) (entries []member, ok bool) {
	var list []map[string]json.RawMessage
	if len(wrapper) != 1 || wrapper[0].key != entriesKey || json.Unmarshal(wrapper[0].value, &list) != nil {
		return nil, false
	}
	for _, entry := range list {
		var key *string
		if len(entry) != 2 || entry["value"] == nil || json.Unmarshal(entry["key"], &key) != nil || key == nil {
			return nil, false
		}
		entries = append(entries, member{*key, entry["value"]})
	}
	return entries, list != nil
}

// A member is part of a JSON object whose order is kept.
type member struct {
	key   string
	value json.RawMessage
}

func members(value json.RawMessage) (found []member, isObject bool) {
	decoder := json.NewDecoder(bytes.NewReader(value))
	if opening, _ := decoder.Token(); opening != json.Delim('{') {
		return nil, false
	}
	for decoder.More() {
		token, _ := decoder.Token()
		key, ok := token.(string)
		m := member{key: key}
		if !ok || decoder.Decode(&m.value) != nil {
			return nil, false
		}
		found = append(found, m)
	}
	return found, true
}

func joinMembers(found []member) json.RawMessage {
	var parts [][]byte
	for _, m := range found {
		key, _ := json.Marshal(m.key) // text always encodes
		parts = append(parts, slices.Concat(key, []byte(":"), m.value))
	}
	return slices.Concat([]byte("{"), bytes.Join(parts, []byte(",")), []byte("}"))
}
