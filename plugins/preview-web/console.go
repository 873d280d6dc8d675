package web

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/flow/flow/plugins/preview-web/internal/devtools"
)

// consoleText words the arguments of a console call. The first may be a format, with verbs such as %s.
func consoleText(args []devtools.Object) string {
	if len(args) == 0 {
		return "(no message)"
	}
	var text strings.Builder
	format, rest := describe(args[0]), args[1:]
	for i := 0; i < len(format); i++ {
		if format[i] != '%' || len(rest) == 0 || i+1 == len(format) || !strings.ContainsAny(format[i+1:i+2], "sdifoOc") {
			text.WriteByte(format[i])
			continue
		}
		if i++; format[i] != 'c' { // that one is a style
			text.WriteString(describe(rest[0]))
		}
		rest = rest[1:]
	}
	for _, arg := range rest {
		text.WriteString(" " + describe(arg))
	}
	return text.String()
}

// describe words a value as a console would, but an error without its stack.
func describe(o devtools.Object) string {
	var text string
	if o.Type == "string" && json.Unmarshal(o.Value, &text) == nil {
		return text
	}
	if o.Description == "Object" {
		var fields []string
		for _, field := range o.Preview.Properties {
			fields = append(fields, field.Name+": "+field.Value)
		}
		return "{" + strings.Join(fields, ", ") + "}"
	}
	text, _, _ = strings.Cut(cmp.Or(o.Description, string(o.Value), o.Type), "\n    at ")
	return text
}
