package ui

import (
	"fmt"
	"time"
)

func ago(t time.Time) string {
	switch age := time.Since(t); {
	case age < time.Minute:
		return "just now"
	case age < time.Hour:
		return fmt.Sprintf("%d min ago", int(age.Minutes()))
	case age < 48*time.Hour:
		return fmt.Sprintf("%d h ago", int(age.Hours()))
	default:
		return fmt.Sprintf("%d days ago", int(age.Hours()/24))
	}
}

func size(bytes int64) string {
	amount, units := float64(bytes), []string{"kB", "MB", "GB"}
	if amount < 1000 {
		return fmt.Sprintf("%d B", bytes)
	}
	for amount /= 1000; amount >= 1000 && len(units) > 1; units = units[1:] {
		amount /= 1000
	}
	return fmt.Sprintf("%.1f %s", amount, units[0])
}
