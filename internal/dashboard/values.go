package dashboard

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/flow/flow/host/event"
	"github.com/flow/flow/internal/runview"
)

// longestText is how much of one value a page shows.
const longestText = 64 << 10

// A shownValue is one of a workflow's values, as text.
type shownValue struct {
	Name, Text string
	IsJSON     bool
	More       string // the URL of all of it, if Text is not
}

// Show reads a value, or the start of a large one.
func (r *run) Show(name string, v event.Value) shownValue { return r.showUpTo(longestText, name, v) }

func (r *run) showUpTo(longest int64, name string, v event.Value) shownValue {
	switch {
	case v.TooLarge:
		return shownValue{Name: name, Text: "Over 32 MiB; the log has it."}
	case v.Parts != nil:
		return r.showParts(longest, name, v)
	case v.File == "":
		return showJSON(name, v.JSON)
	}
	file, info, err := openOwn(r.Folder, v.File)
	if err != nil {
		return shownValue{Name: name, Text: err.Error()}
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, longest))
	switch {
	case err != nil:
		return shownValue{Name: name, Text: err.Error()}
	case info.Size() > longest:
		return shownValue{Name: name, Text: strings.ToValidUTF8(string(content), "\uFFFD"), More: r.FileURL(v.File)}
	case strings.HasSuffix(v.File, ".json"):
		return showJSON(name, content)
	}
	return shownValue{Name: name, Text: string(content)}
}

// showParts shows data that stages have appended to. No one file has all of it, so there is none to link to.
func (r *run) showParts(longest int64, name string, v event.Value) shownValue {
	content, err := runview.JSON(r.Folder, v)
	switch {
	case err != nil:
		return shownValue{Name: name, Text: err.Error()}
	case int64(len(content)) > longest:
		rest := "…\n\nAll of it is in the output of: flow show " + r.ID + " --json"
		return shownValue{Name: name, Text: strings.ToValidUTF8(string(content[:longest]), "") + rest}
	}
	return showJSON(name, content)
}

func showJSON(name string, encoded json.RawMessage) shownValue {
	if text, ok := (event.Value{JSON: encoded}).Text(); ok {
		return shownValue{Name: name, Text: text}
	}
	var indented bytes.Buffer
	if json.Indent(&indented, encoded, "", "  ") != nil {
		return shownValue{Name: name} // there is no value
	}
	return shownValue{Name: name, Text: indented.String(), IsJSON: true}
}

// Parts takes an object apart, so that the strings in it can be read. Anything else is its own one part.
func (v shownValue) Parts() (parts []shownValue) {
	var fields map[string]json.RawMessage
	if !v.IsJSON || json.Unmarshal([]byte(v.Text), &fields) != nil || fields == nil {
		return []shownValue{v}
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		parts = append(parts, showJSON(name, fields[name]))
	}
	return parts
}

// ShowAll shows named values in the order of their names.
func (r *run) ShowAll(values map[string]event.Value) (shown []shownValue) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		shown = append(shown, r.Show(name, values[name]))
	}
	return shown
}

// fieldsOf returns what a stage gave and set that its row shows in no other way. There are
// many rows, so a large value is only a link, and a program's output only its end.
func (r *run) fieldsOf(end *event.StageEnd) (fields []shownValue) {
	const outputShown = 2 << 10
	add := func(name string, v event.Value) {
		shown := shownValue{Name: name, More: r.FileURL(v.File)}
		if v.File == "" {
			shown = r.Show(name, v)
		}
		if cut := len(shown.Text) - outputShown; cut > 0 && (name == "stdout" || name == "stderr") {
			shown.Text = "…" + strings.ToValidUTF8(shown.Text[cut:], "")
		}
		if shown.Text != "" && shown.Text != "null" || shown.More != "" {
			fields = append(fields, shown)
		}
	}
	if end.Kind != "agent" { // whose calls say it all
		for _, name := range []string{"exit_code", "stdout", "stderr", "output", "result", "branch", "dir", "facts"} {
			add(name, end.Result[name])
		}
	}
	add("error", end.Result["error"])
	for _, name := range slices.Sorted(maps.Keys(end.Set)) {
		add("data."+name, end.Set[name])
	}
	for _, name := range slices.Sorted(maps.Keys(end.Append)) {
		add("added to data."+name, end.Append[name])
	}
	return fields
}
