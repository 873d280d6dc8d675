package duration

import (
	"testing"
	"time"
)

func TestParseAndText(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"3d": 72 * time.Hour, "1d12h": 36 * time.Hour, "1h30m": 90 * time.Minute,
		"1m500ms": 60500 * time.Millisecond, "0s": 0,
	} {
		if got, err := Parse(text); got != want || err != nil {
			t.Errorf("Parse(%q) = %v, %v", text, got, err)
		}
		if got := Text(want); got != text {
			t.Errorf("Text(%v) = %q, want %q", want, got, text)
		}
	}
	if got, _ := Parse("1.5d"); got != 36*time.Hour {
		t.Errorf("a day and a half is %v", got)
	}
	for _, text := range []string{"", "d", "3 d", "3days", "1h2d", "-1d", "1d-1h", "1d2", "1d1d", "200000d"} {
		if got, err := Parse(text); err == nil {
			t.Errorf("Parse(%q) = %v, want an error", text, got)
		}
	}
}
