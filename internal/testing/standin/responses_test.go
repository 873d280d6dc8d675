package standin_test

import (
	"encoding/json"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/flow/flow/internal/testing/standin"
)

// askStrictly asks for an object with the one property "a", and gives output as the model's answer.
func askStrictly(t *testing.T, property, output string) (status int, body string) {
	t.Helper()
	server := standin.Start(standin.Reply{Output: json.RawMessage(output)})
	defer server.Close()
	request := `{"text": {"format": {"schema": ` + closed(`"a": `+property, `"a"`) + `}}}`
	response, err := http.Post(server.URL+"/v1/responses", "application/json", strings.NewReader(request))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return response.StatusCode, string(answer)
}

func closed(properties, required string) string {
	return `{"type": "object", "properties": {` + properties + `}, "required": [` + required +
		`], "additionalProperties": false}`
}

func TestResponsesRejectsLooseSchemas(t *testing.T) {
	for _, property := range []string{
		`{}`,
		`{"$ref": "#/$defs/missing"}`,
		`{"anyOf": [{}]}`,
		`{"type": "array"}`,
		`{"type": "object"}`,
		`{"type": "object", "additionalProperties": {"type": "string"}}`,
		closed(`"optional": {"type": "string"}`, ""),
	} {
		if status, body := askStrictly(t, property, "{}"); status != 400 || !strings.Contains(body, "invalid_json_schema") {
			t.Errorf("%s: got %d, %s", property, status, body)
		}
	}
}

func TestResponsesSpellsOutputAsAsked(t *testing.T) {
	entry := closed(`"key": {"type": "string"}, "value": {"type": "number"}`, `"key", "value"`)
	numbers := closed(`"map_entries": {"type": "array", "items": `+entry+`}`, `"map_entries"`)
	for _, test := range []struct{ property, output, want string }{
		{`{"anyOf": [{"type": "string"}, {"type": "null"}]}`, `{}`, `{"a":null}`},
		{`{"type": "string"}`, `{}`, `{}`},
		{numbers, `{"a": {"n": "wrong"}}`, `{"a":{"map_entries":[{"key":"n","value":"wrong"}]}}`},
		{numbers, `{"a": [1]}`, `{"a":[1]}`},
	} {
		if _, body := askStrictly(t, test.property, test.output); !strings.Contains(body, strconv.Quote(test.want)) {
			t.Errorf("%s: got %s, want %s", test.output, body, test.want)
		}
	}
}
