package sdk

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
)

// CheckWrapper tries the request's wrapper, if it has one. A runtime calls it before
// it spends anything, since an agent whose every command fails would still answer.
func (r Request) CheckWrapper(ctx context.Context) error {
	if r.Wrapper == "" {
		return nil
	}
	// It is started by a shell, as the agent's commands will be.
	output, err := r.Command(ctx, "/bin/sh", "-c", `"$0" /bin/sh -c :`, r.Wrapper).CombinedOutput()
	if err != nil {
		return fmt.Errorf("no command can start in flow's sandbox: %w: %s", err, bytes.TrimSpace(output))
	}
	return nil
}

// CloudSignInPaths returns the folders in which AWS and Azure renew a sign-in, if they exist.
// They belong in Health.StatePaths if the tool can use a model of those providers.
func (s Settings) CloudSignInPaths() (paths []string) {
	for _, name := range []string{".aws/sso/cache", ".aws/cli/cache", ".aws/login/cache", ".azure"} {
		path := filepath.Join(s.Getenv("HOME"), name)
		if _, err := os.Stat(path); err == nil {
			paths = append(paths, path)
		}
	}
	return paths
}
