package worktree

import (
	"io/fs"
	"os"

	"github.com/flow/flow/host/internal/redact"
)

// SecretsBelow returns the secrets of all the worktrees in a directory.
func SecretsBelow(root string) (secrets []redact.Secret, err error) {
	all, err := list(root)
	for _, w := range all {
		secrets = append(secrets, w.Secrets()...)
	}
	return secrets, err
}

// Secrets returns those in the dotenv files that were copied into the worktree.
func (w *Worktree) Secrets() (secrets []redact.Secret) {
	for _, name := range w.Dotenvs {
		secrets = append(secrets, redact.InDotenv(w.WorkDir(), name)...)
	}
	return secrets
}

// dotenvsIn finds the dotenv files among copied files and folders.
func dotenvsIn(dir string, copies []string) (names []string) {
	for _, copied := range copies {
		// What flow cannot read, its stages cannot print.
		_ = fs.WalkDir(os.DirFS(dir), copied, func(name string, entry fs.DirEntry, _ error) error {
			if entry != nil && !entry.IsDir() && redact.IsDotenv(entry.Name()) {
				names = append(names, name)
			}
			return nil
		})
	}
	return names
}
