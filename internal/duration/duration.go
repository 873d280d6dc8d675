// Package duration reads and writes lengths of time as Go does, but with days, as in "3d" or "1d12h".
package duration

import (
	"fmt"
	"math"
	"strings"
	"time"
)

const day = 24 * time.Hour

// Parse is [time.ParseDuration] for a text that may start with a number of days, each of 24 hours.
func Parse(text string) (time.Duration, error) {
	count, after, hasDays := strings.Cut(text, "d")
	if !hasDays {
		return time.ParseDuration(text)
	}
	invalid := fmt.Errorf("%q is not a duration", text)
	hourPerDay, err := time.ParseDuration(count + "h")
	if err != nil || strings.Trim(count, "0123456789.") != "" || strings.ContainsAny(after, "+-") {
		return 0, invalid
	}
	rest, err := time.ParseDuration("0s" + after)
	if err != nil || hourPerDay > (math.MaxInt64-rest)/24 {
		return 0, invalid
	}
	return 24*hourPerDay + rest, nil
}

// Text writes a duration as a person would, without the units of which it has none.
func Text(d time.Duration) string {
	var text string
	for _, unit := range []struct {
		length time.Duration
		name   string
	}{{day, "d"}, {time.Hour, "h"}, {time.Minute, "m"}} {
		if d >= unit.length {
			text, d = fmt.Sprint(text, int64(d/unit.length), unit.name), d%unit.length
		}
	}
	if d > 0 || text == "" {
		text += d.String()
	}
	return text
}
