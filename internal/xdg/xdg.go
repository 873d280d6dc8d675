// Package xdg finds the user's folders as the XDG Base Directory Specification names them.
package xdg

import (
	"os"
	"path/filepath"
)

// StateHome is where runs are kept.
func StateHome() (string, error) { return folder("XDG_STATE_HOME", ".local/state") }

// DataHome is where plugins are installed.
func DataHome() (string, error) { return folder("XDG_DATA_HOME", ".local/share") }

func folder(variable, inHome string) (string, error) {
	if dir := os.Getenv(variable); filepath.IsAbs(dir) {
		return dir, nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, inHome), err
}
