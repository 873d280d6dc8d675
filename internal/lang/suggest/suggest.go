// Package suggest helps with a misspelt name.
package suggest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agext/levenshtein"
)

// Hint returns a sentence that offers the closest of the known names, or lists
// them if none is close. It is empty if there are none, or too many to list.
func Hint(given string, known []string) string {
	known = slices.Sorted(slices.Values(known))
	closest, least := "", min(3, len(given))
	for _, name := range known {
		if distance := levenshtein.Distance(strings.ToLower(given), strings.ToLower(name), nil); distance < least {
			closest, least = name, distance
		}
	}
	switch {
	case closest != "":
		return fmt.Sprintf(" Did you mean %q?", closest)
	case len(known) == 0 || len(known) > 12:
		return ""
	}
	return " The choices are: " + strings.Join(known, ", ") + "."
}
