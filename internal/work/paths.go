package work

import (
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
)

// A pathSet holds paths from the top of a checkout. One that ends in a slash stands for a folder and all that is in it.
type pathSet map[string]bool

func (s pathSet) add(names ...string) {
	for _, name := range names {
		s[name] = true
	}
}

// covers says whether the set holds a path, or a folder above it.
func (s pathSet) covers(name string) bool { return s.cover(name) != "" }

// cover returns the entry that covers a path, or "".
func (s pathSet) cover(name string) string {
	if len(s) == 0 {
		return ""
	}
	name = strings.TrimSuffix(name, "/")
	if s[name] {
		return name
	}
	for ; name != "."; name = path.Dir(name) {
		if s[name+"/"] {
			return name + "/"
		}
	}
	return ""
}

func (s pathSet) sorted() []string { return slices.Sorted(maps.Keys(s)) }

// MarshalJSON quotes each path as Go does, since JSON would alter a name that is not UTF-8.
func (s pathSet) MarshalJSON() ([]byte, error) {
	quoted := []string{}
	for _, name := range s.sorted() {
		quoted = append(quoted, strconv.Quote(name))
	}
	return json.Marshal(quoted)
}

// UnmarshalJSON reads what MarshalJSON writes.
func (s *pathSet) UnmarshalJSON(data []byte) error {
	var quoted []string
	if err := json.Unmarshal(data, &quoted); err != nil {
		return err
	}
	*s = pathSet{}
	for _, text := range quoted {
		name, err := strconv.Unquote(text)
		if err != nil {
			return err
		}
		s.add(name)
	}
	return nil
}

// fields splits what Git prints with -z.
func fields(output string) []string {
	if output == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(output, "\x00"), "\x00")
}

// terminated joins names for Git to read with -z.
func terminated(names []string) string {
	if len(names) == 0 {
		return ""
	}
	return strings.Join(names, "\x00") + "\x00"
}
