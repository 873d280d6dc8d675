// Package wrapper makes the program through which an agent's CLI starts its commands inside the sandbox.
// Any program that imports this package becomes that one, before main, if it is started under its name.
package wrapper

import (
	"cmp"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/flow/flow/internal/lookpath"
	"github.com/flow/flow/internal/proc/sandbox"
)

// wrapperName is the name of a link to flow, by which it becomes a wrapper. The policy lies beside that link,
// so that it holds whatever variables and arguments an agent's CLI passes on.
const wrapperName = "flow-confine"

// Write makes a program in dir that runs another inside the sandbox, and returns its path. Given several
// arguments, it takes them for a program and its arguments. Given one, it takes that for a command line.
// The policy must not make dir writable.
func Write(p *sandbox.Policy, dir, executable string) (string, error) {
	wrapper := filepath.Join(dir, wrapperName)
	file, err := os.Create(wrapper + ".policy")
	if err != nil {
		return "", err
	}
	return wrapper, errors.Join(gob.NewEncoder(file).Encode(p), file.Close(), Provide(p.Writable, executable, wrapper))
}

// Provide links to flow by its real path, since /proc/self/exe would lead to whichever program follows the link.
// It makes a copy if that path is gone, or if a confined command could put another program there.
func Provide(writable []string, executable, link string) error {
	path, err := filepath.EvalSymlinks(executable)
	if err == nil && !slices.ContainsFunc(writable, func(root string) bool {
		root, err := filepath.EvalSymlinks(root)
		return err == nil && strings.HasPrefix(path+"/", root+"/")
	}) {
		return os.Symlink(path, link)
	}
	program, err := os.ReadFile(executable)
	if err != nil {
		return err
	}
	// A process that started meanwhile would hold the copy open for writing, which keeps it from running.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return os.WriteFile(link, program, 0o700)
}

func init() {
	if len(os.Args) > 1 && filepath.Base(os.Args[0]) == wrapperName {
		const cannotRun = 126
		fmt.Fprintln(os.Stderr, "flow:", wrap(os.Args[0], os.Args[1:]))
		os.Exit(cannotRun)
	}
}

// wrap returns only if it fails.
func wrap(wrapper string, args []string) error {
	file, err := os.Open(wrapper + ".policy")
	if err != nil {
		return err
	}
	var p sandbox.Policy
	if err := gob.NewDecoder(file).Decode(&p); err != nil {
		return err
	}
	if len(args) == 1 {
		args = []string{shell(), "-c", args[0]}
	}
	path, err := lookpath.Find(args[0], ".", os.Environ())
	if err != nil {
		return fmt.Errorf("cannot start %s: %w", args[0], err)
	}
	return p.Exec(path, args, os.Environ())
}

// shell returns the user's own if it reads what agents write.
func shell() string {
	if own := os.Getenv("SHELL"); slices.Contains([]string{"bash", "zsh"}, filepath.Base(own)) {
		return own
	}
	bash, _ := lookpath.Find("bash", ".", os.Environ())
	return cmp.Or(bash, "sh")
}
