// Package blendertest lets tests make their scenes with a real Blender.
package blendertest

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/flow/flow/internal/testing/agenttest"
)

// Installed returns an error, with the remedy, unless Blender is on PATH.
func Installed() error {
	if _, err := exec.LookPath("blender"); err != nil {
		return errors.New("blender is not on PATH: install it, or add the folder that scripts/install-blender prints")
	}
	return nil
}

// OnPath puts the Blender under test on a test's own PATH, just before the system's folders.
func OnPath(path string) string {
	blender, err := exec.LookPath("blender")
	if err != nil {
		return path
	}
	return strings.Replace(path, "/usr/bin:/bin", filepath.Dir(blender)+":/usr/bin:/bin", 1)
}

// Require ends the test unless Blender is installed.
func Require(t testing.TB) {
	t.Helper()
	switch err := Installed(); {
	case err != nil && agenttest.Required():
		t.Fatal(err)
	case err != nil:
		t.Skip(err)
	}
}

// preamble keeps a save from leaving a .blend1 file. It is a script of its own, so tracebacks count lines rightly.
const preamble = "import bpy; bpy.context.preferences.filepaths.save_version = 0"

// Run runs a script in a headless Blender, in dir. The script starts in the factory's scene, with its Cube, Camera
// and Light, and has to import bpy. Blender wants absolute paths, as from os.path.abspath.
func Run(dir, python string) error {
	temp, err := os.MkdirTemp("", "blendertest-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(temp)

	cmd := exec.Command("blender", "--background", "--factory-startup", "--disable-autoexec", "-noaudio",
		"--python-exit-code", "1", "--python-expr", preamble, "--python-expr", python)
	cmd.Dir = dir
	// A distribution's Blender adopts the first Python on PATH, and needs the distribution's own.
	cmd.Env = append(cmd.Environ(), "PATH=/usr/bin:"+os.Getenv("PATH"), "TMPDIR="+temp)
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("blender: %w\n%s", err, output)
	}
	return nil
}
