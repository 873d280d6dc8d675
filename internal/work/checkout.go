package work

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/flow/flow/internal/fault"
)

// ErrNoRepository is a directory whose files Git cannot record.
var ErrNoRepository = errors.New("is not in a Git repository")

// A Checkout is a working tree of a repository: the user's own, or a worktree.
type Checkout struct {
	Top string // its top directory

	repo                               repository
	commonDir, index, objects, headLog string
	gitDir, excludeFile, objectFormat  string
}

// Locate returns the checkout that holds a directory. Git gets env beside this process's own variables.
func Locate(dir string, env []string) (Checkout, error) {
	if !InRepository(dir) { // which spares most runs outside one a start of Git
		return Checkout{}, fmt.Errorf("%s %w", dir, ErrNoRepository)
	}
	here := repository{dir: dir, env: env}.with("GIT_CEILING_DIRECTORIES=")
	listed, err := here.git("rev-parse", "--path-format=absolute", "--show-toplevel", "--git-common-dir",
		"--git-path", "index", "--git-path", "objects", "--git-path", "logs/HEAD", "--git-path", "info/exclude",
		"--show-object-format", "--git-dir", "--show-prefix")
	if fault.Is(err) {
		return Checkout{}, err
	}
	lines := strings.Split(listed, "\n")
	if err != nil || len(lines) < 8 {
		return Checkout{}, fmt.Errorf("%s %w that Git can use: %w", dir, ErrNoRepository, err)
	}
	c := Checkout{
		Top: lines[0], repo: repository{dir: lines[0], env: env},
		commonDir: lines[1], index: lines[2], objects: lines[3], headLog: lines[4],
		excludeFile: lines[5], objectFormat: lines[6], gitDir: lines[7],
	}
	if err := unix.Access(c.objects, unix.W_OK); err != nil {
		return Checkout{}, fmt.Errorf("%s %w that you can write to", dir, ErrNoRepository)
	}
	if isBelowTop := len(lines) > 8; isBelowTop {
		if _, err := here.git("check-ignore", "--quiet", "."); err == nil {
			return Checkout{}, fmt.Errorf("%s %w, since the one at %s ignores it", dir, ErrNoRepository, c.Top)
		}
	}
	return c, nil
}

// InRepository says, without asking Git, whether a directory or one above it is a checkout.
func InRepository(dir string) bool {
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	for ; !isCheckout(dir); dir = filepath.Dir(dir) {
		if dir == filepath.Dir(dir) {
			return false
		}
	}
	return true
}

// TurnsPath is the file whose lock the stages of all runs take while they work in the checkout.
func (c Checkout) TurnsPath() string { return filepath.Join(c.gitDir, "flow-turns") }

// Prefix returns the path of a directory from the top, as Git writes paths. It is "." for the top itself.
func (c Checkout) Prefix(dir string) (string, error) {
	resolved, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return "", err
	}
	return filepath.Rel(c.Top, resolved)
}
