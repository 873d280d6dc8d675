// Package words puts amounts and outside text into words, the same on a terminal and on a page.
package words

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"
)

var colourCodes = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("\x1b\\[[0-9;]*[mK]") })

// IsControl includes the marks that make text run backwards.
func IsControl(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) }

// Clean drops colour codes, and spells out every other control character but newline and tab.
func Clean(text string) string {
	if strings.Contains(text, "\x1b") {
		text = colourCodes().ReplaceAllString(text, "")
	}
	return Spell(strings.ReplaceAll(text, "\r\n", "\n"))
}

// Spell spells out every control character but newline and tab, and drops nothing.
func Spell(text string) string {
	var out strings.Builder
	for _, r := range text {
		if IsControl(r) && r != '\n' && r != '\t' {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// Duration is as precise as its size deserves.
func Duration(d time.Duration) string {
	switch {
	case d < time.Second:
		return fmt.Sprintf("%dms", d.Milliseconds())
	case d < 10*time.Second:
		return fmt.Sprintf("%.1fs", d.Seconds())
	}
	return Clock(d)
}

// Milliseconds is [Duration] for a count of them.
func Milliseconds(ms int64) string { return Duration(time.Duration(ms) * time.Millisecond) }

// Clock counts whole seconds, which is calmer to watch.
func Clock(d time.Duration) string {
	switch seconds := int(d.Seconds()); {
	case d < time.Minute:
		return fmt.Sprintf("%ds", seconds)
	case d < time.Hour:
		return fmt.Sprintf("%dm%02ds", seconds/60, seconds%60)
	default:
		return fmt.Sprintf("%dh%02dm", seconds/3600, seconds/60%60)
	}
}

// Dollars shows small amounts in more detail, so that they do not look free.
func Dollars(amount float64) string {
	if amount > 0 && amount < 0.1 {
		text := fmt.Sprintf("$%.4f", max(amount, 0.0001))
		return strings.TrimSuffix(strings.TrimSuffix(text, "0"), "0")
	}
	return fmt.Sprintf("$%.2f", amount)
}

// Plural counts a regular noun.
func Plural(n int, noun string) string {
	switch {
	case n == 1:
		return "1 " + noun
	case strings.HasSuffix(noun, "s"):
		return fmt.Sprintf("%d %ses", n, noun)
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Cost never passes an unknown amount off as zero.
func Cost(knownUSD float64, unpricedCalls int) string {
	switch {
	case unpricedCalls == 0:
		return Dollars(knownUSD)
	case knownUSD == 0:
		return "cost unknown"
	}
	return fmt.Sprintf("%s + %d unpriced", Dollars(knownUSD), unpricedCalls)
}

// Tokens rounds a count of tokens. None is empty.
func Tokens(n int64) string {
	switch {
	case n == 0:
		return ""
	case n < 1000:
		return Plural(int(n), "token")
	case n < 1_000_000:
		return fmt.Sprintf("%.1fk tokens", float64(n)/1e3)
	}
	return fmt.Sprintf("%.1fM tokens", float64(n)/1e6)
}

// Ago says roughly how long ago something was.
func Ago(t time.Time) string {
	d := time.Since(t)
	switch {
	case d < time.Minute:
		return "just now"
	case d < time.Hour:
		return fmt.Sprintf("%dm ago", int(d.Minutes()))
	case d < 48*time.Hour:
		return fmt.Sprintf("%dh ago", int(d.Hours()))
	}
	return fmt.Sprintf("%dd ago", int(d.Hours()/24))
}

// TimeOfDay gives a moment in local time, with its date unless that is today's.
func TimeOfDay(t time.Time) string {
	if t = t.Local(); t.Format(time.DateOnly) == time.Now().Format(time.DateOnly) {
		return t.Format("15:04")
	}
	return t.Format("Jan 2 15:04")
}

// Size rounds a count of bytes.
func Size(bytes int64) string {
	amount, units := float64(bytes), []string{"kB", "MB", "GB"}
	if amount < 1000 {
		return fmt.Sprintf("%d B", bytes)
	}
	for amount /= 1000; amount >= 1000 && len(units) > 1; units = units[1:] {
		amount /= 1000
	}
	return fmt.Sprintf("%.1f %s", amount, units[0])
}

// Some names a few things for a message, and counts the rest.
func Some(names []string) string { return SomeOf(names, len(names)) }

// SomeOf is [Some] for a list that has only the first of count names.
func SomeOf(names []string, count int) string {
	const most = 20
	names = names[:min(len(names), most)]
	if len(names) == count {
		return strings.Join(names, ", ")
	}
	return strings.Join(names, ", ") + " and " + strconv.Itoa(count-len(names)) + " more"
}
