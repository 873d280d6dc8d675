package main

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

// openBrowser shows a URL in the user's browser, which outlives flow.
func openBrowser(url string) error {
	words := browserCommand(url)
	cmd := exec.Command(words[0], words[1:]...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // Ctrl-C must not close its windows
	ended := make(chan error, 1)
	if err := cmd.Start(); err != nil {
		ended <- err
	} else {
		go func() { ended <- cmd.Wait() }()
	}
	select {
	case err := <-ended:
		if err != nil {
			return fmt.Errorf("cannot open a browser with %s: %w\nset BROWSER to one, or visit %s", words[0], err, url)
		}
	case <-time.After(2 * time.Second): // it is the browser itself, and runs until it is closed
	}
	return nil
}

// browserCommand follows the custom for $BROWSER: commands between colons, in which %s may stand for the URL.
func browserCommand(url string) []string {
	choices := strings.FieldsFunc(os.Getenv("BROWSER"), func(r rune) bool { return r == ':' })
	for i, choice := range choices {
		words := strings.Fields(choice)
		if _, err := exec.LookPath(choice); err == nil {
			words = []string{choice} // a path with spaces
		}
		if len(words) == 0 {
			continue
		}
		if _, err := exec.LookPath(words[0]); err != nil && i < len(choices)-1 {
			continue
		}
		if at := slices.Index(words, "%s"); at > 0 {
			return slices.Replace(words, at, at+1, url)
		}
		return append(words, url)
	}
	if runtime.GOOS == "darwin" {
		return []string{"open", url}
	}
	return []string{"xdg-open", url}
}
